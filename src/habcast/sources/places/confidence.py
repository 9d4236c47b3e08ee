"""The chance that a cell held a reported point, from its row's text and from the texts before it.

"The coast of Yeosu" nearly always means the few waters that more exact bulletins keep naming. So each cell has a
*habit*: how exactly it has been named on the average bloom day so far. No bulletin's points enter, nor any later text.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Fit(NamedTuple):
    intercept: float
    slopes: tuple[float, ...]  # on TERMS
    cut: float  # where a yes or no is needed, cells from this confidence on count as marked


TERMS = ["log_exactness", "log_water", "log_habit", "log_row_habit"]
# A logistic fit to the points of FITTED_YEARS, rounded. No other year's points were used for any constant here.
FITTED_YEARS = (2018, 2019)
FIT = Fit(3.5, (0.2, 1.3, 1.8, -0.35), cut=0.15)
CUT = FIT.cut

TODAY = 0.15  # the share of the day's own texts in the habit
LEAST_HABIT = 0.005
START_HABIT, START_DAYS = 0.015, 10  # without an archive, every cell starts as an ordinary one
TEXT_ALONE = 0.4  # a place named exactly is believed, however new it is
FLOOR = 0.02  # cells below this are left out, unless they are among their row's best


def confidences(rows: pd.DataFrame, sea: np.ndarray) -> pd.DataFrame:
    """The `candidates` that are worth a record, with their `confidence`."""
    cells = candidates(rows, sea)
    cells["confidence"] = confidence(cells, FIT)
    cells["credence"] = cells.credence.where(cells.credence >= FLOOR, 0)
    best = cells.confidence.groupby(cells["at"]).transform("max")
    cells["confidence"] = cells.confidence.where(cells.confidence >= np.minimum(FLOOR, best / 2), 0)
    return cells[(cells.confidence > 0) | (cells.credence > 0)]


def candidates(rows: pd.DataFrame, sea: np.ndarray) -> pd.DataFrame:
    """`at` (a position in `rows`), `cell`, TERMS and `credence`, for `read_bulletins` rows and the sea fraction.

    `credence` has no fitted number in it: the habit moves a row's belief between its cells, and each gets at most half.
    """
    at = np.repeat(np.arange(len(rows)), [len(cells) for cells in rows.cells])
    cell = np.concatenate([[], *rows.cells]).astype(int)
    exactness = np.concatenate([[], *rows.weights])
    habit = _habit(rows.date.to_numpy()[at], cell, exactness * rows.bloom.to_numpy(bool)[at], sea.shape)
    water = sea.ravel()[cell].clip(0.01)

    def row_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(at, weights * values)[at] / np.bincount(at, weights)[at]

    terms = np.log(exactness), np.log(water), np.log(habit), row_mean(np.log(habit), exactness)
    credence = np.minimum(exactness * water * habit / row_mean(habit, exactness * water), 1) / 2
    return pd.DataFrame({"at": at, "cell": cell, "credence": credence, **dict(zip(TERMS, terms, strict=True))})


def confidence(cells: pd.DataFrame, fit: Fit) -> np.ndarray:
    odds = np.exp(fit.intercept + cells[TERMS].to_numpy() @ fit.slopes)
    return np.maximum(odds / (1 + odds), TEXT_ALONE * np.exp(cells.log_exactness + cells.log_water).to_numpy())


def _habit(date: np.ndarray, cell: np.ndarray, weight: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each record's habit. Records come in order of date."""
    habit = np.empty(len(cell))
    total, days = np.full(shape, START_HABIT * START_DAYS).ravel(), START_DAYS
    starts = np.unique(date, return_index=True)[1]
    for day in map(slice, starts, [*starts[1:], len(cell)], strict=False):
        named = np.zeros(total.size)
        np.maximum.at(named, cell[day], weight[day] ** 2)
        named = _blurred(_blurred(named.reshape(shape)).T).T.ravel()
        habit[day] = LEAST_HABIT + total[cell[day]] / days + TODAY * named[cell[day]]
        total, days = total + named, days + bool(weight[day].any())
    return habit


def _blurred(values: np.ndarray) -> np.ndarray:
    blurred = values * 2 / 3
    blurred[1:] += values[:-1] / 6
    blurred[:-1] += values[1:] / 6
    return blurred
