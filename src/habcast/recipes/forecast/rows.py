"""Training rows: an issue day and a cell, with its features and a target for each of the network's outputs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from habcast.config.params import Params
from habcast.evidence.doubt import report_age
from habcast.evidence.rules import Rules
from habcast.files import atomic, write_json
from habcast.grid.coast import Coast
from habcast.grid.cubes import CubeInputs
from habcast.grid.lattice import Box
from habcast.observations.truth import Seasons, over_windows
from habcast.observations.view import Observations
from habcast.progress import tracked
from habcast.seasons import DAY, Season, day_numbers, days_from
from habcast.serving.features import MARGIN, Design, Features, features
from habcast.serving.inputs import HISTORY, read_series, reports_of
from habcast.targets import LEADS
from habcast.workers import processes
from habcast.workspace import Workspace

BLOCK = 32  # cells each way that are featurised at once, which bounds memory on a long coast
CELL_DAYS_AT_ONCE = 150_000  # that are forecast, for the same reason
NEARBY = 0.03  # the `Features.nearby` from which a row has a bloom near it
# The shares of rows without a bloom to come that are kept: with a bloom near, and without. Samples are few anyway.
KEPT_OF_REPORTS, KEPT_OF_SAMPLES = (0.3, 0.015), (1, 0.3)
SOFTNESS = 1.5  # the power of a count's ratio to the level that gives its target's odds
KEPT_NEAR_BLOOMS = 0.5  # the share of those whose own cell stays clear, and whose site does not
SPELL_DAYS = 4  # for which the mixed feed stays with positions, or with text


class Feed(IntEnum):
    """What a row's features were made from. Its targets are the same whatever it is."""

    RECORDED = 0  # everything that the study has
    TEXT = 1  # place names alone, as when the positions come late
    MIXED = 2  # spells of each


DRAWN = {Feed.RECORDED: 1, Feed.TEXT: 1, Feed.MIXED: 0.3}  # the share of each feed's rows that is kept, unweighted


