"""The `sources` block for bulletins that give place names in place of positions."""

from typing import Literal

from habcast.config.base import Block


class PlacesSource(Block):
    kind: Literal["places"]
    files: str
