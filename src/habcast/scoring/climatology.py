"""How often something happens at each time of year."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

SMOOTHING_DAYS = 14
PRIOR_SEASONS = 0.25  # how strongly a place is drawn towards all places, as a share of a usual day's cases


def through_the_year(days: pd.DatetimeIndex, values: np.ndarray) -> np.ndarray:
    """Smoothed totals for each of the 366 days of the year, on axis 0."""
    totals = np.zeros((366, *values.shape[1:]))
    np.add.at(totals, days.day_of_year - 1, values)
    return gaussian_filter1d(totals, SMOOTHING_DAYS, axis=0, mode="wrap")


def seasonal_climatology(days: pd.DatetimeIndex, outcome: np.ndarray, wanted: pd.DatetimeIndex) -> np.ndarray:
    """From outcomes as (day, target, place), NaN where unknown, their frequency at the time of year of `wanted`."""
    blooms, looks = (through_the_year(days, part) for part in (np.nan_to_num(outcome), ~np.isnan(outcome)))
    everywhere = blooms.sum(axis=2, keepdims=True) / np.maximum(looks.sum(axis=2, keepdims=True), 1e-2)
    prior = PRIOR_SEASONS * looks.sum() / max((looks > 1e-3).sum(), 1) + 1e-9
    return ((blooms + prior * everywhere) / (looks + prior))[wanted.day_of_year - 1]
