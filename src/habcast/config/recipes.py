"""The domains, and the search spaces of the two recipes."""

from typing import Annotated

from pydantic import Field

from habcast.config.base import Block, Latitude, Longitude, VariableName

Layers = Annotated[list[Annotated[int, Field(ge=1, le=8)]], Field(min_length=1, max_length=8)]
Epochs = Annotated[list[Annotated[int, Field(ge=1, le=5000)]], Field(min_length=1, max_length=20)]


class Domain(Block):
    name: str = ""
    south: Latitude
    west: Longitude
    layers: Layers | None = None
    epochs: Epochs | None = None
    tune: bool = True


class Paper(Block):
    layers: Layers = [1, 2, 3]
    epochs: Epochs = [50, 100, 150, 200, 250, 300]


class Forecast(Block):
    inputs: list[VariableName] = []
