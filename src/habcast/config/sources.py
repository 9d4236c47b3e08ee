"""The `sources` blocks: which files to read, and how."""

from typing import Annotated, Literal

from pydantic import Field

from habcast.config.places import PlacesSource
from habcast.config.tables import Files, SightingsSource, StationsSource


class FieldsSource(Files):
    kind: Literal["fields"]


Source = Annotated[SightingsSource | StationsSource | FieldsSource | PlacesSource, Field(discriminator="kind")]
