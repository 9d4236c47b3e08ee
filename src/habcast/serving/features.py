"""The forecast recipe's features: what its network is shown of the records, the coast and the inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from habcast.grid.lattice import Box
from habcast.serving.history import History, Reports
from habcast.targets import LEADS

FORCING_DAYS = 14  # days of forcing that a forecast can see, the issue day included
MARGIN = 2  # cells that the convolutions see on each side
INNER = (..., slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN))
DAYS_PER_YEAR = 365.2425
FAINT_VALUE = 10_000  # cells/L, under which counts differ little
FAINT_BLOOM = 1.5e-4  # with less bloom than this around a cell, its mean density shrinks to zero
RADII = (0.3, 1, 3, 8)
FLOWS = (("eastward_wind", "northward_wind"), ("eastward_sea_water_velocity", "northward_sea_water_velocity"))


@dataclass(frozen=True)
class Design:
    """What decides the list of features."""

    region: Box
    threshold: float | None  # cells per litre for sampled records; None for presence-only ones
    inputs: tuple[str, ...]
    ahead: tuple[str, ...]  # inputs whose values on the valid days are used too
    calendar: bool = False  # whether the time of year is a feature
    levels: tuple[float, ...] = ()  # for sites and areas, lowest first. A design without any forecasts cells alone.
    radius_km: float = 0  # of a site

    def forcing_offsets(self, name: str) -> np.ndarray:
        """The days of an input that a forecast takes, counted from the issue day."""
        return np.arange(1 - FORCING_DAYS, 1 + (LEADS[-1] if name in self.ahead else 0))


class Features(NamedTuple):
    maps: np.ndarray  # (issue day, row, column, channel) with MARGIN cells all round
    cells: np.ndarray  # (issue day, row, column, channel); NaN where forcing is missing
    groups: tuple[str, ...]  # the group of each channel of `cells`
    nearby: np.ndarray  # (issue day, row, column): how much bloom was seen around the cell lately
    named: np.ndarray  # per issue day, from 0 to 1: how far the recent blooms are known from place names alone


def features(
    design: Design,
    box: Box,
    issue_days: np.ndarray,
    reports: Reports,
    forcing: Mapping[str, np.ndarray],
    sea_fraction: np.ndarray,
) -> Features:
    """Features over `box` for each issue day.

    Each forcing array is (issue day, offset, row, column), over the design's `forcing_offsets`.
    `sea_fraction` covers the box and MARGIN cells all round. The habitat map depends on the training seasons,
    so it is added when the features are scaled.
    """
    from scipy.ndimage import gaussian_filter  # a server of the paper's model imports this module for `Design` alone

    nearby = np.isnan(reports.lat) | design.region.locate(reports.lat, reports.lon)[2]
    history = History(reports.where(nearby), box.grown(MARGIN), issue_days)
    seen = _counts(history, design.threshold) if design.threshold else _presence(history)
    maps = [seen["recent", 0.3], seen["older", 0.3], sea_fraction]
    surround = gaussian_filter(sea_fraction, 1, radius=MARGIN)
    named = _named_share(history)
    for_levels = bool(design.levels) and not design.threshold
    channels = [
        *(("sightings", value[INNER]) for value in seen.values()),
        *(("density", value[INNER]) for value in (_densities(history) if for_levels else ())),
        *(("feed", value) for value in (_by_feed(named, seen) if for_levels else ())),
        *(("surveys", value) for value in _surveys(history, design)),
        ("habitat", sea_fraction[INNER]),
        ("habitat", surround[INNER]),
        *(("calendar", value) for value in time_of_year(issue_days) if design.calendar),
        *(("forcing", value) for value in _forcing(design, forcing, seen["recent", 3], len(issue_days))),
    ]
    shape = len(issue_days), *box.shape
    return Features(
        np.stack([np.broadcast_to(value, maps[0].shape) for value in maps], axis=-1, dtype="f4"),
        np.moveaxis(np.stack([np.broadcast_to(value, shape) for _, value in channels], dtype="f4"), 0, -1),
        tuple(group for group, _ in channels),
        seen["older", 3][INNER],
        named[:, 0, 0],
    )


def density(value: np.ndarray) -> np.ndarray:
    """A count on a log scale, and 0 where there is none."""
    return np.log1p(np.nan_to_num(value) / FAINT_VALUE)


def _presence(history: History) -> dict[tuple[str, float], np.ndarray]:
    """Where blooms were reported: today, in the newest bulletin, and at three memories."""
    bloom = history.raster(history.reports.bloom)
    # A patch that fills a cell is marked with more points than one that clips it.
    extent = np.log1p(history.spread(history.reports.bloom))
    maps = {}
    for radius in RADII:
        near, filled = history.blur(bloom, radius), history.blur(extent, radius)
        maps["today", radius] = history.latest(near, within=0)
        maps["latest", radius] = history.latest(near, within=3)
        maps["recent", radius] = history.fade(near, 0.7)
        maps["older", radius] = history.fade(near, 3)
        maps["oldest", radius] = history.fade(near, 10)
        maps["extent", radius] = history.fade(filled, 1.5)
        maps["latest extent", radius] = history.latest(filled, within=3)
    return {key: np.sqrt(value) for key, value in maps.items()}


def _densities(history: History) -> Iterator[np.ndarray]:
    """How dense the blooms were, in the newest bulletin and lately. A report gives one density for a wide stretch."""
    reports = history.reports
    near, total = (
        history.blur(history.raster(values), RADII[-1])
        for values in (reports.bloom, reports.bloom * density(reports.value))
    )
    yield history.latest(total, within=3) / (history.latest(near, within=3) + FAINT_BLOOM)
    yield history.fade(total, 2) / (history.fade(near, 2) + FAINT_BLOOM)


def _by_feed(named: np.ndarray, seen: Mapping[tuple[str, float], np.ndarray]) -> Iterator[np.ndarray]:
    """A named cell says less than a given position, so the cell's own reports get weights for each kind of feed."""
    yield named
    yield from (named * value[INNER] for (_, radius), value in seen.items() if radius == RADII[0])