@dataclass(frozen=True)
class Rows:
    maps: np.ndarray  # (row, 5, 5, channel)
    cells: np.ndarray  # (row, channel)
    target: np.ndarray  # (row, output): in a season with positions, at least 0.5 exactly where there was a bloom
    weight: np.ndarray  # (row, output): how many cell-days the row stands for; 0 where the truth is unknown
    season: np.ndarray
    issue_day: np.ndarray
    cell: np.ndarray  # (row, 2): the row and column in the study's grid
    feed: np.ndarray
    named: np.ndarray  # as in `Features`

    def where(self, keep: np.ndarray) -> Self:
        """`keep` holds row numbers."""
        return type(self)(*(np.asarray(getattr(self, field.name)).take(keep, axis=0) for field in fields(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(np.load(folder / f"{field.name}.npy", mmap_mode="r") for field in fields(cls)))


def design_of(params: Params) -> Design:
    threshold = params.labels.level if params.rules.sampled else None
    inputs, ahead, labels = tuple(params.forecast.inputs), tuple(params.forecast.ahead), params.labels
    return Design(
        params.grid.region,
        threshold,
        inputs,
        ahead,
        calendar=True,
        levels=labels.all_levels,
        radius_km=labels.site_radius_km,
    )


def issue_days(season: Season) -> pd.DatetimeIndex:
    """Every day from which some lead falls in the season."""
    return days_from(season.first - LEADS[-1] * DAY, season.last - LEADS[0] * DAY)


def spells(days: pd.DatetimeIndex, cells: int) -> Iterator[pd.DatetimeIndex]:
    length = max(CELL_DAYS_AT_ONCE // cells, 1)
    return (days[first : first + length] for first in range(0, len(days), length))


def write_rows(workspace: Workspace, observations: Observations, seasons: Seasons, target: Path) -> None:
    """Rows of all seasons from the region's cubes, with each season's tallies for the habitat map.

    Every day takes part, quiet ones included. Most rows have no bloom near and none to come, so a seeded share of
    those is kept, with a weight that makes up for the rest.
    """
    params, years = workspace.params, [*seasons.named, *seasons.positioned]
    calendar, cubes = params.study.calendar, (xr.load_dataset(workspace.region_cube(year)) for year in years)
    of_season, count = partial(_season_rows, params, workspace.coast, observations, seasons), processes(params.compute)
    with ThreadPoolExecutor(count) as threads:
        made = threads.map(of_season, map(calendar.season, years), cubes, buffersize=count)
        found = [next(made) for _ in tracked(years, "Seasons' training rows")]
    parts = [part for season in found for part in season.parts]
    spans = {season.year: day_numbers([season.first, season.last]).tolist() for season in map(calendar.season, years)}
    with atomic(target) as folder:
        folder.mkdir()
        for field in fields(Rows):
            np.save(folder / field.name, np.concatenate([getattr(part, field.name) for part in parts]))
        np.save(folder / "tallies", [season.tally for season in found])
        groups = max(season.groups for season in found)  # a season without rows has none
        write_json(folder / "about.json", {**seasons._asdict(), "spans": spans, "groups": groups})


class SeasonRows(NamedTuple):
    parts: list[Rows]
    tally: np.ndarray  # each cell's blooms, looks, and exposure to blooms around it
    groups: tuple[str, ...]


def _season_rows(
    params: Params, coast: Coast, observations: Observations, seasons: Seasons, season: Season, cube: xr.Dataset
) -> SeasonRows:
    design, region, rules, issued = design_of(params), params.grid.region, params.rules, issue_days(season)
    groups: tuple[str, ...] = ()
    parts, tally = [], np.zeros((3, *region.shape), "f4")
    numbers, valid = day_numbers(issued), cube.sel(time=slice(issued[0] + DAY, issued[-1] + LEADS[-1] * DAY))
    observed = (valid.observed.values > 0) & (valid.sea_fraction.values > 0)
    bloom = _targets(valid, rules) * observed
    tally[:2] = (bloom if season.year in seasons.named else bloom >= 0.5).sum(axis=0), observed.sum(axis=0)
    known = observations.as_of(issued[-1], since=issued[0] - HISTORY)
    feeds = {Feed.RECORDED: known} | (_other_feeds(known, season) if season.year in seasons.positioned else {})
    reports = {feed: reports_of(seen.evidence, rules) for feed, seen in feeds.items()}
    # On a day without usable reports the network is never asked: it is shown an earlier day.
    asked = {feed: report_age(seen.evidence, seen.covered, rules, numbers) == 0 for feed, seen in feeds.items()}
    for box in _blocks(region):
        window = region.window(box)
        if not observed[:, *window].any():
            continue
        daily = sliding_window_view(np.where(observed[:, *window], bloom[:, *window], np.nan), len(LEADS), axis=0)
        near = np.moveaxis(over_windows(valid.near.values[..., *window], sampled=rules.sampled), 1, -1)
        series = read_series(design, design.inputs, params.grid.fill_days, CubeInputs(cube, region), box, issued)
        forcing = {name: found.values for name, found in series.items()}
        for feed in feeds:
            found = features(design, box, numbers, reports[feed], forcing, coast.sea_fraction(box.grown(MARGIN)))
            truth = np.where(asked[feed][:, None, None, None], np.concatenate([daily, near], axis=-1), np.nan)
            if feed == Feed.RECORDED:
                looks = ~np.isnan(truth[..., : len(LEADS)])
                tally[2, *window] = (looks.mean(axis=-1) * found.nearby**2).sum(axis=0)
            parts.append(_draw(params, found, truth, box, season, feed))
            groups = found.groups
    return SeasonRows(parts, tally, groups)


def _targets(cube: xr.Dataset, rules: Rules) -> np.ndarray:
    """What each cell-day teaches. A count just under the level is nearly a bloom, and one just over barely is."""
    if not rules.sampled:
        return cube.credence.values
    odds = (cube.value.values.astype("f8") / rules.level) ** SOFTNESS
    return np.where(np.isnan(odds), cube.credence.values, odds / (1 + odds)).astype("f4")


def _other_feeds(known: Observations, season: Season) -> dict[Feed, Observations]:
    text, days = known.from_text_alone(), days_from(season.first, season.last)
    if not len(text.as_of(season.last, since=season.first).records):
        return {}
    return {Feed.TEXT: text, Feed.MIXED: known.from_text_on(days[day_numbers(days) // SPELL_DAYS % 2 == 1])}


def _draw(params: Params, found: Features, truth: np.ndarray, box: Box, season: Season, feed: Feed) -> Rows:
    """`truth` is (issue day, row, column, output), and NaN where unknown."""
    daily, near = (np.fmax.reduce(part, axis=-1) for part in np.split(truth, [len(LEADS)], axis=-1))
    share = np.where(found.nearby > NEARBY, *(KEPT_OF_SAMPLES if params.rules.sampled else KEPT_OF_REPORTS))
    share = np.clip(np.fmax(2 * daily, KEPT_NEAR_BLOOMS * near), share, 1)
    corner = params.grid.region.offset(box.south, box.west)
    draw = np.random.default_rng([params.seed, season.year, *corner, feed]).random(share.shape)
    at = day, row, column = np.nonzero(~np.isnan(daily) & (draw < share * DRAWN[feed]))
    patches = sliding_window_view(found.maps, (2 * MARGIN + 1,) * 2, axis=(1, 2))
    return Rows(
        maps=np.moveaxis(patches[at], 1, -1).astype("f2"),
        cells=found.cells[at],
        target=np.nan_to_num(truth[at]).astype("f4"),
        weight=(~np.isnan(truth[at]) / share[at][:, None]).astype("f4"),
        season=np.full(len(day), season.year),
        issue_day=day_numbers(issue_days(season))[day],
        cell=np.column_stack([row, column]) + corner,
        feed=np.full(len(day), feed, "i1"),
        named=found.named[day].astype("f4"),
    )


def _blocks(area: Box) -> Iterator[Box]:
    for row in range(0, area.rows, BLOCK):
        for column in range(0, area.columns, BLOCK):
            yield area.part(row, column, min(BLOCK, area.rows - row), min(BLOCK, area.columns - column))
