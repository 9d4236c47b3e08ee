"""How many of the days that will be trained on have each input."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.evidence.records import PLACED, among
from habcast.grid.lattice import distance_km
from habcast.observations.readings import Readings
from habcast.observations.view import Observations
from habcast.seasons import day_numbers


def training_days(observations: Observations, params: Params) -> pd.DatetimeIndex:
    """The days of the seasons with placed records in the region, as far as the reports reach.

    Positions read from place names count only where there are no others.
    """
    study, calendar, records = params.study, params.study.calendar, observations.records
    inside = among(records.placement, PLACED) & calendar.in_season(records.date)
    records = records[inside & np.isin(calendar.year_of(records.date), study.years) if study.years else inside]
    if not len(records):
        raise HabcastError(
            f"None of the {len(observations.records):,} bloom records has a position inside the grid and a date inside "
            "the season. Check grid, study.months and study.years in params.yaml, and the files with `habcast inspect`."
        )
    dates = (records if records.from_text.all() else records[~records.from_text]).date
    days = calendar.days(set(calendar.year_of(dates).tolist()))
    return days[days <= (observations.reported_through or pd.Timestamp(dates.max()))]


def completeness(days: pd.DatetimeIndex, readings: Readings, params: Params) -> pd.DataFrame:
    """A row per input: `days`, `days_given`, `missing_share` and `longest_gap`."""
    rows = []
    for name in params.inputs:
        given = np.isin(day_numbers(days), np.concatenate(list(_days_given(readings, name, params))))
        missing = days[~given].to_series()
        gaps = (missing.diff().dt.days != 1).cumsum()
        gap = missing[gaps == gaps.mode()[0]] if len(missing) else None
        longest = "" if gap is None else f"{gap.min():%Y-%m-%d} to {gap.max():%Y-%m-%d}"
        rows.append((name, len(days), int(given.sum()), len(missing) / len(days), longest))
    return pd.DataFrame(rows, columns=["variable", "days", "days_given", "missing_share", "longest_gap"])


def _days_given(readings: Readings, name: str, params: Params) -> Iterator[np.ndarray]:
    """The day numbers on which the stations within reach, and each grid, give an input."""
    region, stations = params.grid.region, readings.by_day[readings.by_day.variable == name]
    lon = region.unwrap(stations.lon)
    nearest = np.clip(stations.lat, region.south, region.north), np.clip(lon, region.west, region.east)
    near = stations[distance_km(stations.lat, lon, *nearest) <= params.grid.station_reach_km]
    yield day_numbers(near.date)
    for grid in readings.fields:
        if name in grid:
            yield day_numbers(grid.indexes["time"][grid[name].notnull().any(("lat", "lon")).values])


def shortfalls(table: pd.DataFrame, limit: float) -> list[str]:
    remedy = (
        "Add files for those days, choose seasons with study.years, or take it out of inputs in params.yaml. "
        "A station counts within grid.station_reach_km of the grid, on days with its source's min_quarters."
    )
    short = [
        f"{row['variable']} is missing on {row['days'] - row['days_given']:,} of {row['days']:,} in-season days, "
        f"longest from {row['longest_gap']}, and quality.max_missing_share allows {100 * limit:g}%."
        if row["days_given"]
        else f"No source gives {row['variable']} on any in-season day, such as {row['longest_gap']}."
        for row in table[(table.missing_share > limit) | (table.days_given == 0)].to_dict("records")
    ]
    return [*short, remedy] if short else []
