"""Maps of a study's own variables that each cover several days, such as a satellite's 8-day composites.

A composite is known only when its period has ended. It then stands for as many days again.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from habcast.config.sources import LONGEST_PERIOD
from habcast.errors import HabcastError
from habcast.sources.fields.blocks import DAY, HOUR

SAYINGS = ("title", "long_name", "cell_methods", "temporal_range", "time_coverage_resolution")
# As in "8-day", "8day", "P8D" and ".8D.", but neither in "3D" nor in a date.
STATED_DAYS = re.compile(r"(?<!\d)(?<!\d-)([1-9]\d?)[- ]?day|(?<![a-z\d])(?:p([1-9]\d?)|([5-9]|1\d))d(?![a-z\d])")
WEEK, SHORTEST_MONTH = 7, 28
FIRST_ZONE = 14 * HOUR  # a local day ends at most this long before that of UTC


class Periods(NamedTuple):
    start: np.ndarray
    end: np.ndarray


def periods(
    rows: np.ndarray, bounds: np.ndarray | None, attrs: Mapping[str, Any], file_name: str, period_days: int | None
) -> Periods | None:
    """What each step covers. None where nothing shows that it is more than the usual rules can tell.

    A stamp may mark a period's start, middle or end. Unless the file says which, it is the start, which leaks nothing.
    """
    times = rows["time"]
    if bounds is not None and (np.ptp(bounds, axis=1) > DAY).any():
        start, end = bounds.min(axis=1), bounds.max(axis=1)
        names_last_day = len(start) > 1 and (np.sort(start)[1:] - np.sort(end)[:-1] == DAY).any()
        return Periods(start, end + DAY if names_last_day else end)
    days = period_days
    if days is None:
        if (bounds is not None and np.ptp(bounds, axis=1).all()) or not np.isnat(rows["issued"]).all():
            return None
        days = _stated_days(attrs, file_name, times)
    if len(times) == 1 and (ends := coverage(attrs)) is not None and ends[0] <= times[0] <= ends[1]:
        covered = _days(ends[1] - ends[0])
        if covered <= LONGEST_PERIOD and (covered > 1 or (covered == 1 and days <= 1)):
            return Periods(ends[:1], ends[1:])
    if days <= 1 and period_days is None:
        return None
    start = times.astype("M8[D]").astype(times.dtype)
    return Periods(start, start + days * DAY)


def coverage(attrs: Mapping[str, Any]) -> np.ndarray | None:
    """The first and last moment that a file says it covers, in UTC."""
    texts = [str(attrs.get(key, "")) for key in ("time_coverage_start", "time_coverage_end")]
    ends = pd.to_datetime(texts, utc=True, format="ISO8601", errors="coerce")
    if ends.hasnans:
        return None
    names_last_day = len(texts[1]) <= len("2019-08-08")
    return ends.tz_convert(None).to_numpy("M8[s]") + np.array([0, names_last_day]) * DAY


def dates_served(covered: Periods) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first date that each map stands for, the date after its last, and whether it is a composite."""
    days = np.maximum(_days(covered.end - covered.start), 1)
    if (days > LONGEST_PERIOD).any():
        raise HabcastError(f"each of its steps covers {days.max()} days. Use a monthly or finer product.")
    middle = covered.start + (covered.end - covered.start) / 2
    first = np.where(days > 1, covered.end + FIRST_ZONE, middle).astype("M8[D]").astype("M8[s]")
    return first, first + days * DAY, days > 1


def settle_periods(table: pd.DataFrame) -> pd.DataFrame:
    """Files of one step each that say nothing of its length are composites if they come days apart."""
    table = table.copy()
    for _, rows in table[table["unstated"]].groupby(["variable", "grid"], observed=True):
        times = rows["time"].to_numpy("M8[s]")
        if 1 < (days := _usual_step(times)) <= LONGEST_PERIOD:
            start = times.astype("M8[D]").astype(times.dtype)
            first, after, _ = dates_served(Periods(start, start + days * DAY))
            for key, value in {
                "start": first,
                "end": after,
                "daily": True,
                "composite": True,
                "presumed": False,
            }.items():
                table.loc[rows.index, key] = value
    return table


def _stated_days(attrs: Mapping[str, Any], file_name: str, times: np.ndarray) -> int:
    """The longest period that the file's words or the spacing of its steps suggest."""
    step = _usual_step(times)
    if len(times) > 1 and step < 1:
        return 0
    words = " ".join([file_name, *(str(attrs.get(key, "")) for key in SAYINGS)]).lower()
    stated = [int("".join(groups)) for groups in STATED_DAYS.findall(words)]
    monthly = len(times) == 1 and bool(re.search(r"monthly|\bp1m\b|\.mo\.", words))
    return max(step, *stated, WEEK * ("weekly" in words), LONGEST_PERIOD * monthly)


def _usual_step(times: np.ndarray) -> int:
    """In whole days. Of two equally usual steps it is the longer, since a year's last composite is cut short."""
    steps = np.sort(np.diff(np.unique(times)))
    days = int((steps[len(steps) // 2] + HOUR) // DAY) if len(steps) else 0
    return LONGEST_PERIOD if SHORTEST_MONTH <= days <= LONGEST_PERIOD else days


def _days(length: Any) -> Any:
    return np.round(length / DAY).astype(int)
