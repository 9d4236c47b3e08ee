"""The water that a place, or a part of one, stands for."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from habcast.sources.places.gazetteer import Place, stem, touches
from habcast.sources.places.waters import Waters

SHORE_KM = 1.5
OFFSHORE_KM = (4, 15)
INLAND_KM = 2  # a place whose edge is further than this from the water is not on the coast
TERRITORIAL_KM = 22.2  # 12 nautical miles. A shore further from every township is abroad, as Tsushima is.
PART_SHARE = 0.4
NOWHERE = np.array([], int)


class Footprints:
    def __init__(self, places: Sequence[Place], waters: Waters) -> None:
        self.waters = waters
        self.shore = waters.land_km <= max(SHORE_KM, waters.step_km)
        self.nodes = cache(self._nodes)

        # Each node belongs to the township of the nearest outline or, without outlines, of the nearest village.
        marked = [place for place in places if place.outline is not None]
        marked = marked or [place for place in places if place.kind == "village"]
        self.owners = [place for place in marked if touches(place, waters.box)]
        self.owner = np.full(waters.count, -1)
        if self.owners:
            points = [np.array([[p.lat, p.lon]]) if p.outline is None else p.outline for p in self.owners]
            which = np.repeat(np.arange(len(points)), [len(part) for part in points])
            xy = waters.project(*np.concatenate(points).T)
            _, kept = np.unique(np.round(xy * 5) @ [1, 1j], return_index=True)  # a point each 200 m is plenty
            near = waters.land_km < OFFSHORE_KM[1]
            gap_km, nearest = KDTree(xy[kept]).query(waters.xy[near])
            self.owner[near] = np.where(gap_km <= TERRITORIAL_KM, which[kept][nearest], -1)

    def coastal(self, places: Sequence[Place]) -> list[Place]:
        """Without the gazetteers' inland places, whose names only mislead. Beyond the raster there is no telling."""
        lat, lon = np.array([(place.lat, place.lon) for place in places]).T
        inside = self.waters.box.locate(lat, lon)[2]
        gaps = np.zeros(len(places))
        gaps[inside] = self.waters.tree.query(self.waters.project(lat[inside], lon[inside]))[0]
        return [p for p, gap in zip(places, gaps, strict=True) if p.trusted or gap <= p.radius_km + INLAND_KM]

    def _nodes(self, place: Place, part: str | complex | None, side: str) -> np.ndarray:
        """The nodes of a place's `part`; of a bay, those on the `side` of a county. A province is too vague for any."""
        waters = self.waters
        if place.kind == "province" or not touches(place, waters.box) or not waters.count:
            return NOWHERE
        if part is not None:
            return self._part(place, self.nodes(place, None, side), part)
        if place.kind in ("city", "county", "township") and place.layer != "names":
            owned = self.shore & self._owned(place.province, place.county, place.township)
            if owned.any():
                return np.flatnonzero(owned)
        ends = waters.project(*np.array([(place.lat, place.lon), place.to or (place.lat, place.lon)]).T)
        axis = np.linspace(ends[0], ends[1], 12 if place.to else 1)
        gaps, nearest = waters.tree.query(axis)
        if gaps.min() > place.radius_km + INLAND_KM + waters.step_km:
            return NOWHERE
        nodes = waters.around(axis, max(place.radius_km, gaps.min() + waters.step_km))
        if place.kind not in ("bay", "strait"):
            return _prefer(nodes, self.shore[nodes])
        # The band can overlap another bay, behind a neck of land.
        nodes = nodes[np.isfinite(waters.reach(nearest, 1.5 * place.radius_km)[nodes])]
        return _prefer(nodes, self._owned("", side, "")[nodes]) if side else nodes

    def _owned(self, province: str, county: str, township: str) -> np.ndarray:
        """Whether each node belongs to an area. An empty name matches all."""
        matches = [
            province in (p.province, "") and stem(county) in (stem(p.county), "") and township in (p.township, "")
            for p in self.owners
        ]
        return np.array([*matches, False])[self.owner]

    def _part(self, place: Place, nodes: np.ndarray, part: str | complex) -> np.ndarray:
        waters = self.waters
        if not len(nodes):
            return nodes
        if part == "offshore":
            beyond = np.flatnonzero(np.isfinite(waters.reach(nodes, OFFSHORE_KM[1])))
            return _prefer(beyond, waters.land_km[beyond] >= OFFSHORE_KM[0])
        if isinstance(part, complex):
            score = waters.xy[nodes] @ [part.real, part.imag]
        else:
            if place.kind == "bay" and place.to:
                inward = np.hypot(*(waters.xy[nodes] - waters.project(*place.to)).T)
            else:
                inward = np.minimum(waters.inward_km[nodes], 1000)  # infinite where the raster shows no way out
            score = {"inner": inward, "outer": -inward, "middle": -abs(inward - np.median(inward))}[part]
        return nodes[score >= np.quantile(score, 1 - PART_SHARE)]


def _prefer(nodes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return nodes[wanted] if wanted.any() else nodes