def _named_share(history: History) -> np.ndarray:
    placed = (history.reports.bloom > 0) & np.isfinite(history.reports.lat)
    any_kind, given = history.series(placed), history.series(placed & ~history.reports.named)
    return history.fade(any_kind - given, 1.5) / np.maximum(history.fade(any_kind, 1.5), 1e-6)


def _counts(history: History, threshold: float) -> dict[tuple[str, float], np.ndarray]:
    """Nearby samples' counts on three scales. Sampling effort is left out: it changes over the years."""
    reports = history.reports
    level = np.log1p(np.nan_to_num(reports.value)) / np.log1p(threshold)
    strength = np.minimum(np.nan_to_num(reports.value) / threshold, 100) ** 0.4
    rasters = [history.raster(values) for values in (np.ones(len(level)), reports.bloom, strength, level)]
    maps = {}
    for radius in RADII:
        blurred = [history.blur(raster, radius) for raster in rasters]
        for memory, half_life in (("recent", 1.5), ("older", 5), ("oldest", 15)):
            looks, blooms, strengths, levels = (history.fade(cube, half_life) for cube in blurred)
            doubt = 0.01 / radius**2  # with little sampling nearby, shares shrink to zero
            maps[memory, radius] = np.sqrt(strengths / (looks + doubt))
            maps[f"{memory} level", radius] = levels / (looks + doubt)
            maps[f"{memory} share", radius] = np.sqrt(blooms / (looks + doubt))
    return maps


def _surveys(history: History, design: Design) -> Iterator[np.ndarray]:
    """The state of the whole coast: whether anyone looked, what they found, and how dense it was."""
    reports = history.reports
    placed = reports.bloom * np.isfinite(reports.lat)
    states = [history.series(density(reports.value)), np.log1p(history.series(placed, np.add))]
    if not design.threshold:
        states += [history.series(np.ones(len(placed))), history.series(reports.bloom > 0)]
    for state in states:
        for half_life in (0.3, 2, 7):
            yield history.fade(state, half_life)


def time_of_year(issue_days: np.ndarray) -> Iterator[np.ndarray]:
    """The time of year, as its first two harmonics."""
    angle = 2 * np.pi * issue_days[:, None, None] / DAYS_PER_YEAR
    yield from (wave(harmonic * angle) for harmonic in (1, 2) for wave in (np.sin, np.cos))


def _forcing(design: Design, forcing: Mapping[str, np.ndarray], bloom: np.ndarray, days: int) -> Iterator[np.ndarray]:
    """Recent means, valid-day values, and how wind and current would carry nearby blooms into each cell."""

    def mean(name: str, first: int, last: int) -> np.ndarray:
        total, count = np.zeros((2, days, *forcing[name].shape[2:]), "f4")
        for offset in range(first, last + 1):
            values = forcing[name][:, FORCING_DAYS - 1 + offset]
            total += np.where(np.isnan(values), 0, values)
            count += ~np.isnan(values)
        return total / np.where(count, count, np.nan)

    for name in design.inputs:
        recent, usual = mean(name, -1, 0), mean(name, 1 - FORCING_DAYS, 0)
        yield from (usual, recent - usual)
        if name in design.ahead:
            yield from (mean(name, lead, lead) - usual for lead in LEADS)
    north, east = (slope[:, MARGIN:-MARGIN, MARGIN:-MARGIN] for slope in np.gradient(bloom, axis=(1, 2)))
    for eastward, northward in FLOWS:
        if eastward in design.inputs and northward in design.inputs:
            u, v = mean(eastward, -1, 0), mean(northward, -1, 0)
            yield from (-(u * east + v * north), -(v * east - u * north))  # along the flow, and to its right
