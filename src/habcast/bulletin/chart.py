"""The bulletin's map, as SVG paths."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from habcast.daily.outlook import NOBODY, Outlook
from habcast.grid.coast import SAMPLES, Coast
from habcast.grid.lattice import KM_PER_DEGREE, Box, distance_km

CELL = 40  # a cell's height in the SVG's units
BORDER = 3  # cells around the domains
SHAPES = 0.9, 1.5  # the narrowest and widest map, as width over height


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

    def beside(self, domain: Box) -> str:
        """Where a domain's name goes: near its middle, but on land if it can, so that it hides no forecast."""
        box, outlook = self.box, self.outlook
        hidden = outlook.coast.sea_fraction(box)
        hidden[box.window(outlook.box)] *= np.where(outlook.owner == NOBODY, 1, 5)
        away = distance_km(box.lats[:, None], box.lons, domain.lats.mean(), domain.lons.mean())
        cost = uniform_filter(hidden, (3, 9), mode="constant", cval=5)
        cost += (away / (domain.rows * domain.cell_lat * KM_PER_DEGREE)) ** 2
        row, column = np.unravel_index(cost.argmin(), box.shape)
        return self.at(box.lats[row], box.lons[column])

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

    def layers(self, lead: int) -> Iterator[tuple[int, str]]:
        """Each band's cells as one path, so neither cells nor domains show an edge."""
        outlook = self.outlook
        for band in np.unique(outlook.band[lead][outlook.owner != NOBODY]).tolist():
            chosen = np.zeros(self.box.shape, "i1")
            chosen[self.box.window(outlook.box)] = (outlook.band[lead] == band) & (outlook.owner != NOBODY)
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
