"""The `sources` blocks: which files to read, and how."""

from typing import Annotated, Literal

from pydantic import Field

from habcast.config.places import PlacesSource
from habcast.config.tables import Files, SightingsSource, StationsSource

Accumulation = Literal["hourly", "per_step", "since_midnight", "since_run", "daily_sum", "daily_mean"]


class FieldsSource(Files):
    kind: Literal["fields"]
    accumulation: Accumulation | None = None  # what ECMWF's totals cover, where a file leaves it open


Source = Annotated[SightingsSource | StationsSource | FieldsSource | PlacesSource, Field(discriminator="kind")]
