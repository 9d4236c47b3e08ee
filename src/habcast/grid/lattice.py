"""Rectangles of cells on a regular latitude-longitude lattice."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

KM_PER_DEGREE = 111.195
POINT = 1e-6  # degrees; the side of a cell that is one position


@dataclass(frozen=True)
class Box:
    """Rows count north from `south` and columns east from `west`. A cell includes its south and west edges."""

    south: float
    west: float
    cell_lat: float
    cell_lon: float
    rows: int
    columns: int

    @classmethod
    def point(cls, lat: float, lon: float) -> Box:
        """One tiny cell, with its centre at a position."""
        return cls(lat - POINT / 2, lon - POINT / 2, POINT, POINT, 1, 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def north(self) -> float:
        return self.south + self.rows * self.cell_lat

    @property
    def east(self) -> float:
        return self.west + self.columns * self.cell_lon

    @property
    def lats(self) -> np.ndarray:
        return np.round(self.south + (np.arange(self.rows) + 0.5) * self.cell_lat, 7)

    @property
    def lons(self) -> np.ndarray:
        return np.round(self.west + (np.arange(self.columns) + 0.5) * self.cell_lon, 7)

    def unwrap(self, lon: ArrayLike) -> np.ndarray:
        """Longitudes of either convention, shifted by whole turns to lie nearest the box."""
        values = np.asarray(lon, float)
        return values - 360 * np.round((values - (self.west + self.east) / 2) / 360)

    def locate(self, lat: ArrayLike, lon: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's row and column, and whether it is inside. Points outside, or without a position, get 0."""
        # Rounding keeps a point on a cell's edge in the same cell whichever box it is measured from.
        row = np.floor(np.round((np.asarray(lat, float) - self.south) / self.cell_lat, 6))
        column = np.floor(np.round((self.unwrap(lon) - self.west) / self.cell_lon, 6))
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return np.where(inside, row, 0).astype(int), np.where(inside, column, 0).astype(int), inside

    def offset(self, south: float, west: float) -> tuple[int, int]:
        """The row and column of the lattice corner nearest a position."""
        return round((south - self.south) / self.cell_lat), round(float(self.unwrap(west) - self.west) / self.cell_lon)

    def part(self, row: int, column: int, rows: int, columns: int) -> Box:
        south, west = round(self.south + row * self.cell_lat, 9), round(self.west + column * self.cell_lon, 9)
        return replace(self, south=south, west=west, rows=rows, columns=columns)

    def grown(self, cells: int) -> Box:
        return self.part(-cells, -cells, self.rows + 2 * cells, self.columns + 2 * cells)

    def refined(self, factor: int) -> Box:
        """The same area with each cell split `factor` times each way."""
        cell_lat, cell_lon = self.cell_lat / factor, self.cell_lon / factor
        return Box(self.south, self.west, cell_lat, cell_lon, self.rows * factor, self.columns * factor)

    def window(self, inner: Box) -> tuple[slice, slice]:
        """Where a box on the same lattice lies in an array over this one."""
        row, column = self.offset(inner.south, inner.west)
        return slice(row, row + inner.rows), slice(column, column + inner.columns)

    def holds(self, inner: Box) -> bool:
        rows, columns = self.window(inner)
        return min(rows.start, columns.start) >= 0 and rows.stop <= self.rows and columns.stop <= self.columns


def distance_km(lat: ArrayLike, lon: ArrayLike, other_lat: ArrayLike, other_lon: ArrayLike) -> np.ndarray:
    """Great-circle distance, broadcast."""
    a, b, west, east = (np.asarray(degrees) for degrees in (lat, other_lat, lon, other_lon))
    a, b, turn = np.radians(a), np.radians(b), np.radians(east - west)
    half_chord = np.sqrt(np.sin((b - a) / 2) ** 2 + np.cos(a) * np.cos(b) * np.sin(turn / 2) ** 2)
    return KM_PER_DEGREE * np.degrees(2 * np.arcsin(np.minimum(half_chord, 1)))
