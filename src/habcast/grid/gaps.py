"""Filling the gaps in an input, and saying where that was done."""

import numpy as np


def carry_forward(values: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Along the first axis, each cell's last value over up to `limit` missing days, and where it was carried."""
    result = values.copy()
    for age in range(1, limit + 1):
        np.copyto(result[age:], values[:-age], where=np.isnan(result[age:]))
    return result, np.isnan(values) & ~np.isnan(result)


def fill_land(values: np.ndarray, sea: np.ndarray) -> np.ndarray:
    """Land cells without a value take the day's mean over the sea, as a network needs a number everywhere."""
    return np.where(np.isnan(values) & ~sea, values[:, sea].mean(axis=1)[:, None, None], values)
