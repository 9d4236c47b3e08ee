"""Which band a chance falls in."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from habcast.config.bulletin import Bulletin

OUT_OF_SEASON, UNKNOWN, LOWEST = -2, -1, 0  # the first two stand for no rating


def rate(settings: Bulletin, probability: np.ndarray, in_season: np.ndarray | np.bool) -> np.ndarray:
    """Places in the study's list of bands. Out of season, a small probability is no reason to relax."""
    band = np.searchsorted([band.at_least for band in settings.bands], probability, side="right") - 1
    return np.where(np.isnan(probability), UNKNOWN, np.where((band == LOWEST) & ~in_season, OUT_OF_SEASON, band))


def rate_one(edges: Sequence[float], probability: float, *, in_season: bool) -> int:
    """`rate` for one chance, in a fiftieth of the time. `edges` are the chances at which the bands start."""
    if math.isnan(probability):
        return UNKNOWN
    band = bisect_right(edges, probability) - 1
    return OUT_OF_SEASON if band == LOWEST and not in_season else band
