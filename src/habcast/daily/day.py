"""What one day's outlook is, whether its places are cells or stations."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.daily.champions import Champion
from habcast.daily.morning import Morning
from habcast.seasons import today
from habcast.serving.forecast import Flag, Status

COMPLETE, PARTIAL, FAILED = "complete", "partial", "failed"


def state_of(statuses: set[Status]) -> str:
    return COMPLETE if statuses == {Status.OK} else FAILED if statuses == {Status.UNKNOWN} else PARTIAL


@dataclass(frozen=True)
class DayOutlook(ABC):
    morning: Morning

    @property
    @abstractmethod
    def leads(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def champions(self) -> list[Champion]: ...

    @property
    @abstractmethod
    def flags(self) -> list[Flag]: ...

    @property
    @abstractmethod
    def state(self) -> str: ...

    @property
    def params(self) -> Params:
        return self.morning.params

    @property
    def day(self) -> pd.Timestamp:
        return self.morning.day

    @cached_property
    def replay(self) -> bool:
        return self.day < today(self.params.study.timezone)

    @cached_property
    def valid(self) -> pd.DatetimeIndex:
        return self.day + pd.to_timedelta(list(self.leads), "D")

    @cached_property
    def in_season(self) -> np.ndarray:
        """Per lead, whether every model was trained on that month."""
        calendars = self.params.study.calendar, *(champion.model.about.calendar for champion in self.champions)
        return np.all([calendar.in_season(self.valid) for calendar in calendars], axis=0)

    @property
    def trained_on(self) -> bool:
        """Whether a model has already been shown the outcome of some of these days."""
        days = self.valid.insert(0, self.day)
        for about in (champion.model.about for champion in self.champions):
            seen = np.isin(about.calendar.year_of(days), about.seasons + about.inferred_seasons)
            if (seen & about.calendar.in_season(days) & (days.strftime("%Y-%m-%d") <= about.last_day)).any():
                return True
        return False
