"""The `sources` block for bulletins that give place names in place of positions."""

from typing import Literal

from habcast.config.base import Block
from habcast.config.tables import Files, InData, Layout


class Gazetteers(Block):
    """Patterns under data/, one for each layout. A pattern may match nothing."""

    names: InData = "gazetteer/names*.csv"
    villages: InData = "gazetteer/dongnae*.csv"
    townships: InData = "gazetteer/*submunicipalities*.json"
    shore_points: InData = "gazetteer/fishing-spots*.json"


class PlacesSource(Layout, Files):
    roles = ("date", "time", "place", "species", "count", "temperature")

    kind: Literal["places"]
    gazetteers: Gazetteers = Gazetteers()
