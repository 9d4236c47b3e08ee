"""The `sources` blocks: which files to read, and how."""

from typing import Annotated, Literal

from pydantic import Field

from habcast.config.base import Block, VariableName
from habcast.config.places import PlacesSource
from habcast.config.tables import Files, SightingsSource, StationsSource

Accumulation = Literal["hourly", "per_step", "since_midnight", "since_run", "daily_sum", "daily_mean"]
LONGEST_PERIOD = 31  # days that one composite may cover


class Hints(Block):
    """What gridded files do not say about themselves."""

    accumulation: Accumulation | None = None  # what ECMWF's totals cover
    names: dict[VariableName, str | list[str]] = Field({})  # what NetCDF files call each variable
    period_days: int | None = Field(None, ge=1, le=LONGEST_PERIOD)  # that each step of a study's own variable covers

    def names_of(self, variable: str) -> list[str]:
        given = self.names.get(variable, [])
        return [given] if isinstance(given, str) else given


NO_HINTS = Hints()


class FieldsSource(Hints, Files):
    kind: Literal["fields"]


Source = Annotated[SightingsSource | StationsSource | FieldsSource | PlacesSource, Field(discriminator="kind")]


def hints_of(source: Source | None) -> Hints:
    if not isinstance(source, FieldsSource):
        return NO_HINTS
    return Hints(**source.model_dump(include=set(Hints.model_fields)))
