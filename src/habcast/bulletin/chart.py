"""The bulletin's map, as SVG paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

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
        box = self.box
        x, y = (box.unwrap(lon) - box.west) / box.cell_lon, (box.north - np.asarray(lat, float)) / box.cell_lat
        return np.column_stack([x, y]) * self.cell

    def at(self, lat: float, lon: float) -> str:
        """The style that places a label over the map. Labels are HTML, so they keep their size at any zoom."""
        left, top = 100 * self.points(lat, lon)[0] / self.size
        return f"left:{left:.2f}%;top:{top:.2f}%"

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
        return "".join(f"M{x} {y}h.5" for x, y in np.unique(self.points(lat, lon)[inside].round().astype(int), axis=0))

    def cell_dots(self, lat: ArrayLike, lon: ArrayLike) -> str:
        """A dot in the middle of each cell that holds a point."""
        rows, columns, inside = self.box.locate(lat, lon)
        return self.dots(self.box.lats[rows[inside]], self.box.lons[columns[inside]])

    def land(self) -> str:
        coast, wide = self.outlook.coast, self.box.grown(1)
        box = wide if coast.box.holds(wide) else coast.box
        water = coast.water[coast.fine.window(box.refined(SAMPLES))]
        paths = []
        for ring in Coast(box, water).outlines():
            line = shapely.simplify(shapely.linestrings(self.points(ring[:, 1], ring[:, 0])), CELL / 40)
            corners = shapely.get_coordinates(line).round().astype(int)
            steps = " ".join(map(str, np.diff(corners, axis=0).ravel())).replace(" -", "-")
            paths.append(f"M{corners[0, 0]} {corners[0, 1]}l{steps}z")
        return "".join(paths)

    def paths(self, bands: np.ndarray) -> Iterator[tuple[int, str]]:
        """Each band's cells as one path, so neither cells nor domains show an edge."""
        outlook = self.outlook
        for band in np.unique(bands[outlook.owner != NOBODY]).tolist():
            chosen = np.zeros(self.box.shape, "i1")
            chosen[self.box.window(outlook.box)] = (bands == band) & (outlook.owner != NOBODY)
            runs = (np.argwhere(np.diff(chosen[::-1], prepend=0, append=0)) * self.cell[::-1]).reshape(-1, 4).tolist()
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


def _round_below(value: float) -> float:
    power = 10.0 ** np.floor(np.log10(value))
    return float(max(step * power for step in (1, 2, 5) if step * power <= value))
