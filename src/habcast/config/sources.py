"""The `sources` blocks: which files to read, and how."""

from typing import Annotated, Literal

from pydantic import Field

from habcast.config.base import Block
from habcast.config.places import PlacesSource


class SightingsSource(Block):
    kind: Literal["sightings"]
    files: str


class StationsSource(Block):
    kind: Literal["stations"]
    files: str


class FieldsSource(Block):
    kind: Literal["fields"]
    files: str


Source = Annotated[SightingsSource | StationsSource | FieldsSource | PlacesSource, Field(discriminator="kind")]
