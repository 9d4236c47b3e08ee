"""What bloom records say about each cell. The bulletin and verification read them alike."""

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.grid.labels import best_records, labels
from habcast.grid.lattice import Box
from habcast.sources.forms import Daily


def records_between(sightings: pd.DataFrame, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """The best records of those days. A bloom that no record of its day gives a position to gets confidence 0."""
    records = best_records(sightings[sightings.date.between(first, last)])
    placed = records.date[records.bloom & records.lat.notna()]
    return records.assign(confidence=records.confidence.mask(records.bloom & ~records.date.isin(placed), 0))


def outcomes_between(sightings: pd.DataFrame, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """The records that forecasts are judged by. Place names never judge a day that a feed with positions reports on."""
    given = sightings.date[~sightings.inferred]
    return records_between(sightings[~sightings.inferred | ~sightings.date.isin(given)], first, last)


def unplaced_days(records: pd.DataFrame) -> list[pd.Timestamp]:
    return sorted(set(records.date[records.bloom & (records.confidence == 0)]))


def reported(params: Params, daily: Daily, box: Box, days: pd.DatetimeIndex) -> np.ndarray:
    """As (day, row, column): 1 for a bloom, 0 for none, NaN if unknown. A place name gives its confidence."""
    bloom, observed = labels(params, outcomes_between(daily.sightings, days[0], days[-1]), box, days, daily.covered)
    return np.where(observed, bloom, np.nan)
