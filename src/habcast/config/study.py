"""Where, when and what a study forecasts, and where it runs."""

from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AliasChoices, Field, field_validator, model_validator

from habcast.config.base import Block, Latitude, Longitude, Name
from habcast.grid.lattice import Box
from habcast.seasons import Calendar
from habcast.targets import ANY_REPORT

MAX_CELLS = 250_000
CELLS_PER_LITRE = "cells/L"


class Study(Block):
    name: Name
    title: str = ""
    timezone: str
    months: list[Annotated[int, Field(ge=1, le=12)]] = Field(min_length=1)
    years: list[int] = []
    simulated: bool = False
    credit: str = ""

    @property
    def calendar(self) -> Calendar:
        return Calendar(tuple(self.months))

    @property
    def provenance(self) -> dict[str, str]:
        """Global attributes of every NetCDF file that habcast writes."""
        source = "SIMULATED DATA. Not a record of any real bloom." if self.simulated else self.credit
        return {"Conventions": "CF-1.11", "source": source, "comment": f"Days are local days in {self.timezone}."}

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, OSError) as error:
            raise ValueError("use an IANA name such as Asia/Seoul") from error
        return name


class Grid(Block):
    south: Latitude
    north: Latitude
    west: Longitude
    east: Longitude
    cell_lat: float = Field(ge=0.001, le=1)
    cell_lon: float = Field(ge=0.001, le=1)
    domain_rows: int = Field(12, ge=4, le=64)
    domain_columns: int = Field(13, ge=4, le=64)
    sea_reach_km: float = Field(25, ge=0)
    station_reach_km: float = Field(150, gt=0)
    fill_days: int = Field(3, ge=0, le=14)

    @property
    def region(self) -> Box:
        rows = round((self.north - self.south) / self.cell_lat)
        columns = round((self.east - self.west) / self.cell_lon)
        return Box(self.south, self.west, self.cell_lat, self.cell_lon, rows, columns)

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        region = self.region
        if region.rows < 1 or region.columns < 1:
            raise ValueError("north must exceed south, and east west (across the date line, write 181 for -179)")
        if region.rows * region.columns > MAX_CELLS:
            raise ValueError(f"{region.rows} x {region.columns} cells is over {MAX_CELLS:,}; use larger cells")
        return self


class Labels(Block):
    kind: Literal["presence-only", "sampled", "stations"]
    species: str = ""
    quantity: str = Field("", max_length=80)  # in place of a species: a toxin, or anything else that is measured
    unit: str = Field(CELLS_PER_LITRE, max_length=40)
    threshold: float | None = Field(None, gt=0, validation_alias=AliasChoices("threshold", "threshold_cells_per_litre"))
    levels: list[Annotated[float, Field(ge=0)]] = Field([], max_length=6)
    site_radius_km: float = Field(5, gt=0, le=50)
    inferred_years: list[int] = []

    @property
    def target(self) -> str:
        """The name of what is forecast."""
        return self.species or self.quantity

    @property
    def at_stations(self) -> bool:
        return self.kind == "stations"

    @property
    def level(self) -> float:
        """The value from which a record is a bloom."""
        return self.threshold or ANY_REPORT

    @property
    def all_levels(self) -> tuple[float, ...]:
        """Those for sites and areas, with the study's own."""
        return tuple(sorted({self.level, *self.levels}))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.species) == bool(self.quantity):
            raise ValueError("give either species, for counts of cells, or quantity, for a toxin or another measure")
        if self.kind != "presence-only" and self.threshold is None:
            raise ValueError("samples need a threshold, the value from which a result is harmful")
        if self.quantity and not (self.at_stations and "unit" in self.model_fields_set):
            raise ValueError("a quantity needs kind: stations, and a unit")
        if self.species and self.unit != CELLS_PER_LITRE:
            raise ValueError(f"a species' levels are in {CELLS_PER_LITRE}; set bulletin.unit to show another unit")
        if self.at_stations and ANY_REPORT in self.levels:
            raise ValueError("the levels of stations must be above 0")
        return self


class Quality(Block):
    max_bad_share: float = Field(0.05, ge=0, le=1)
    max_missing_share: float = Field(0.3, ge=0, le=1)


class Compute(Block):
    processes: int = Field(0, ge=0, le=256)
    scheduler: str = ""
    tracking_uri: str = ""
    optuna_storage: str = ""
