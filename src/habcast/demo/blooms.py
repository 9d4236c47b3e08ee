"""Simulated blooms: patches that start near shore in warmth and light, drift, and are imperfectly reported."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from habcast.demo.world import World
from habcast.grid.lattice import KM_PER_DEGREE, Box

STARTS = 0.0017  # patches per sea cell on a wholly favourable day
SURVEYED_IN_BLOOM, SURVEYED_WHEN_QUIET, SEEN = 0.9, 0.4, 0.88
SMALLEST, LARGEST = 0.8, 1.9  # a patch's radius in cells
LAST_DAYS = 5


@dataclass
class Patch:
    row: float
    column: float
    radius: float = 1.2


def habitat(rng: np.random.Generator, sea_fraction: np.ndarray) -> np.ndarray:
    """How readily blooms start in each cell: most in a few stretches near shore, and never on land."""
    noise = gaussian_filter(rng.normal(size=sea_fraction.shape), 2)
    shore = gaussian_filter(1 - sea_fraction, 2.5).clip(0.04, 0.3)
    return (sea_fraction > 0.3) * shore * np.exp(0.7 * noise / noise.std())


def surveys(
    rng: np.random.Generator, world: World, suitable: np.ndarray, domains: Sequence[Box], *, ends_in_bloom: bool
) -> Iterator[tuple[pd.Timestamp, np.ndarray]]:
    """Each survey day, and the cells where it saw a bloom. The last day always has a survey."""
    box, sea = world.box, suitable > 0
    noons = (world.days + pd.Timedelta(hours=12)).tz_convert("UTC")
    cells_a_day = 86.4 / KM_PER_DEGREE  # degrees of latitude, at 1 m/s
    favour = 1 / (1 + np.exp(-4 * (0.7 * world.warmth + 0.3 * world.light - 0.55)))
    windows = [window for domain in domains if sea[window := box.window(domain)].any()]
    chance = suitable / max(suitable.sum(), 1e-9) * sea.sum()
    for window in windows:  # whatever its coast, every domain gets its share
        chance[window] *= sea[window].sum() / chance[window].sum()
    patches: list[Patch] = []
    for number, day in enumerate(world.days):
        ocean = world.ocean(noons[number : number + 1], box.lats, box.lons)
        east = ocean["water_u"][0] * cells_a_day / box.cell_lon / np.cos(np.radians(box.lats))[:, None]
        north = ocean["water_v"][0] * cells_a_day / box.cell_lat
        for patch in patches:
            _drift(patch, north, east, sea)
            patch.radius = min(LARGEST, patch.radius + 0.55 * (favour[number] - 0.6) + rng.normal(0, 0.15))
        patches = [patch for patch in patches if patch.radius >= SMALLEST]
        patches += [Patch(*cell) for cell in np.argwhere(rng.random(box.shape) < STARTS * favour[number] * chance)]
        days_left = len(world.days) - 1 - number
        if ends_in_bloom and days_left < LAST_DAYS:
            patches += _one_in_each(rng, windows, _covered(patches, sea), suitable)
        bloom = _covered(patches, sea)
        if not days_left or rng.random() < (SURVEYED_IN_BLOOM if bloom.any() else SURVEYED_WHEN_QUIET):
            yield day, bloom & (rng.random(box.shape) < SEEN)


def _drift(patch: Patch, north: np.ndarray, east: np.ndarray, sea: np.ndarray) -> None:
    """A patch stays put where the current would take it ashore or off the map."""
    here = round(patch.row), round(patch.column)
    row, column = patch.row + north[here], patch.column + east[here]
    if 0 <= round(row) < sea.shape[0] and 0 <= round(column) < sea.shape[1] and sea[round(row), round(column)]:
        patch.row, patch.column = row, column


def _covered(patches: list[Patch], sea: np.ndarray) -> np.ndarray:
    bloom = np.zeros_like(sea)
    for patch in patches:
        rows, columns = (
            np.arange(max(0, int(centre - LARGEST)), min(size, int(centre + LARGEST) + 1))
            for centre, size in zip((patch.row, patch.column), sea.shape, strict=True)
        )
        bloom[np.ix_(rows, columns)] |= np.hypot(rows[:, None] - patch.row, columns - patch.column) <= patch.radius
    return bloom & sea


def _one_in_each(
    rng: np.random.Generator, windows: list[tuple[slice, slice]], bloom: np.ndarray, suitable: np.ndarray
) -> Iterator[Patch]:
    """A new patch for each domain that has next to no bloom."""
    for rows, columns in windows:
        if bloom[rows, columns].sum() < 3:
            weights = suitable[rows, columns]
            row, column = divmod(rng.choice(weights.size, p=weights.ravel() / weights.sum()), weights.shape[1])
            yield Patch(rows.start + row, columns.start + column, radius=1.6)
