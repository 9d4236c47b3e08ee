"""Chances for sites and areas. A wider window or place never has a lower one, and a higher level never a higher one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from habcast.targets import LEADS, WINDOWS, Target


@dataclass(frozen=True)
class PlaceForecast:
    issue_days: pd.DatetimeIndex
    targets: tuple[Target, ...]
    probability: np.ndarray  # (issue day, target, place); NaN where unknown or not covered
    doubt: np.ndarray  # (issue day, place), as in `Forecast`
    covered: np.ndarray  # per place, whether it has any sea in the model's cells


def ordered(chances: np.ndarray) -> np.ndarray:
    """Raise each chance, on axis 1 of `windows`, to those of the events that it contains."""
    by_level = chances.reshape(len(chances), chances.shape[1] // len(WINDOWS), len(WINDOWS), *chances.shape[2:])
    by_level = np.maximum.accumulate(by_level, axis=2)
    return np.maximum.accumulate(by_level[:, ::-1], axis=1)[:, ::-1].reshape(chances.shape)


def likeliest_day(daily: np.ndarray) -> np.ndarray:
    """For each window, the highest of its days' chances, which its own cannot be under. Leads are on axis 1."""
    return np.stack([np.fmax.reduce(daily[:, : LEADS.index(last) + 1], axis=1) for last in WINDOWS], axis=1)


def postponed(chances: np.ndarray, daily: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Chances for windows that start some days later. Their rate changes as the days' do, from `daily` to `later`."""
    sums = [
        np.stack([days[:, : LEADS.index(last) + 1].sum(axis=1) for last in WINDOWS], axis=1) for days in (later, daily)
    ]
    ratio = np.concatenate([sums[0] / np.maximum(sums[1], 1e-12)] * (chances.shape[1] // len(WINDOWS)), axis=1)
    return 1 - (1 - chances) ** ratio
