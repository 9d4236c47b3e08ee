"""The chance that a cell held a reported point, from its row's text and from the texts before it.

"The coast of Yeosu" nearly always means the few waters that more exact bulletins keep naming. So each cell has a
*habit*: how exactly it has been named on the average bloom day so far. No bulletin's points enter, nor any later text.
"""

import numpy as np
import pandas as pd

# A logistic fit to the points of FITTED_YEARS, rounded. No other year's points were used for any constant here.
FITTED_YEARS = (2018, 2019)
INTERCEPT = 3.5
WEIGHT, SEA, HABIT, ROW_HABIT = 0.2, 1.3, 1.8, -0.35  # on logarithms
CUT = 0.15  # where a yes or no is needed, cells from this confidence on count as marked

TODAY = 0.15  # the share of the day's own texts in the habit
LEAST_HABIT = 0.005
START_HABIT, START_DAYS = 0.015, 10  # without an archive, every cell starts as an ordinary one
TEXT_ALONE = 0.4  # a place named exactly is believed, however new it is
FLOOR = 0.02  # cells below this are left out, unless they are their row's best


def confidences(rows: pd.DataFrame, sea: np.ndarray) -> pd.DataFrame:
    """`at` (a position in `rows`), `cell` and `confidence`, for `read_bulletins` rows and the region's sea fraction."""
    at = np.repeat(np.arange(len(rows)), [len(cells) for cells in rows.cells])
    cell = np.concatenate([[], *rows.cells]).astype(int)
    weight = np.concatenate([[], *rows.weights])
    habit = np.log(_habit(rows.date.to_numpy()[at], cell, weight * rows.bloom.to_numpy(bool)[at], sea.shape))
    row_habit = np.bincount(at, weight * habit)[at] / np.bincount(at, weight)[at]
    water = sea.ravel()[cell].clip(0.01)
    odds = np.exp(INTERCEPT + HABIT * habit + ROW_HABIT * row_habit) * weight**WEIGHT * water**SEA
    confidence = np.maximum(odds / (1 + odds), TEXT_ALONE * weight * water)
    best = np.zeros(len(rows))
    np.maximum.at(best, at, confidence)
    kept = confidence >= np.minimum(FLOOR, best[at] / 2)
    return pd.DataFrame({"at": at[kept], "cell": cell[kept], "confidence": confidence[kept]})


def _habit(date: np.ndarray, cell: np.ndarray, weight: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each record's habit. Records come in order of date."""
    habit = np.empty(len(cell))
    total, days = np.full(shape, START_HABIT * START_DAYS).ravel(), START_DAYS
    starts = np.unique(date, return_index=True)[1]
    for day in map(slice, starts, [*starts[1:], len(cell)]):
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
