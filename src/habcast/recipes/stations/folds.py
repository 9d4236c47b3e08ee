"""A programme's training rows, and what a set of training seasons makes of them."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from habcast.evidence.stations import Results
from habcast.files import read_json
from habcast.recipes.forecast.folds import Fold, TrainingData
from habcast.recipes.forecast.rows import Rows
from habcast.recipes.jobs import load_arrays
from habcast.scoring.climatology import SMOOTHING_DAYS
from habcast.serving.model import Programme
from habcast.serving.scaling import Scaler
from habcast.serving.station_features import (
    RESULT_DAYS,
    Asked,
    Neighbours,
    StationFeatures,
    Usual,
    day_of_year,
    height,
    nearly_over,
    station_features,
)
from habcast.serving.station_model import scaled_inputs, stored_stations
from habcast.targets import LONGEST_LEAD

DAYS_PER_SMOOTHING = SMOOTHING_DAYS * np.sqrt(2 * np.pi)  # makes a sample count as one on its own day


class StationData(TrainingData):
    """A row's `cell` is its station and its lead."""

    memory = RESULT_DAYS

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        about, stored = read_json(folder / "about.json"), load_arrays(folder / "results.npz")
        self.level: float = about["level"]
        self.programme = Programme.model_validate(about["programme"])
        self.results = Results(*(stored[name] for name in Results._fields))
        self.neighbours = Neighbours(stored_stations(stored))
        self.points = {name: pd.read_parquet(folder / f"{name}.parquet") for name in self.programme.input_scales}
        self.inputs = scaled_inputs(self.points, self.programme.input_scales)

    def fold(self, held_out: tuple[int, ...]) -> StationFold:
        return StationFold(self, held_out)

    @cached_property
    def groups(self) -> np.ndarray:
        return np.array(self.features(self.rows.where(np.arange(1)), self.tally(())).groups)

    @property
    def emphasis(self) -> np.ndarray:
        return np.ones(self.rows.target.shape[1], "f4")

    def tally(self, seasons: tuple[int, ...]) -> np.ndarray:
        """What `Usual` is made from."""
        day, totals = self.results.day, np.zeros((366, len(self.neighbours.stations), 3), "f4")
        spans = [(day >= first) & (day <= last) for first, last in (self.spans[str(year)] for year in seasons)]
        seen = self.results.where(np.any([np.zeros(len(day), bool), *spans], axis=0))
        heights = height(seen.value, self.level)
        parts = np.column_stack([np.ones(len(heights)), heights, nearly_over(heights)])
        np.add.at(totals, (day_of_year(seen.day), seen.station), parts)
        smooth = gaussian_filter1d(totals, SMOOTHING_DAYS, axis=0, mode="wrap") * DAYS_PER_SMOOTHING
        return np.ascontiguousarray(np.moveaxis(smooth, -1, 0), "f4")

    def features(self, rows: Rows, tally: np.ndarray) -> StationFeatures:
        asked, usual = Asked(rows.cell[:, 0], rows.issue_day, rows.cell[:, 1]), Usual.of(tally, self.neighbours)
        return station_features(self.neighbours, self.results, usual, self.inputs, asked, self.level)


class StationFold(Fold):
    data: StationData

    @property
    def values_held(self) -> int:
        return sum(part.size for part in self._features)

    def habitat(self, without: int | None = None) -> np.ndarray:
        """A training row's own season is left out, as a new one is."""
        return self.data.tally(tuple(year for year in self.positioned if year != without))

    @cached_property
    def _features(self) -> tuple[np.ndarray, np.ndarray]:
        """`maps` and `cells` of all rows."""
        rows, seasons = self.data.rows, np.unique(self.data.rows.season)
        own = [np.flatnonzero(rows.season == year) for year in seasons]
        found = [self.data.features(rows.where(at), self.habitat(year)) for year, at in zip(seasons, own, strict=True)]
        back = np.argsort(np.concatenate(own))
        return np.concatenate([part.maps for part in found])[back], np.concatenate([part.cells for part in found])[back]

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.fit(self._features[1][self.training_rows()])

    def inputs(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        at, (maps, cells) = np.searchsorted(_order(self.data.rows), _order(rows)), self._features
        return maps[at], self.scaler.apply(cells[at])[:, None, None]


def _order(rows: Rows) -> np.ndarray:
    """Rows are stored by station, then by the sample's day, and then by lead."""
    station, lead = rows.cell.T
    return (station * 10**6 + rows.issue_day + lead) * (LONGEST_LEAD + 1) + lead
