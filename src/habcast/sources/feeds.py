"""Which days the bloom feeds cover. Only on those does "no report" mean "no bloom"."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

DAY = pd.Timedelta(days=1)
QUIET_START = 60 * DAY  # how long a feed is taken to have been running before its first record
REPLY = re.compile(r"redtideList_(\d{8})_(\d{8})\.json")
Span = tuple[str, str]  # the first and last day


class Stretch(NamedTuple):
    first: pd.Timestamp
    last: pd.Timestamp
    inferred: bool  # the feed gives place names


def today(timezone: str) -> pd.Timestamp:
    return pd.Timestamp.now(timezone).tz_localize(None).normalize()


def record_spans(dates: pd.Series) -> list[Span]:
    """Silence within a year, or between consecutive years, is quiet water. A year without records is a hole."""
    years = dates.groupby(dates.dt.year).agg(["min", "max"]).reset_index(names="year")
    runs = years.groupby((years.year.diff() != 1).cumsum()).agg({"min": "min", "max": "max"})
    return [
        _span(max(first - QUIET_START, first.replace(month=1, day=1)), last) for first, last in runs.to_numpy(object)
    ]


def bulletin_spans(records: pd.DataFrame, paths: Iterable[Path], timezone: str) -> list[Span]:
    """A reply of the NIFS API covers the days that were asked for, reports or not. Today's may be yet to come."""
    now = today(timezone)
    settled = now if (records.date == now).any() else now - DAY
    asked = [pd.to_datetime(match.groups()) for path in paths if (match := REPLY.fullmatch(path.name))]
    tables = [file for file in records.file.unique() if not REPLY.fullmatch(Path(file).name)]
    replies = [_span(first, min(last, settled)) for first, last in asked]
    return [*record_spans(records.date[records.file.isin(tables)]), *replies]


def _span(first: pd.Timestamp, last: pd.Timestamp) -> Span:
    return f"{first:%Y-%m-%d}", f"{last:%Y-%m-%d}"


def covers(stretches: Iterable[Stretch], days: pd.DatetimeIndex) -> np.ndarray:
    known = np.zeros(len(days), bool)
    for stretch in stretches:
        known |= (days >= stretch.first) & (days <= stretch.last)
    return known
