"""A programme's results, as its seasons and as a cube of days and stations."""

import numpy as np
import xarray as xr

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.evidence.stations import Results, Stations
from habcast.grid.cubes import FORMAT
from habcast.seasons import Calendar, day_of, days_from

SLIGHT_SEASON = 0.05  # of the median season's samples. So few are mistyped years, or a season that has just opened.


def sampled_seasons(results: Results, calendar: Calendar) -> list[int]:
    dates = results.day.astype("datetime64[D]")
    years, samples = np.unique(calendar.year_of(dates[calendar.in_season(dates)]), return_counts=True)
    return years[samples >= SLIGHT_SEASON * np.median(samples)].tolist() if len(years) else []


def study_seasons(params: Params, results: Results) -> list[int]:
    years = [year for year in sampled_seasons(results, params.study.calendar) if year in (params.study.years or [year])]
    if not years:
        raise HabcastError("No station has a result in the study's seasons. Check grid, study.months and study.years.")
    return years


def station_coordinates(stations: Stations) -> dict[str, tuple[str, np.ndarray, dict[str, str]]]:
    return {
        "station": ("station", stations.name, {"cf_role": "timeseries_id"}),
        "lat": ("station", stations.lat, {"standard_name": "latitude", "units": "degrees_north"}),
        "lon": ("station", stations.lon, {"standard_name": "longitude", "units": "degrees_east"}),
    }


def station_cube(params: Params, stations: Stations, results: Results) -> xr.Dataset:
    """`value` is NaN on the days without a sample."""
    days = days_from(day_of(results.day.min()), day_of(results.day.max()))
    values = np.full((len(days), len(stations)), np.nan, "f4")
    values[results.day - results.day.min(), results.station] = results.value
    about = {"long_name": f"highest result for {params.labels.target}", "units": params.labels.unit}
    return xr.Dataset(
        {"value": (("time", "station"), values, about)},
        {"time": days, **station_coordinates(stations)},
        {**params.study.provenance, "featureType": "timeSeries", "habcast_format": FORMAT},
    )
