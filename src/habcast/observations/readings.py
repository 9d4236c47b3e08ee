"""Checked weather and ocean data, as daily means at their own stations and on their own grids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from habcast.config.study import Grid
from habcast.grid.lattice import Box
from habcast.grid.regrid import StationDays, from_fields, from_stations
from habcast.observations.view import POINTS
from habcast.seasons import DAY

LONGEST_INTERVAL = 31  # days; anything sparser is a series with gaps
FEWEST_INTERVALS = 3  # fewer show no habit
STATION_DAYS = {
    "date": "datetime64[us]",
    "station": "str",
    "lat": "float64",
    "lon": "float64",
    "variable": "str",
    "value": "float64",
}


@dataclass(frozen=True)
class Readings:
    grid: Grid
    stations: pd.DataFrame  # STATION_DAYS, in order of date
    # Each has our variables on (time, lat, lon) of one source grid, NaN where masked or where a day is too partial.
    # They may be opened lazily. Where several cover a day, the earlier in the list wins.
    fields: Sequence[xr.Dataset]

    @cached_property
    def by_day(self) -> pd.DataFrame:
        """`stations`, with each value standing for its station's usual interval, or until the next one."""
        station, variable = (pd.factorize(self.stations[column])[0] for column in ("station", "variable"))
        series = station * len(variable) + variable
        order = np.argsort(series, kind="stable")
        dates, lasting = self.stations.date.to_numpy(), np.ones(len(self.stations), int)
        for rows in np.split(order, np.flatnonzero(np.diff(series[order])) + 1):
            if ((steps := np.diff(dates[rows]) / DAY.to_timedelta64()) != 1).any():
                lasting[rows] = np.fmin(np.append(steps, np.nan), usual_interval(steps))
        if (lasting == 1).all():
            return self.stations
        rows = np.repeat(np.arange(len(lasting)), lasting)
        age = np.arange(len(rows)) - (lasting.cumsum() - lasting)[rows]
        return self.stations.iloc[rows].assign(date=dates[rows] + age.astype("m8[D]")).reset_index(drop=True)

    @cached_property
    def _by_variable(self) -> dict[str, StationDays]:
        codes, names = pd.factorize(self.by_day.variable)
        columns = [self.by_day[column].to_numpy() for column in StationDays._fields]
        return {name: StationDays(*(column[codes == code] for column in columns)) for code, name in enumerate(names)}

    def values(self, name: str, box: Box, days: pd.DatetimeIndex) -> np.ndarray:
        """Stations fill what the fields leave open."""
        values = from_fields(self.fields, name, box, days, self.grid.sea_reach_km)
        if (stations := self._by_variable.get(name)) is not None:
            values = np.where(np.isnan(values), from_stations(stations, box, days, self.grid.station_reach_km), values)
        return values

    def points(self, name: str, lat: ArrayLike, lon: ArrayLike, days: pd.DatetimeIndex) -> pd.DataFrame:
        """`date`, `lat`, `lon` and `value` on `days`: of every station, and of the fields at each position.

        A station's value is not held until its next. A position takes the fields as a cell's centre does.
        """
        stations = self.stations[(self.stations.variable == name) & self.stations.date.isin(days)]
        parts, fields = [stations[POINTS]], [dataset for dataset in self.fields if name in dataset]
        positions = dict.fromkeys(zip(np.asarray(lat, float), np.asarray(lon, float), strict=True)) if fields else {}
        for north, east in filter(lambda position: np.isfinite(position).all(), positions):
            values = from_fields(fields, name, Box.point(north, east), days, self.grid.sea_reach_km).ravel()
            parts.append(pd.DataFrame({"date": days, "lat": north, "lon": east, "value": values}).dropna())
        points = pd.concat(parts).astype({column: STATION_DAYS[column] for column in POINTS})
        return points.sort_values("date", kind="stable", ignore_index=True)

    def run_ages(self, day: pd.Timestamp) -> dict[str, int]:
        """For each input that a numerical forecast gives on a day, how many days old its newest run is."""
        ages: dict[str, int] = {}
        for dataset in (dataset.sel(time=day) for dataset in reversed(self.fields) if day in dataset.indexes["time"]):
            runs = {str(name): pd.Timestamp(dataset[f"{name}_issued"].values) for name in dataset.data_vars}
            ages |= {name: (day - run.normalize()).days for name, run in runs.items() if pd.notna(run)}
        return ages

    def close(self) -> None:
        for dataset in self.fields:
            dataset.close()


def usual_interval(steps: ArrayLike) -> int:
    """How many days a series usually takes from one value to the next."""
    known = np.asarray(steps, float)
    known = known[~np.isnan(known)]
    return int(usual) if len(known) >= FEWEST_INTERVALS and (usual := np.median(known)) <= LONGEST_INTERVAL else 1


def station_days(readings: pd.DataFrame, min_quarters: int) -> tuple[pd.DataFrame, dict[str, int]]:
    """Daily means, and what was left out. Of repeated readings the last counts, so a later file corrects an earlier.

    Each six-hour quarter of a day weighs the same however densely it was sampled.
    """
    unique = readings.drop_duplicates(["station", "variable", "time"], keep="last")
    unique = unique.assign(date=unique.time.dt.normalize(), quarter=unique.time.dt.hour // 6)
    day = ["date", "station", "variable"]
    how = {"value": "mean", "lat": "last", "lon": "last", "whole_day": "max"}
    quarters = unique.groupby([*day, "quarter"], observed=True).agg(how).assign(quarters=1)
    days = quarters.groupby(day, observed=True).agg({**how, "quarters": "sum"}).reset_index()
    enough = days.whole_day | (days.quarters >= min_quarters)
    left_out = {"repeated readings": len(readings) - len(unique), "partial days": int((~enough).sum())}
    return days.loc[enough, list(STATION_DAYS)].astype(STATION_DAYS), left_out
