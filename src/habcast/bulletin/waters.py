"""The names that readers know the sea by: the user's areas if they have a forecast, and otherwise the domains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from habcast.bulletin.languages import Language
from habcast.bulletin.words import Text, named, position, say, verbatim
from habcast.config.params import Params
from habcast.daily.outlook import NOBODY, Outlook
from habcast.grid.lattice import distance_km
from habcast.grid.places import Area
from habcast.targets import COAST

OTHER_WATERS = say("Other waters")
COMPASS = (
    say("north"),
    say("north-east"),
    say("east"),
    say("south-east"),
    say("south"),
    say("south-west"),
    say("west"),
    say("north-west"),
)
BULLETINS_LANGUAGE = "ko"  # of the text bulletins that habcast reads, and so of an area's `bulletin_name`

Position = tuple[float, float]


class Water(NamedTuple):
    name: Text
    cells: np.ndarray  # (row, column), at sea
    peak: float  # the highest for a site anywhere in it
    band: int
    labelled: bool  # it has a name of its own, which the map shows

    def centre(self, outlook: Outlook) -> Position:
        rows, columns = np.nonzero(self.cells)
        return float(outlook.box.lats[rows].mean()), float(outlook.box.lons[columns].mean())


def find_waters(outlook: Outlook, areas: Sequence[Area]) -> list[Water]:
    """From the highest peak down, with the unknown ones above the lowest band. Together they hold every sea cell."""
    sea, params = outlook.owner != NOBODY, outlook.params
    if areas and outlook.whole:
        parts = [(area_name(area), area.cells(outlook.box) & sea, True) for area in areas]
        parts.append((OTHER_WATERS, sea & ~np.any([cells for _, cells, _ in parts], axis=0), False))
    else:
        labelled, owner = {key for key, domain in params.domains.items() if domain.name}, outlook.owner.copy()
        if outlook.whole:  # it may stand in for a domain's model, whose water keeps its name
            for number, part in reversed(list(enumerate(outlook.domains))):
                owner[outlook.box.window(part.box)] = number
        parts = [
            (domain_name(params, part.domain), sea & (owner == number), part.domain in labelled)
            for number, part in enumerate(outlook.domains)
        ]
    waters = []
    for name, cells, has_name in parts:
        if cells.any():
            peak = np.fmax.reduce(outlook.peak[cells])
            waters.append(Water(name, cells, float(peak), int(outlook.rate_peak(peak)), has_name))
    return sorted(waters, key=lambda water: (water.band <= 0, water.band == 0, -np.nan_to_num(water.peak)))


def water_at(waters: Sequence[Water], cell: tuple[int, int]) -> Water | None:
    return next((water for water in waters if water.cells[cell]), None)


def whereabouts(outlook: Outlook, waters: Sequence[Water], band: int) -> list[Text]:
    """The waters in a band. "Other waters" alone would tell nobody where to look, so their worst spot is described."""
    chosen = [water for water in waters if water.band == band]
    if names := [water.name for water in chosen if water.name is not OTHER_WATERS]:
        return names + [say("other waters")] * (len(names) < len(chosen))
    (water,) = chosen
    row, column = np.unravel_index(np.nanargmax(np.where(water.cells, outlook.peak, np.nan)), water.cells.shape)
    landmarks = [(other.name, other.centre(outlook)) for other in waters if other.labelled]
    return [_described((outlook.box.lats[row], outlook.box.lons[column]), landmarks)]


def area_name(area: Area) -> Text:
    def spoken(language: Language) -> str:
        local = area.bulletin_name if language.code == BULLETINS_LANGUAGE else ""
        return language.phrases.get(area.name) or local or area.name

    return Text(spoken)


def domain_name(params: Params, domain: str) -> Text:
    """A domain without a name is described from the nearest domain that has one."""
    if domain == COAST:
        return OTHER_WATERS
    if name := params.domains[domain].name:
        return named(name)

    def centre(key: str) -> Position:
        box = params.box(key)
        return (box.south + box.north) / 2, (box.west + box.east) / 2

    landmarks = [(named(other.name), centre(key)) for key, other in params.domains.items() if other.name]
    return _described(centre(domain), landmarks)


def _described(spot: Position, landmarks: Sequence[tuple[Text, Position]]) -> Text:
    if not landmarks:
        return verbatim(position(*spot))
    name, centre = min(landmarks, key=lambda landmark: float(distance_km(*spot, *landmark[1])))
    north, east = np.subtract(spot, centre)
    point = round(np.arctan2(east * np.cos(np.radians(spot[0])), north) / (2 * np.pi) * len(COMPASS))
    km = round(float(distance_km(*spot, *centre)))
    return say("{km} km {way} of {name}", km=km, way=COMPASS[point], name=name)
