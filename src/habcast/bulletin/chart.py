"""The bulletin's map, as SVG paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from habcast.bulletin.waters import Water
from habcast.bulletin.words import Text
from habcast.daily.outlook import NOBODY, Outlook
from habcast.grid.coast import SAMPLES, Coast
from habcast.grid.lattice import KM_PER_DEGREE, Box, distance_km

CELL = 40  # a cell's height in the SVG's units
BORDER = 3  # cells around the domains
SHAPES = 0.9, 1.5  # the narrowest and widest map, as width over height
LABEL = 0.04, 0.17  # the room that a name takes on a phone, down and across, as shares of the map's width
MOST_LABELS = 20


@dataclass(frozen=True)
class Chart:
    outlook: Outlook

    @cached_property
    def squeeze(self) -> float:
        """A cell's width over its height, on the ground."""
        box = self.outlook.box
        return box.cell_lon / box.cell_lat * float(np.cos(np.radians(box.lats.mean())))

    @cached_property
    def box(self) -> Box:
        """The domains with a border, widened to a shape that suits a page as far as the coast is known."""
        inner, known = self.outlook.box.grown(BORDER), self.outlook.coast.box
        rows = min(max(inner.rows, round(inner.columns * self.squeeze / SHAPES[1])), known.rows)
        columns = min(max(inner.columns, round(inner.rows * SHAPES[0] / self.squeeze)), known.columns)
        row, column = known.offset(inner.south, inner.west)
        row = min(max(row - (rows - inner.rows) // 2, 0), known.rows - rows)
        column = min(max(column - (columns - inner.columns) // 2, 0), known.columns - columns)
        return known.part(row, column, rows, columns)

    @property
    def cell(self) -> tuple[int, int]:
        return max(round(CELL * self.squeeze), 1), CELL

    @property
    def size(self) -> tuple[int, int]:
        return self.box.columns * self.cell[0], self.box.rows * CELL

    @property
    def aspect(self) -> float:
        return round(self.size[0] / self.size[1], 4)

    def points(self, lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
        return _points(self.box, self.cell, lat, lon)

    def at(self, lat: float, lon: float) -> str:
        return self.styles([lat], [lon])[0]

    def styles(self, lat: ArrayLike, lon: ArrayLike) -> list[str]:
        """The styles that place labels over the map. Labels are HTML, so they keep their size at any zoom."""
        return [f"left:{left:.2f}%;top:{top:.2f}%" for left, top in (100 * self.points(lat, lon) / self.size).tolist()]

    def riskiest(self) -> str:
        """Where a zoomed map opens."""
        peak, box = np.nan_to_num(self.outlook.peak), self.outlook.box
        row, column = np.unravel_index(peak.argmax(), box.shape) if peak.any() else (box.rows // 2, box.columns // 2)
        return self.at(box.lats[row], box.lons[column])

    def labels(self, waters: Sequence[Water]) -> Iterator[tuple[Text, str]]:
        """Each name goes near its water, but on land if it can, so that it hides no warning and no other name."""
        box, outlook = self.box, self.outlook
        rows, columns = (
            max(round(share * self.size[0] / side), 1) for share, side in zip(LABEL, self.cell[::-1], strict=True)
        )
        per_band, taken = 4, 40  # what it costs to hide a warning or another name, where calm sea costs 1
        hidden = np.array(outlook.coast.sea_fraction(box), float)
        hidden[box.window(outlook.box)] *= 1 + per_band * outlook.rate_peak(outlook.peak).clip(0)
        reach_km = 1.5 * rows * box.cell_lat * KM_PER_DEGREE
        for water in [water for water in waters if water.labelled][:MOST_LABELS]:
            away = distance_km(box.lats[:, None], box.lons, *water.centre(outlook))
            cost = uniform_filter(hidden, (rows, columns), mode="constant", cval=taken) + (away / reach_km) ** 2
            row, column = map(int, np.unravel_index(cost.argmin(), box.shape))
            south, west = max(row - rows // 2, 0), max(column - columns // 2, 0)
            hidden[south : south + rows, west : west + columns] = taken
            yield water.name, self.at(box.lats[row], box.lons[column])

    @property
    def has_uncovered_sea(self) -> bool:
        sea = self.outlook.coast.sea_fraction(self.box) > 0
        return bool(sea.sum() > (self.outlook.owner != NOBODY).sum())

    def dots(self, lat: ArrayLike, lon: ArrayLike) -> str:
        inside = self.box.locate(lat, lon)[2]
        points = map(tuple, self.points(lat, lon)[inside].round().astype(int).tolist())
        return "".join(f"M{x} {y}h.5" for x, y in sorted(set(points)))

    def cell_dots(self, lat: ArrayLike, lon: ArrayLike) -> str:
        """A dot in the middle of each cell that holds a point."""
        rows, columns, inside = self.box.locate(lat, lon)
        return self.dots(self.box.lats[rows[inside]], self.box.lons[columns[inside]])

    def land(self) -> str:
        coast, wide = self.outlook.coast, self.box.grown(1)
        box = wide if coast.box.holds(wide) else coast.box
        water = coast.water[coast.fine.window(box.refined(SAMPLES))]
        return _land_path(self.box, self.cell, box, water.tobytes())

    def paths(self, bands: np.ndarray) -> Iterator[tuple[int, str]]:
        """Each band's cells as one path, so neither cells nor domains show an edge."""
        sea, window = self.outlook.owner != NOBODY, self.box.window(self.outlook.box)
        chosen = np.zeros((self.box.rows, self.box.columns + 2), bool)  # with an empty column on each side
        for band in np.unique(bands[sea]).tolist():
            chosen[:, 1:-1][window] = (bands == band) & sea
            runs = (np.argwhere(np.diff(chosen[::-1])) * self.cell[::-1]).reshape(-1, 4).tolist()
            yield band, "".join(f"M{start} {y}H{end}v{CELL}H{start}z" for y, start, _, end in runs)

    def graticule(self) -> Iterator[tuple[str, float, str]]:
        """Lines at round degrees: the axis, how far along it in percent, and the label."""
        box = self.box
        step = _round_below(max(box.north - box.south, box.east - box.west) / 2.2)
        for axis, low, high, letters in (("lon", box.west, box.east, "EW"), ("lat", box.south, box.north, "NS")):
            for value in np.arange(np.ceil(low / step), high / step) * step:
                if 0.08 < (share := (value - low) / (high - low)) < 0.92:
                    degrees = round((value + 180) % 360 - 180, 4)
                    yield axis, round(100 * share, 2), f"{abs(degrees):g}°{letters[int(degrees < 0)]}"

    def ruler(self) -> tuple[float, float]:
        """A round length in km, and its percentage of the map's width."""
        width = self.box.rows * self.box.cell_lat * KM_PER_DEGREE * self.aspect
        return (km := _round_below(width / 5)), round(100 * km / width, 2)


def _points(box: Box, cell: tuple[int, int], lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    x, y = (box.unwrap(lon) - box.west) / box.cell_lon, (box.north - np.asarray(lat, float)) / box.cell_lat
    return np.column_stack([x, y]) * cell


@lru_cache(1)
def _land_path(shown: Box, cell: tuple[int, int], known: Box, water: bytes) -> str:
    """It is the same on every day of a replay. `water` is that of `Coast`, over the box `known`."""
    if not (rings := Coast(known, np.frombuffer(water, bool).reshape(known.refined(SAMPLES).shape)).outlines()):
        return ""
    lon, lat = np.concatenate(rings).T
    ring = np.repeat(np.arange(len(rings)), list(map(len, rings)))
    lines = shapely.simplify(shapely.linestrings(_points(shown, cell, lat, lon), indices=ring), CELL / 40)
    paths = []
    for corners in (shapely.get_coordinates(line).round().astype(int) for line in lines):
        steps = " ".join(map(str, np.diff(corners, axis=0).ravel().tolist())).replace(" -", "-")
        paths.append(f"M{corners[0, 0]} {corners[0, 1]}l{steps}z")
    return "".join(paths)


def _round_below(value: float) -> float:
    power = 10.0 ** np.floor(np.log10(value))
    return float(max(step * power for step in (1, 2, 5) if step * power <= value))
