"""Which band a chance falls in."""

import numpy as np

from habcast.config.bulletin import Bulletin

OUT_OF_SEASON, UNKNOWN, LOWEST = -2, -1, 0  # the first two stand for no rating


def rate(settings: Bulletin, probability: np.ndarray, in_season: np.ndarray | np.bool) -> np.ndarray:
    """Places in the study's list of bands. Out of season, a small probability is no reason to relax."""
    band = np.searchsorted([band.at_least for band in settings.bands], probability, side="right") - 1
    return np.select([np.isnan(probability), (band == LOWEST) & ~in_season], [UNKNOWN, OUT_OF_SEASON], band)
