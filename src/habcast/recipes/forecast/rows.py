"""Training rows: an issue day and a cell, with its features and a target per lead."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from habcast.config.params import Params
from habcast.evidence.doubt import report_age
from habcast.evidence.rules import Rules
from habcast.files import atomic, write_json
from habcast.grid.cubes import CubeInputs
from habcast.grid.lattice import Box
from habcast.observations.truth import Seasons
from habcast.observations.view import Observations
from habcast.seasons import DAY, Season, day_numbers, days_from
from habcast.serving.features import MARGIN, Design, Features, features
from habcast.serving.forecast_model import HISTORY
from habcast.serving.inputs import read_series, reports_of
from habcast.targets import LEADS
from habcast.workspace import Workspace

BLOCK = 32  # cells each way that are featurised at once, which bounds memory on a long coast
NEARBY = 0.03  # the `Features.nearby` from which a row has a bloom near it
# The shares of rows without a bloom to come that are kept: with a bloom near, and without. Samples are few anyway.
KEPT_OF_REPORTS, KEPT_OF_SAMPLES = (0.3, 0.015), (1, 0.3)
SOFTNESS = 1.5  # the power of a count's ratio to the level that gives its target's odds


@dataclass(frozen=True)
class Rows:
    maps: np.ndarray  # (row, 5, 5, channel)
    cells: np.ndarray  # (row, channel)
    target: np.ndarray  # (row, lead): in a season with positions, at least 0.5 exactly where there was a bloom
    weight: np.ndarray  # (row, lead): how many cell-days the row stands for; 0 where the truth is unknown
    season: np.ndarray
    issue_day: np.ndarray
    cell: np.ndarray  # (row, 2): the row and column in the study's grid

    def where(self, keep: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[keep] for field in fields(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(np.load(folder / f"{field.name}.npy", mmap_mode="r") for field in fields(cls)))


def design_of(params: Params) -> Design:
    threshold = params.labels.level if params.rules.sampled else None
    return Design(
        params.grid.region, threshold, tuple(params.forecast.inputs), tuple(params.forecast.ahead), calendar=True
    )


def issue_days(season: Season) -> pd.DatetimeIndex:
    """Every day from which some lead falls in the season."""
    return days_from(season.first - LEADS[-1] * DAY, season.last - LEADS[0] * DAY)


def write_rows(workspace: Workspace, observations: Observations, seasons: Seasons, target: Path) -> None:
    """Rows of all seasons from the region's cubes, with each season's tallies for the habitat map.

    Every day takes part, quiet ones included. Most rows have no bloom near and none to come, so a seeded share of
    those is kept, with a weight that makes up for the rest.
    """
    params, coast, design = workspace.params, workspace.coast, design_of(workspace.params)
    region, rules, years = params.grid.region, params.rules, [*seasons.named, *seasons.positioned]
    groups: tuple[str, ...] = ()
    parts, spans, tallies = [], {}, np.zeros((len(years), 3, *region.shape), "f4")
    for tally, season in zip(tallies, map(params.study.calendar.season, years), strict=True):
        cube, issued = xr.load_dataset(workspace.region_cube(season.year)), issue_days(season)
        known, numbers = observations.as_of(issued[-1], since=issued[0] - HISTORY), day_numbers(issued)
        # On a day without usable reports the network is never asked: it is shown an earlier day.
        asked = report_age(known.evidence, known.covered, rules, numbers) == 0
        reports, valid = (
            reports_of(known.evidence, rules),
            cube.sel(time=slice(issued[0] + DAY, issued[-1] + LEADS[-1] * DAY)),
        )
        observed = (valid.observed.values > 0) & (valid.sea_fraction.values > 0)
        bloom = _targets(valid, rules) * observed
        tally[:2] = (bloom if season.year in seasons.named else bloom >= 0.5).sum(axis=0), observed.sum(axis=0)
        for box in _blocks(region):
            blooms, looks = (
                sliding_window_view(x[:, *region.window(box)], len(LEADS), axis=0) for x in (bloom, observed)
            )
            if not looks.any():
                continue
            series = read_series(design, design.inputs, params.grid.fill_days, CubeInputs(cube, region), box, issued)
            forcing = {name: found.values for name, found in series.items()}
            found = features(design, box, numbers, reports, forcing, coast.sea_fraction(box.grown(MARGIN)))
            looks = looks & asked[:, None, None, None]
            tally[2, *region.window(box)] = (looks.mean(axis=-1) * found.nearby**2).sum(axis=0)
            parts.append(_draw(params, found, blooms, looks, box, season))
            groups = found.groups
        spans[season.year] = day_numbers([season.first, season.last]).tolist()
    with atomic(target) as folder:
        folder.mkdir()
        for field in fields(Rows):
            np.save(folder / field.name, np.concatenate([getattr(part, field.name) for part in parts]))
        np.save(folder / "tallies", tallies)
        write_json(folder / "about.json", {**seasons._asdict(), "spans": spans, "groups": groups})


def _targets(cube: xr.Dataset, rules: Rules) -> np.ndarray:
    """What each cell-day teaches. A count just under the level is nearly a bloom, and one just over barely is."""
    if not rules.sampled:
        return cube.credence.values
    odds = (cube.value.values.astype("f8") / rules.level) ** SOFTNESS
    return np.where(np.isnan(odds), cube.credence.values, odds / (1 + odds)).astype("f4")


def _draw(params: Params, found: Features, bloom: np.ndarray, known: np.ndarray, box: Box, season: Season) -> Rows:
    share = np.where(found.nearby > NEARBY, *(KEPT_OF_SAMPLES if params.rules.sampled else KEPT_OF_REPORTS))
    share = np.clip(2 * bloom.max(axis=-1), share, 1)
    corner = params.grid.region.offset(box.south, box.west)
    draw = np.random.default_rng([params.seed, season.year, *corner]).random(share.shape)
    at = day, row, column = np.nonzero(known.any(axis=-1) & (draw < share))
    patches = sliding_window_view(found.maps, (2 * MARGIN + 1,) * 2, axis=(1, 2))
    return Rows(
        maps=np.moveaxis(patches[at], 1, -1).astype("f2"),
        cells=found.cells[at],
        target=bloom[at],
        weight=(known[at] / share[at][:, None]).astype("f4"),
        season=np.full(len(day), season.year),
        issue_day=day_numbers(issue_days(season))[day],
        cell=np.column_stack([row, column]) + corner,
    )


def _blocks(area: Box) -> Iterator[Box]:
    for row in range(0, area.rows, BLOCK):
        for column in range(0, area.columns, BLOCK):
            yield area.part(row, column, min(BLOCK, area.rows - row), min(BLOCK, area.columns - column))
