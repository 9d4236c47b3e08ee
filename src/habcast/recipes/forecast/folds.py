"""A study's training rows, and everything that a set of training seasons decides before any network is fitted."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from habcast.files import read_json
from habcast.recipes.forecast.rows import Rows
from habcast.serving.history import WINDOW
from habcast.serving.scaling import Scaler
from habcast.targets import LEADS

HABITAT_GROUPS = ("habitat", "habitat", "hotspots", "hotspots", "hotspots", "places", "places", "places")
SITE_EMPHASIS = 0.15  # a site has several times the blooms of a cell, and would otherwise drown it
MAX_ROWS = 400_000  # a fit sees no more than this many rows anyway


class TrainingData:
    memory = WINDOW  # days of records that a row's features take in

    def __init__(self, folder: Path) -> None:
        about = read_json(folder / "about.json")
        self.folder, self.rows = folder, Rows.load(folder)
        self.positioned: list[int] = about["positioned"]
        self.named: list[int] = about["named"]
        self.spans: dict[str, list[int]] = about["spans"]  # each season's first and last day

    @cached_property
    def groups(self) -> np.ndarray:
        """The group of each channel of the network's `cells`."""
        return np.array([*read_json(self.folder / "about.json")["groups"], *HABITAT_GROUPS])

    @cached_property
    def tallies(self) -> dict[int, np.ndarray]:
        return dict(zip([*self.named, *self.positioned], np.load(self.folder / "tallies.npy"), strict=True))

    def fold(self, held_out: tuple[int, ...]) -> Fold:
        return Fold(self, held_out)

    def select(self, seasons: Collection[int], window: tuple[slice, slice] | None = None) -> np.ndarray:
        keep = np.isin(self.rows.season, list(seasons))
        for axis, span in enumerate(window or ()):
            keep &= (self.rows.cell[:, axis] >= span.start) & (self.rows.cell[:, axis] < span.stop)
        return np.flatnonzero(keep)

    def truth(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether there was a bloom, as 0 or 1, and the weights, for rows of labelled seasons."""
        return (self.rows.target[rows] >= 0.5).astype("f4"), self.rows.weight[rows] * self.emphasis

    @property
    def emphasis(self) -> np.ndarray:
        """The weight of each output in a loss."""
        return np.where(np.arange(self.rows.target.shape[1]) < len(LEADS), 1, SITE_EMPHASIS).astype("f4")


class Fold:
    """The view of the rows from which the held-out seasons cannot be seen."""

    def __init__(self, data: TrainingData, held_out: Collection[int]) -> None:
        self.data, self.held_out = data, list(held_out)
        self.positioned = [year for year in data.positioned if year not in held_out]
        self.named = [year for year in data.named if year not in held_out]

    @property
    def values_held(self) -> int:
        """About how many numbers it keeps in memory once it has been used."""
        return len(HABITAT_GROUPS) * sum(tally[0].size for tally in self.data.tallies.values())

    def training_rows(self, *, named: bool = False, window: tuple[slice, slice] | None = None) -> np.ndarray:
        rows = self.data.select([*self.positioned, *(self.named if named else ())], window)
        issued = self.data.rows.issue_day[rows]
        for first, last in (self.data.spans[str(year)] for year in self.held_out):
            # Early in a season, a row's history can reach back into the one before.
            apart = (issued < first) | (issued - self.data.memory > last)
            rows, issued = rows[apart], issued[apart]
        return rows if len(rows) <= MAX_ROWS else np.sort(np.random.default_rng(0).permutation(rows)[:MAX_ROWS])

    def _tally(self, seasons: Collection[int], without: int | None = None) -> np.ndarray:
        nothing = np.zeros_like(next(iter(self.data.tallies.values())))
        return sum((self.data.tallies[year] for year in seasons if year != without), nothing)

    @cached_property
    def climatology(self) -> np.ndarray:
        """Each cell's smoothed bloom frequency."""
        blooms, looks, _ = self._tally(self.positioned)
        return _frequency(blooms, looks, radius=0.6, prior=1)

    def habitat(self, without: int | None = None) -> np.ndarray:
        """HABITAT_GROUPS as (row, column, channel). A training row's own season is left out, as a new one is."""
        blooms, looks, exposure = self._tally(self.positioned, without)
        expected = exposure * blooms.sum() / max(exposure.sum(), 1e-9)
        # Hotspots bloom more often than the blooms around them would suggest.
        hotspots = [
            np.log((gaussian_filter(blooms, radius) + prior) / (gaussian_filter(expected, radius) + prior))
            for radius, prior in ((0.3, 2), (0.8, 0.5), (2, 0.2))
        ]
        placed_blooms, placed_looks, _ = self._tally(self.named, without)
        # The last channel lets the network learn that a season of place names has vaguer targets than a real one.
        estimated = np.full(blooms.shape, without in self.data.named)
        return np.dstack([*_relative(blooms, looks), *hotspots, *_relative(placed_blooms, placed_looks), estimated])

    def frequency(self, without: int | None = None) -> np.ndarray:
        """As `climatology`, but from the seasons of place names too."""
        blooms, looks, _ = self._tally([*self.positioned, *self.named], without)
        return _frequency(blooms, looks, radius=0.6, prior=1)

    @cached_property
    def _habitats(self) -> np.ndarray:
        return np.array([self.habitat(without=year) for year in sorted(self.data.tallies)], "f4")

    def _cells(self, rows: Rows) -> np.ndarray:
        habitat = self._habitats[np.searchsorted(sorted(self.data.tallies), rows.season), *rows.cell.T]
        return np.concatenate([rows.cells, habitat], axis=1)

    @cached_property
    def scaler(self) -> Scaler:
        rows = self.training_rows()
        scaler = Scaler.fit(self._cells(self.data.rows.where(rows[:: 1 + len(rows) // 50_000])))
        scaler.spread[-1] = 1  # `estimated` is 0 in all of those rows, and must not be silenced for it
        return scaler

    def inputs(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The network's `maps` and `cells`, each row a one-cell image."""
        return rows.maps.astype("f4"), self.scaler.apply(self._cells(rows))[:, None, None]


def _frequency(blooms: np.ndarray, looks: np.ndarray, *, radius: float, prior: float) -> np.ndarray:
    overall = blooms.sum() / max(looks.sum(), 1)
    return (gaussian_filter(blooms, radius) + prior * overall) / (gaussian_filter(looks, radius) + prior)


def _relative(blooms: np.ndarray, looks: np.ndarray) -> list[np.ndarray]:
    overall = max(blooms.sum() / max(looks.sum(), 1), 1e-9)
    return [np.sqrt(_frequency(blooms, looks, radius=r, prior=prior) / overall) for r, prior in ((0.6, 5), (2.5, 2))]
