"""Recent reports as smooth maps: rasterised, blurred in space and faded in time."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from itertools import product
from typing import Self

import numpy as np
from threadpoolctl import ThreadpoolController

from habcast.grid.lattice import Box

WINDOW = 60  # days of reports that a forecast can see, the issue day included
DAYS_AT_ONCE = 32  # issue days in one matrix product
REACH = 20  # cells beyond a box from which reports still count


@dataclass(frozen=True)
class Reports:
    """Records as plain arrays. One without a position says only that a survey took place, and what it found."""

    day: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    bloom: np.ndarray  # 0 for none; else the credence, which is 1 for a given position
    value: np.ndarray
    named: np.ndarray  # whether its position comes from a place name

    def where(self, keep: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[keep] for field in fields(self)))


class History:
    """The reports known on each issue day, over a box. No result for a day depends on a later report."""

    def __init__(self, reports: Reports, box: Box, issue_days: np.ndarray) -> None:
        first = issue_days.min() - WINDOW + 1
        self.box, self.reports = box, reports.where((reports.day >= first) & (reports.day <= issue_days.max()))
        # Only days with reports get a layer, so quiet stretches cost nothing.
        days, self.layer = np.unique(self.reports.day, return_inverse=True)
        self.age = issue_days[:, None] - days
        self.known = (self.age >= 0) & (self.age < WINDOW)
        self._fading: dict[float, np.ndarray] = {}  # the weights for each half-life
        self.wide = box.grown(REACH)
        self.row, self.column, self.inside = self.wide.locate(self.reports.lat, self.reports.lon)

    def raster(self, values: np.ndarray) -> np.ndarray:
        """The largest value in each cell as (report day, row, column), beyond the box too."""
        cube, keep = np.zeros((self.age.shape[1], *self.wide.shape), "f4"), self.inside
        np.maximum.at(cube, (self.layer[keep], self.row[keep], self.column[keep]), values[keep].astype("f4"))
        return cube

    def spread(self, values: np.ndarray) -> np.ndarray:
        """As `raster`, but shared between the four nearest centres, which keeps where in a cell a value was."""
        cube, keep, wide = np.zeros((self.age.shape[1], *self.wide.shape), "f4"), self.inside, self.wide
        north = (self.reports.lat[keep] - wide.lats[0]) / wide.cell_lat
        east = (wide.unwrap(self.reports.lon[keep]) - wide.lons[0]) / wide.cell_lon
        for row, column in product((np.floor(north), np.floor(north) + 1), (np.floor(east), np.floor(east) + 1)):
            share = values[keep] * (1 - np.abs(north - row)) * (1 - np.abs(east - column))
            at = row.astype(int).clip(0, wide.rows - 1), column.astype(int).clip(0, wide.columns - 1)
            np.add.at(cube, (self.layer[keep], *at), share.astype("f4"))
        return cube

    def series(self, values: np.ndarray, combine: np.ufunc = np.maximum) -> np.ndarray:
        """A value per report as (report day, 1, 1), wherever the report was."""
        totals = np.zeros(self.age.shape[1], "f4")
        combine.at(totals, self.layer, values.astype("f4"))
        return totals[:, None, None]

    def blur(self, cube: np.ndarray, radius: float) -> np.ndarray:
        """A raster's Gaussian mean over the box; `radius` is the standard deviation in cells."""
        across = cube.reshape(-1, self.wide.columns) @ _kernel(self.box.columns, radius).T
        return _kernel(self.box.rows, radius) @ across.reshape(len(cube), self.wide.rows, self.box.columns)

    def fade(self, cube: np.ndarray, half_life: float) -> np.ndarray:
        """Per issue day, the sum over known days, halved every `half_life` days."""
        if half_life not in self._fading:
            weights = 0.5 ** (np.maximum(self.age, 0) / half_life)
            self._fading[half_life] = (weights * (self.known & (weights > 1e-4))).astype("f4")
        return _combine(self._fading[half_life], cube)

    def latest(self, cube: np.ndarray, within: int) -> np.ndarray:
        """Per issue day, the newest day with any report, if it is at most `within` days old."""
        recent = self.known & (self.age <= within)
        newest = np.where(recent, self.age, WINDOW).min(axis=1, keepdims=True, initial=WINDOW)
        return _combine(recent & (self.age == newest), cube)


def one_thread() -> AbstractContextManager:
    """Limits matrix products to one thread, at once and until the context ends.

    The products here are small. On a busy machine, threads that wait for each other make them many times slower.
    """
    return _thread_pools().limit(limits=1, user_api="blas")


_thread_pools = cache(ThreadpoolController)


def _combine(weights: np.ndarray, cube: np.ndarray) -> np.ndarray:
    """An issue day gives weight only to the days just before it, so the rest of a long season is skipped."""
    layers = cube.reshape(len(cube), int(np.prod(cube.shape[1:])))
    total = np.zeros((len(weights), layers.shape[1]), "f4")
    for days in (slice(first, first + DAYS_AT_ONCE) for first in range(0, len(weights), DAYS_AT_ONCE)):
        if len(used := np.flatnonzero(weights[days].any(axis=0))):
            band = slice(used[0], used[-1] + 1)
            np.matmul(weights[days, band].astype("f4"), layers[band], out=total[days])
    return total.reshape(len(weights), *cube.shape[1:])


@lru_cache(64)
def _kernel(size: int, radius: float) -> np.ndarray:
    distance = np.arange(size + 2 * REACH) - REACH - np.arange(size)[:, None]
    weights = np.exp(-0.5 * (distance / radius) ** 2) * (np.abs(distance) <= min(REACH, 4 * radius))
    return (weights / weights.sum(axis=1, keepdims=True)).astype("f4")
