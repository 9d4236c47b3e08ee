"""ECMWF's totals in NetCDF. The true rain is 1, 3 and 2 mm in turn each hour, so 48 mm on any day."""

import numpy as np
import pandas as pd
import pytest

from habcast.errors import HabcastError
from habcast.sources.fields import ingest_fields, read_fields
from tests.sources.fields.made import LATENT, LON, RAIN, at, cube, means, netcdf, on, workspace

START, DAY = pd.Timestamp("2020-08-01"), "2020-08-02"
HOURS = pd.date_range(START, periods=73, freq="h")[1:]
DATES = pd.date_range(START, periods=3)
MM = np.tile([1.0, 3, 2], 24)
SINCE_MIDNIGHT = MM.reshape(3, 24).cumsum(axis=1).ravel()
LAND = [127.4, 127.5, 127.6]  # ERA5-Land's spacing


def rain(times, mm, **options):
    return cube(times, np.divide(mm, 1000), name="tp", units="m", GRIB_paramId=228, **options)


def of_run(data, run=START):
    data = data.rename(time="valid_time")
    return data.assign_coords(time=((), run, {"standard_name": "forecast_reference_time"}))


def statistic(mm):
    data = rain(DATES, mm)
    data.time.attrs["time_shift"] = "0 days 00:00:00"
    return data


def bounded(data, starts, ends):
    data = data.assign(edges=(("time", "two"), np.c_[starts, ends]))
    data.time.attrs["bounds"], data.time.encoding["units"] = "edges", "hours since 2020-01-01"
    return data


def mm_on_the_day(root, datasets, period=None, **source):
    paths = [netcdf(root / name, data) for name, data in datasets.items()]
    return 86400 * on(means(workspace(root, **source), paths, period=period)[0], RAIN, DAY)[0]


READ = {
    "era5.nc": rain(HOURS, MM),
    "era5_regridded.nc": rain(HOURS, MM, lon=LAND),
    "land.nc": rain(HOURS, SINCE_MIDNIGHT, lon=LAND),
    "land_regridded.nc": rain(HOURS, SINCE_MIDNIGHT),
    "land_6_hourly.nc": rain(HOURS[5::6], SINCE_MIDNIGHT[5::6], lon=LAND),
    "forecast.nc": of_run(rain(HOURS[2::3], MM.cumsum()[2::3])),
    "forecast_from_zero.nc": of_run(rain([START, *HOURS], [0, *MM.cumsum()])),
    "forecast_by_day.nc": of_run(rain(HOURS[23::24], [48, 96, 144])),
    "bounded.nc": bounded(rain(HOURS[2::3], 6), HOURS[2::3] - pd.Timedelta("3h"), HOURS[2::3]),
    "summed.nc": rain(HOURS[2::3], 6, cell_methods="time: sum"),
    "cdo.nc": bounded(rain(DATES + pd.Timedelta("11h"), 48), DATES, DATES + pd.Timedelta("23h")),
    "total_precipitation_0_daily-sum.nc": statistic(48),
    "total_precipitation_0_daily-mean.nc": statistic(2),
}


@pytest.mark.parametrize("name", READ)
def test_every_form_gives_the_days_rain(tmp_path, name):
    assert mm_on_the_day(tmp_path, {name: READ[name]}) == pytest.approx(48, rel=1e-4)


@pytest.mark.parametrize("name", ["era5.nc", "land.nc", "forecast_from_zero.nc"])
def test_inspect_shows_the_rate_of_each_step(tmp_path, name):
    assert at(netcdf(tmp_path / name, READ[name])) == pytest.approx(MM / 3600, rel=1e-4)


def test_a_run_split_over_files_and_read_for_a_period(tmp_path):
    whole = of_run(rain(HOURS, (MM * (HOURS > "2020-08-02")).cumsum()))  # dry for 9 hours of the Korean day
    parts = {"a.nc": whole.isel(valid_time=slice(30)), "b.nc": whole.isel(valid_time=slice(30, None))}
    assert mm_on_the_day(tmp_path, parts, period=(pd.Timestamp(DAY),) * 2) == pytest.approx(30, rel=1e-4)


def test_era5_converted_from_grib_has_runs_but_no_running_totals(tmp_path):
    data = of_run(rain(HOURS[6:18], MM[:12]), run=HOURS[5])
    assert at(netcdf(tmp_path / "a.nc", data)) == pytest.approx(MM[:12] / 3600)


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("lon", [LON, LAND])
def test_a_flux_that_changes_sign(tmp_path, lon, running):
    watts = 20 + 100 * np.cos(np.arange(72) * np.pi / 12)
    stored = -3600 * (watts.reshape(3, 24).cumsum(axis=1).ravel() if running else watts)
    path = netcdf(tmp_path / "a.nc", cube(HOURS, stored, name="slhf", units="J m**-2", lon=lon))
    assert on(means(workspace(tmp_path), [path])[0], LATENT, DAY) == pytest.approx((20, 1), rel=1e-4)


UNCLEAR = [
    (statistic(48), "daily sum or a daily mean", "daily_sum"),
    (rain(DATES, 48), "one value a day", "daily_sum"),
    (rain(DATES + pd.Timedelta("1D"), 48, lon=LAND), "one value a day", "since_midnight"),
    (of_run(rain(HOURS[2::3], np.tile([4, 8], 12))), "falls during a run", "per_step"),
    (rain(HOURS[5::6], SINCE_MIDNIGHT[5::6]), "too few steps", "since_midnight"),
    (rain(HOURS[2::3], 6, GRIB_dataType="em"), "from an ensemble", "per_step"),
    (rain(HOURS, 2, lon=LAND), "does not move like", "hourly"),
    (rain(HOURS[2::3], 6), "steps of over an hour", "per_step"),
    (rain(HOURS, MM.cumsum()), "keeps rising", None),
    (rain(HOURS[2::3], np.tile([6, 12, 18, 24], 6)), "start again every 12 hours", None),
]


@pytest.mark.parametrize(("data", "cause", "accumulation"), UNCLEAR)
def test_what_the_file_leaves_open_is_refused_until_the_source_says(tmp_path, data, cause, accumulation):
    path = netcdf(tmp_path / "a.nc", data)
    reason = ingest_fields(workspace(tmp_path), "made", [path], tmp_path / "store")["a.nc"]
    assert cause in reason
    assert "accumulation in params.yaml" in reason
    if accumulation:
        assert mm_on_the_day(tmp_path, {"a.nc": data}, accumulation=accumulation) == pytest.approx(48, rel=1e-4)


def test_a_daily_maximum_is_no_mean(tmp_path):
    with pytest.raises(HabcastError, match="daily extreme"):
        read_fields(netcdf(tmp_path / "total_precipitation_0_daily-max.nc", statistic(3)))
