"""One day's forecast for a programme: its stations ranked, with their last results and which to sample first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.daily.bands import LOWEST, OUT_OF_SEASON, UNKNOWN, rate
from habcast.daily.champions import Champion, Fault, Unusable, rules_in_force
from habcast.daily.day import DayOutlook, state_of
from habcast.daily.morning import Morning
from habcast.daily.sites import Reason, Remark
from habcast.errors import HabcastError
from habcast.evidence.doubt import Doubt
from habcast.evidence.records import Placement
from habcast.evidence.stations import NO_STATION, Results, Stations, last_results, station_key
from habcast.seasons import day_numbers
from habcast.serving.forecast import Flag, Status
from habcast.serving.station_forecast import StationForecast
from habcast.serving.station_model import StationModel
from habcast.targets import NO_FORECAST, NOT_COVERED, OK, STATUSES

DORMANT_DAYS = 365  # a station that has gone without a sample for longer may have closed


class Result(NamedTuple):
    day: pd.Timestamp
    value: float
    bound: str


@dataclass(frozen=True)
class Station:
    number: int  # among the outlook's stations; NO_STATION if it has no forecast for want of a position
    name: str
    long_name: str
    lat: float
    lon: float
    status: str
    reason: Reason  # why its peak is unknown
    doubted: bool
    peak: float  # the chance of the study's own level in the first window
    peak_band: int
    last: Result | None
    dormant: bool


@dataclass(frozen=True)
class StationOutlook(DayOutlook):
    sites: pd.DataFrame  # further places to forecast, as `read_sites` gives them
    champion: Champion[StationModel] | None = None
    forecast: StationForecast | None = None
    problem: Unusable | None = None

    @classmethod
    def make(cls, morning: Morning, sites: pd.DataFrame, champion: Champion[StationModel] | Unusable) -> StationOutlook:
        if isinstance(champion, Unusable):
            return cls(morning, sites, problem=champion)
        model, placed = champion.model, sites.dropna(subset=["lat", "lon"])
        more = Stations.at(placed["name"].tolist(), placed.lat.to_numpy(), placed.lon.to_numpy())
        try:
            made = model.forecast(morning.observations, morning.day, rules_in_force(model.about, morning.params), more)
        except HabcastError as error:
            return cls(morning, sites, champion, problem=Unusable(Fault.DOES_NOT_RUN, str(error)))
        return cls(morning, sites, champion, made)

    @property
    def windows(self) -> tuple[tuple[int, int], ...]:
        return self.forecast.windows if self.forecast else self.params.forecast.station_windows

    @property
    def levels(self) -> tuple[float, ...]:
        return self.forecast.levels if self.forecast else self.params.labels.all_levels

    @property
    def leads(self) -> tuple[int, ...]:
        return tuple(range(1, max(last for _, last in self.windows) + 1))

    @property
    def champions(self) -> list[Champion]:
        return [self.champion] if self.champion else []

    @property
    def flags(self) -> list[Flag]:
        return self.forecast.flags if self.forecast else []

    @property
    def status(self) -> Status:
        return self.forecast.status if self.forecast else Status.UNKNOWN

    @property
    def state(self) -> str:
        return state_of({self.status})

    @cached_property
    def listed(self) -> Stations:
        return self.forecast.stations if self.forecast else Stations.of(self.morning.observations.records)

    @cached_property
    def results(self) -> Results:
        return Results.of(self.morning.observations.records, self.listed)

    def chance(self, station: Station, level: float, window: tuple[int, int]) -> float:
        """NaN where unknown."""
        return self._chance(station.number, level, window)

    def band(self, chance: float) -> int:
        return int(rate(self.params.bulletin, np.array(chance), np.True_))

    def is_over(self, station: Station) -> bool:
        """Whether its last result reached the study's own level."""
        return bool(station.last and station.last.value >= self.params.labels.level)

    @cached_property
    def ranked(self) -> list[Station]:
        """From the highest peak down, then the unknown ones, then those not covered. Dormant ones come last."""

        def rank(station: Station) -> tuple[bool, int, float]:
            return station.dormant, STATUSES.index(station.status), -np.nan_to_num(station.peak)

        return sorted([*map(self._station, range(len(self.listed))), *self._others()], key=rank)

    @cached_property
    def to_sample(self) -> list[Station]:
        """Where a sample would tell most: those that may soon pass the level, the unknown, and those over it.

        Of the unknown ones, those sampled last come first, since the others may have closed for the season.
        """
        active = [station for station in self.ranked if not station.dormant and station.status != NOT_COVERED]
        sampled = {station.name: station.last.day for station in active if station.last}
        under = [station for station in active if not self.is_over(station)]
        unknown = [station for station in under if station.peak_band == UNKNOWN and station.last]
        return [
            *(station for station in under if station.peak_band > LOWEST),
            *sorted(unknown, key=lambda station: sampled[station.name], reverse=True),
            *sorted(filter(self.is_over, active), key=lambda station: sampled[station.name]),
        ]

    @cached_property
    def _last_results(self) -> dict[str, Result]:
        """By station key."""
        last = last_results(self.morning.observations.records)
        results = map(
            Result, pd.DatetimeIndex(last.date), np.nan_to_num(last.value).tolist(), last.bound.tolist(), strict=True
        )
        return dict(zip(map(station_key, last.station), results, strict=True))

    def _chance(self, number: int, level: float, window: tuple[int, int]) -> float:
        if not self.forecast or number == NO_STATION:
            return np.nan
        return float(self.forecast.probability[number, self.levels.index(level), self.forecast.spans.index(window)])

    def _station(self, number: int) -> Station:
        listed, peak = self.listed, self._chance(number, self.params.labels.level, self.windows[0])
        why = self.forecast.reasons[number] if self.forecast else self.problem and self.problem.fault
        reason = why if isinstance(why, Doubt | Fault) else Remark.OUT_OF_SEASON
        band = OUT_OF_SEASON if np.isnan(peak) and reason == Remark.OUT_OF_SEASON else self.band(peak)
        status, name = OK if band >= 0 else NO_FORECAST, str(listed.name[number])
        place = name, str(listed.long_name[number]), float(listed.lat[number]), float(listed.lon[number])
        doubted, unknown_by = isinstance(reason, Doubt), None if status == OK else reason
        return Station(number, *place, status, unknown_by, doubted, peak, band, *self._history(name))

    def _others(self) -> Iterator[Station]:
        """Those without a position, or outside the grid."""
        records, sites = self.morning.observations.records, self.sites
        placed = {*records.station[records.placement != Placement.UNPLACED], *sites["name"][sites.lat.notna()]}
        for name in self.listed.lacking([*pd.unique(records.station), *sites["name"]]):
            status, reason = (NOT_COVERED, Remark.OUTSIDE) if name in placed else (NO_FORECAST, Remark.NO_POSITION)
            yield Station(
                NO_STATION, name, "", np.nan, np.nan, status, reason, True, np.nan, UNKNOWN, *self._history(name)
            )

    def _history(self, name: str) -> tuple[Result | None, bool]:
        last = self._last_results.get(station_key(name))
        return last, bool(last and np.diff(day_numbers([last.day, self.day]))[0] > DORMANT_DAYS)
