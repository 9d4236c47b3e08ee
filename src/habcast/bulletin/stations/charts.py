"""The drawings of a bulletin for stations, as SVG coordinates: the coast, and each station's season."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from habcast.daily.stations import Station, StationOutlook
from habcast.grid.coast import Coast
from habcast.grid.lattice import Box
from habcast.seasons import DAY, day_numbers
from habcast.serving.station_features import height

MAP_SIDE = 600
WIDTH, HEIGHT, EDGE = 170, 44, 4  # of a season's chart
SHORTEST_CHART, LONGEST_CHART = 90 * DAY, 365 * DAY
HEADROOM = 1.1


@dataclass(frozen=True)
class CoastMap:
    coast: Coast
    region: Box

    @cached_property
    def _scale(self) -> np.ndarray:
        """Units for a degree east and a degree north."""
        box = self.region
        squeeze = np.array([np.cos(np.radians(box.lats.mean())), 1])
        return squeeze * MAP_SIDE / (squeeze * [box.east - box.west, box.north - box.south]).max()

    @property
    def size(self) -> list[int]:
        box = self.region
        return self.points([box.south], [box.east])[0].round().astype(int).tolist()

    def points(self, lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
        box = self.region
        return np.column_stack([box.unwrap(lon) - box.west, box.north - np.asarray(lat, float)]) * self._scale

    def at(self, station: Station) -> list[float]:
        return self.points([station.lat], [station.lon])[0].round(1).tolist()

    @cached_property
    def land(self) -> str:
        lines = (shapely.linestrings(self.points(ring[:, 1], ring[:, 0])) for ring in self.coast.outlines())
        rings = (shapely.get_coordinates(shapely.simplify(line, 0.6)).round().astype(int) for line in lines)
        return "".join(f"M{' '.join(map(str, ring.ravel().tolist()))}z" for ring in rings if len(ring) > 3)


@lru_cache(1)
def coast_map(coast: Coast, region: Box) -> CoastMap:
    """It is the same on every day of a replay."""
    return CoastMap(coast, region)


class SeasonChart(NamedTuple):
    line: str  # through the results
    under: str  # dots
    over: str
    levels: list[tuple[float, float]]  # each with its height


@dataclass(frozen=True)
class SeasonCharts:
    """All on one time axis, with a log scale that reaches each station's highest result."""

    outlook: StationOutlook
    size = WIDTH, HEIGHT

    @cached_property
    def first(self) -> pd.Timestamp:
        """The season's first day, or earlier if it has only just opened."""
        day, calendar = self.outlook.day, self.outlook.params.study.calendar
        return max(min(calendar.season(calendar.year_of([day])[0]).first, day - SHORTEST_CHART), day - LONGEST_CHART)

    def of(self, station: Station) -> SeasonChart | None:
        results, level = self.outlook.results, self.outlook.params.labels.level
        first, last = day_numbers([self.first, self.outlook.day])
        own = results.where(np.arange(*np.searchsorted(results.station, [station.number, station.number + 1])))
        own = own.where(own.day >= first)
        if not len(own.day):
            return None
        heights, lines = height(own.value, level), height(np.array(self.outlook.levels), level)
        top = max(heights.max(), HEADROOM * lines.max())
        y, at = ((HEIGHT - EDGE - part / top * (HEIGHT - 2 * EDGE)).round(1) for part in (heights, lines))
        x = (EDGE + (own.day - first) / (last - first) * (WIDTH - 2 * EDGE)).round(1)
        points = np.array([f"{across:g} {down:g}" for across, down in zip(x, y, strict=True)])
        under, over = (
            "".join(f"M{point}h.1" for point in points[part]) for part in (own.value < level, own.value >= level)
        )
        return SeasonChart(
            "M" + " ".join(points), under, over, list(zip(self.outlook.levels, at.tolist(), strict=True))
        )
