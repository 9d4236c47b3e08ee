"""When a feed was looking. In a presence-only study, only then does "no report" mean "no bloom"."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.evidence.records import CONCLUSIVE, DOUBTFUL, NOT_FOUND, PLACED, AnyRecords, among
from habcast.evidence.rules import Rules
from habcast.seasons import DAY, Calendar, day_numbers

QUIET_START = 60 * DAY  # how long a feed is taken to have been running before its first record


class Stretch(NamedTuple):
    first: pd.Timestamp
    last: pd.Timestamp
    feed: str = ""
    from_text: bool = False


def signs_of_life(records: AnyRecords, rules: Rules) -> np.ndarray:
    """The dates on which the records show that their feed was watching the whole region."""
    if rules.sampled:
        return np.asarray(records.date[among(records.placement, PLACED) & among(records.finding, CONCLUSIVE)])
    # A survey that found nothing at a position speaks for that position only.
    local = among(records.finding, NOT_FOUND) & ~np.isnan(records.lat) & ~records.from_text
    return np.asarray(records.date[~local & ~among(records.finding, DOUBTFUL) & (records.problem == "")])


def running(dates: np.ndarray, calendar: Calendar) -> list[Stretch]:
    """What a feed covers, from its signs of life.

    Silence within a year, or between consecutive years, is quiet water, and a year without records is a hole,
    whether it is counted from January or from the season's start. The last date before a hole or the end may be
    mistyped, so it does not vouch for the silence before it.
    """
    days = pd.DatetimeIndex(np.unique(dates))
    stretches = []
    holes = (np.diff([days.year, calendar.year_of(days)]) > 1).any(axis=0)
    for run in np.split(np.arange(len(days)), np.flatnonzero(holes) + 1):
        if len(run) > 1:
            stretches.append(Stretch(days[run[0]] - QUIET_START, days[run[-2]]))
        stretches += [Stretch(day, day) for day in days[run[-1:]]]
    return stretches


def exactly(dates: np.ndarray) -> list[Stretch]:
    """The dates themselves, with none of the silence between them."""
    days = pd.DatetimeIndex(np.unique(dates))
    ends = np.diff(day_numbers(days), append=np.inf) > 1
    return list(map(Stretch, days[np.roll(ends, 1)], days[ends], strict=True))


def covers(stretches: Iterable[Stretch], days: np.ndarray) -> np.ndarray:
    """For day numbers, whether any feed covers each."""
    first, last = day_numbers([stretch[:2] for stretch in stretches]).reshape(-1, 2).T
    return ((days[:, None] >= first) & (days[:, None] <= last)).any(axis=1)


def until(stretches: Iterable[Stretch], day: pd.Timestamp) -> list[Stretch]:
    return [stretch._replace(last=min(stretch.last, day)) for stretch in stretches if stretch.first <= day]
