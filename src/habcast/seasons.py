"""Days and seasons. A day is a local day of the study, held as a timestamp at midnight without a zone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

DAY = pd.Timedelta(days=1)
MONTHS = 12


def today(timezone: str) -> pd.Timestamp:
    return pd.Timestamp.now(timezone).tz_localize(None).normalize()


def days_from(first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    return pd.date_range(first, last, unit="us")


def day_numbers(dates: Any) -> np.ndarray:
    """Days since 1970."""
    return np.asarray(dates, "datetime64[D]").astype(int)


def day_of(number: int) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(int(number), "D"))


@dataclass(frozen=True)
class Season:
    """One run of the study's months. It may cross New Year, and goes by the year in which it starts."""

    first: pd.Timestamp
    last: pd.Timestamp

    @property
    def year(self) -> int:
        return self.first.year

    @property
    def name(self) -> str:
        return str(self.year) if self.last.year == self.year else f"{self.year}/{self.last:%y}"


@dataclass(frozen=True)
class Calendar:
    """The months of a study. A season opens with the month that follows the longest break between them."""

    months: tuple[int, ...]

    @property
    def opening_month(self) -> int:
        def break_before(month: int) -> int:
            return min((month - other - 1) % MONTHS for other in self.months)

        return max(self.months, key=break_before)  # on a tie, the first that is listed

    @property
    def in_order(self) -> list[int]:
        """The months as a season goes through them."""
        return sorted(set(self.months), key=lambda month: (month - self.opening_month) % MONTHS)

    def season(self, year: int) -> Season:
        days = self.days([year])
        return Season(days[0], days[-1])

    def days(self, years: Iterable[int]) -> pd.DatetimeIndex:
        """The in-season days of the seasons that start in these years."""
        opening = [pd.Timestamp(year, self.opening_month, 1) for year in sorted(years)]
        cycles = [days_from(first, first + pd.DateOffset(years=1) - DAY) for first in opening]
        days = pd.DatetimeIndex([], dtype="datetime64[us]").append(cycles)
        return days[self.in_season(days)]

    def in_season(self, dates: Any) -> np.ndarray:
        return pd.DatetimeIndex(dates).month.isin(self.months)

    def year_of(self, dates: Any) -> np.ndarray:
        """The year of the latest season that had opened by each date."""
        dates = pd.DatetimeIndex(dates)
        return np.asarray(dates.year - (dates.month < self.opening_month))
