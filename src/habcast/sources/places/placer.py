"""From a text to the cells that it names."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from habcast.evidence.records import Placement
from habcast.grid.coast import Coast
from habcast.grid.lattice import Box
from habcast.sources.places.footprints import NOWHERE, Footprints
from habcast.sources.places.gazetteer import COUNTY, Place, touches
from habcast.sources.places.resolve import Mention, Resolver
from habcast.sources.places.waters import Waters

FADE_KM = 1.5
PARTIAL = 0.5  # for a place that stands in for an unknown one within it
LEAST_WEIGHT = 0.01

Spread = tuple[np.ndarray, np.ndarray]  # cells and their weights


class Location(NamedTuple):
    placement: Placement
    detail: str  # of the vaguest place that gave cells: local, township or county; empty if none did
    cells: np.ndarray  # flat numbers in the region
    weights: np.ndarray  # to 1: high on a small place, low on a wide one, and fading with the distance by water
    county_cells: np.ndarray  # the baseline: the whole coast of each county named, or with a place named in it
    names: int
    unknown: list[str]


class Placer:
    def __init__(self, places: Sequence[Place], coast: Coast, region: Box) -> None:
        self.region = region
        self.waters = Waters(coast, region)
        self.footprints = Footprints(places, self.waters)
        self.resolver = Resolver(self.footprints.coastal(places), region)
        self.sea = coast.sea_fraction(region).ravel()
        self.spread, self.stretch = cache(self._spread), cache(self._stretch)

    def place(self, text: str) -> Location:
        reading = self.resolver.read(text)
        mentions = reading.mentions
        stretches = [self.stretch(start, end) for start, end in pairwise(mentions) if end.stretch]
        best = np.zeros(self.sea.size)
        for cells, weights in [*map(self.spread, mentions), *stretches]:
            best[cells] = np.maximum(best[cells], weights)
        cells = np.flatnonzero(best)
        if len(cells):
            marking = [mention for mention in mentions if len(self.spread(mention)[0])] or mentions
            placement, detail = Placement.NAMED, _detail(min((m.place for m in marking), key=lambda place: place.rank))
        else:
            # A village name alone is too easily another's to say that a bloom was not here.
            named = [*reading.headings, *(mention.place for mention in mentions if mention.place.trusted)]
            sure = any(not touches(place, self.region) for place in named)
            away = mentions and not any(touches(mention.place, self.region) for mention in mentions)
            placement, detail = Placement.ELSEWHERE if sure and away else Placement.UNPLACED, ""
        return Location(placement, detail, cells, best[cells], self._counties(mentions), reading.names, reading.unknown)

    def _counties(self, mentions: Sequence[Mention]) -> np.ndarray:
        areas = {
            m.place
            if m.place.kind == "city"
            else self.resolver.counties.get((m.place.province, m.side or m.place.county))
            for m in mentions
        }
        nodes = np.concatenate([NOWHERE, *(self.footprints.nodes(area, None, "") for area in areas if area)])
        return np.setdiff1d(self.waters.cell[nodes], [-1])

    def _spread(self, mention: Mention) -> Spread:
        nodes = self.footprints.nodes(mention.place, mention.part, mention.side)
        return self._faded(nodes, self.waters.area[nodes].sum(), PARTIAL if mention.partial else 1)

    def _stretch(self, start: Mention, end: Mention) -> Spread:
        """The water between two places, as sure as the smaller of them."""
        ends = [self._landing(start), self._landing(end)]
        if not all(map(len, ends)) or not any(touches(mention.place, self.waters.box) for mention in (start, end)):
            return NOWHERE, np.array([])
        return self._faded(self.waters.route(*ends), min(self.waters.area[nodes].sum() for nodes in ends), 1)

    def _landing(self, mention: Mention) -> np.ndarray:
        """Where a stretch ends: at the place or, if that is beyond the raster, at the water nearest to it."""
        place, waters = mention.place, self.waters
        if place.kind == "province" or touches(place, waters.box) or not waters.count:
            return self.footprints.nodes(place, mention.part, mention.side)
        return np.array([waters.tree.query(waters.project(place.lat, place.lon))[1]])

    def _faded(self, nodes: np.ndarray, size_in_cells: float, peak: float) -> Spread:
        waters = self.waters
        if not len(nodes):
            return NOWHERE, np.array([])
        distance = waters.reach(nodes, 3 * FADE_KM)
        near = np.flatnonzero(np.isfinite(distance) & (waters.cell >= 0))
        cells, cell = np.unique(waters.cell[near], return_inverse=True)
        cover = np.bincount(cell, np.exp(-distance[near] / FADE_KM) * waters.area[near]) / self.sea[cells]
        weights = peak * cover / np.sqrt(1 + size_in_cells)
        return cells[weights >= LEAST_WEIGHT], weights[weights >= LEAST_WEIGHT]


def _detail(place: Place) -> str:
    return "county" if place.rank <= COUNTY else "township" if place.kind in ("bay", "township") else "local"
