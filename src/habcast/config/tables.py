"""The `sources` blocks for tables of sightings and of station readings."""

from pathlib import PurePath
from typing import Annotated, ClassVar, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from habcast.config.base import Block, Latitude, Longitude, VariableName
from habcast.variables import VARIABLES

WHEN_AND_WHERE = ("date", "time", "year", "month", "day", "lat", "lon", "depth")


def _relative(pattern: str) -> str:
    path = PurePath(pattern)
    if not path.parts or path.is_absolute() or ".." in path.parts:
        raise ValueError("give a path inside data/, such as buoys/*.csv")
    return pattern


InData = Annotated[str, AfterValidator(_relative)]
Position = tuple[Latitude, Longitude]


class Files(Block):
    files: InData | list[InData]
    optional: bool = False


class Layout(Block):
    """What a table does not say about itself. Columns are keyed by their role."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # station numbers and markers are written bare in YAML
    roles: ClassVar[tuple[str, ...]] = ()

    columns: dict[str, str | list[str]] = Field({})
    units: dict[str, str] = Field({})
    missing: list[str] | dict[str, list[str]] = Field([])
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    timezone: str | None = None
    sheet: str | None = None
    bad_flags: list[str] | None = None
    crs: str | None = Field(None, max_length=2000)  # of the positions, if they are not WGS 84 degrees

    def headers(self, role: str) -> list[str] | None:
        """The headers given for a role. An empty list turns the role off; None leaves it to be recognised."""
        given = self.columns.get(role)
        return [given] if isinstance(given, str) else given

    def markers(self, role: str) -> list[str]:
        return self.missing.get(role, []) if isinstance(self.missing, dict) else self.missing

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError("use an IANA name such as UTC or Asia/Seoul")
        return name

    @property
    def other_roles(self) -> set[str]:
        """Those that the settings name, beyond `roles`."""
        return {*self.columns, *self.units, *(self.missing if isinstance(self.missing, dict) else ())} - {*self.roles}

    @model_validator(mode="after")
    def _roles_exist(self) -> Self:
        """Those of a table of readings may be the study's own variables, so `Params` checks them."""
        if self.roles and not isinstance(self, StationsSource) and (unknown := self.other_roles):
            raise ValueError(f"unknown role {', '.join(sorted(unknown))}; choose from {', '.join(self.roles)}")
        return self


class Located(Layout, Files):
    """Tables whose rows may leave their positions to a list of stations."""

    positions: InData | Position | dict[str, Position] | None = None


class SightingsSource(Located):
    roles = (
        *WHEN_AND_WHERE,
        "station",
        "points",
        "place",
        "genus",
        "species",
        "count",
        "value",
        "bloom",
        "temperature",
    )

    kind: Literal["sightings"]
    summed: list[str] = Field([])


class StationsSource(Located):
    roles = (*WHEN_AND_WHERE, "station", "parameter", "value", "wind_from_direction", *VARIABLES)

    kind: Literal["stations"]
    blank_is_zero: list[VariableName] = Field([])
    min_quarters: int = Field(3, ge=1, le=4)
