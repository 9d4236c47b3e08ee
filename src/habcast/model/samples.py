"""Training rows for the forecast recipe: an issue day and a cell, with its features and a label per lead."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from habcast.config.params import Params
from habcast.files import atomic, write_json
from habcast.grid.coast import Coast
from habcast.grid.cubes import gridded
from habcast.grid.labels import labels, season_days
from habcast.grid.lattice import Box
from habcast.model.features import LEADS, MARGIN, Design, Features, features
from habcast.model.history import WINDOW, Reports, day_numbers
from habcast.sources.forms import Daily

BLOCK = 32  # cells each way that are featurised at once, which bounds memory on a long coast
Forcing = Callable[[str, Box, pd.DatetimeIndex], np.ndarray]


@dataclass(frozen=True)
class Samples:
    maps: np.ndarray  # (row, 5, 5, channel)
    cells: np.ndarray  # (row, channel)
    target: np.ndarray  # (row, lead): in a labelled season, at least 0.5 exactly where there was a bloom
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
    threshold = params.labels.threshold_cells_per_litre if params.labels.kind == "sampled" else None
    return Design(params.grid.region, threshold, tuple(params.forecast.inputs), tuple(params.forecast.ahead))


def issue_dates(params: Params, year: int) -> pd.DatetimeIndex:
    """Every day from which some lead falls in the season."""
    days = season_days(params, [year])
    return pd.date_range(days[0] - pd.Timedelta(days=LEADS[-1]), days[-1] - pd.Timedelta(days=LEADS[0]), unit="us")


def forcing_dates(design: Design, name: str, issued: pd.DatetimeIndex) -> pd.DatetimeIndex:
    first, *_, last = pd.to_timedelta(design.forcing_offsets(name), "D")
    return pd.date_range(issued[0] + first, issued[-1] + last, unit="us")


def season_features(params: Params, coast: Coast, reports: Reports, forcing: Forcing, box: Box, year: int) -> Features:
    design, issued = design_of(params), issue_dates(params, year)
    inputs = {name: forcing(name, box, forcing_dates(design, name, issued)) for name in design.inputs}
    return features(design, box, day_numbers(issued), reports, inputs, coast.sea_fraction(box.grown(MARGIN)))


def write_samples(
    params: Params, coast: Coast, daily: Daily, labelled: Sequence[int], inferred: Sequence[int], target: Path
) -> None:
    """Rows of all seasons over the study's whole grid, with each season's tallies for the habitat map.

    Every day takes part, quiet ones included. Most rows have no bloom near and none to come, so a seeded share of
    those is kept, with a weight that makes up for the rest.
    """
    region, seasons = params.grid.region, [*inferred, *labelled]
    groups: tuple[str, ...] = ()
    parts, tallies = [], np.zeros((len(seasons), 3, *region.shape), "f4")
    for tally, year in zip(tallies, seasons, strict=True):
        issued = issue_dates(params, year)
        valid = pd.date_range(issued[0], periods=len(issued) + LEADS[-1], unit="us")[1:]
        records = daily.sightings[daily.sightings.date.between(issued[0] - pd.Timedelta(days=WINDOW), valid[-1])]
        records = records[records.inferred == (year in inferred)]
        reports, targets = Reports.from_table(records), _targets(params, records)
        for box in _blocks(region):
            bloom, observed = labels(params, targets, box, valid, daily.covered_by(inferred=year in inferred))
            observed &= (valid.year == year)[:, None, None] & (coast.sea_fraction(box) > 0)
            if not observed.any():
                continue
            found = season_features(params, coast, reports, lambda *at: gridded(params, daily, *at)[0], box, year)
            bloom *= observed
            blooms, known = (sliding_window_view(cube, len(LEADS), axis=0) for cube in (bloom, observed))
            exposure = (known.mean(axis=-1) * found.nearby**2).sum(axis=0)
            total = (bloom if year in inferred else bloom >= 0.5).sum(axis=0)
            tally[:, *region.window(box)] = total, observed.sum(axis=0), exposure
            parts.append(_draw(params, found, blooms, known, box, year))
            groups = found.groups
    with atomic(target) as folder:
        folder.mkdir()
        for field in fields(Samples):
            np.save(folder / field.name, np.concatenate([getattr(part, field.name) for part in parts]))
        np.save(folder / "tallies", tallies)
        write_json(folder / "about.json", {"labelled": labelled, "inferred": inferred, "groups": groups})


def _targets(params: Params, records: pd.DataFrame) -> pd.DataFrame:
    """What each record teaches. A count just under the threshold is nearly a bloom, and one just over barely is."""
    if not (threshold := design_of(params).threshold):
        return records.assign(confidence=records.weight)
    odds = (records.cells_per_litre / threshold) ** 1.5
    return records.assign(bloom=True, confidence=(odds / (1 + odds)).fillna(records.bloom * 1.0) * records.weight)


def _draw(params: Params, found: Features, bloom: np.ndarray, known: np.ndarray, box: Box, year: int) -> Samples:
    near = found.nearby > 0.03
    share = np.where(near, 0.3, 0.015) if params.labels.kind == "presence-only" else np.where(near, 1, 0.3)
    share = np.clip(2 * bloom.max(axis=-1), share, 1)
    corner = params.grid.region.offset(box.south, box.west)
    draw = np.random.default_rng([params.seed, year, *corner]).random(share.shape)
    at = day, row, column = np.nonzero(known.any(axis=-1) & (draw < share))
    patches = sliding_window_view(found.maps, (2 * MARGIN + 1,) * 2, axis=(1, 2))
    return Samples(
        maps=np.moveaxis(patches[at], 1, -1).astype("f2"),
        cells=found.cells[at],
        target=bloom[at],
        weight=(known[at] / share[at][:, None]).astype("f4"),
        season=np.full(len(day), year),
        issue_day=day_numbers(issue_dates(params, year))[day],
        cell=np.column_stack([row, column]) + corner,
    )


def _blocks(area: Box) -> Iterator[Box]:
    for row in range(0, area.rows, BLOCK):
        for column in range(0, area.columns, BLOCK):
            yield area.part(row, column, min(BLOCK, area.rows - row), min(BLOCK, area.columns - column))
