"""The real samples against values read from them directly with ecCodes and netCDF4."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import is_gridded, read_fields, summarise
from tests.sources.fields.made import SEA, means, workspace

# The first word of a reference label: our variable, and the scale and offset to our units and sign.
OURS = {
    "TMP": ("air_temperature", 1, -273.15),
    "RH": ("relative_humidity", 1, 0),
    "UGRD": ("eastward_wind", 1, 0),
    "VGRD": ("northward_wind", 1, 0),
    "PRATE": ("precipitation_flux", 1, 0),
    "LHTFL": ("surface_upward_latent_heat_flux", 1, 0),
    "SHTFL": ("surface_upward_sensible_heat_flux", 1, 0),
    "UFLX": ("surface_downward_eastward_stress", -1, 0),
    "VFLX": ("surface_downward_northward_stress", -1, 0),
    "DSWRF": ("surface_downwelling_shortwave_flux_in_air", 1, 0),
    "DLWRF": ("surface_downwelling_longwave_flux_in_air", 1, 0),
    "USWRF": ("surface_upwelling_shortwave_flux_in_air", 1, 0),
    "ULWRF": ("surface_upwelling_longwave_flux_in_air", 1, 0),
    "slhf": ("surface_upward_latent_heat_flux", -1 / 3600, 0),
    "sshf": ("surface_upward_sensible_heat_flux", -1 / 3600, 0),
    **dict.fromkeys(("water_temp", "thetao", "sst"), (SEA, 1, 0)),
    **dict.fromkeys(("salinity", "so"), ("sea_water_salinity", 1, 0)),
    **dict.fromkeys(("water_u", "uo"), ("eastward_sea_water_velocity", 1, 0)),
    **dict.fromkeys(("water_v", "vo"), ("northward_sea_water_velocity", 1, 0)),
    **dict.fromkeys(("surf_el", "zos"), ("sea_surface_height_above_geoid", 1, 0)),
}
WHOLE = "gfs/gfs_2p5_2011100800_f072.grib2"


@pytest.fixture
def formats(shared):
    return shared / "data/formats"


def test_every_sample_gives_its_reference_values_and_no_other_variable(formats):
    checked = 0
    for name, sample in json.loads((formats / "reference_values.json").read_text()).items():
        assert is_gridded(formats / name) != name.startswith("idx/")
        if name.startswith("idx/"):
            continue
        references = [(*OURS[row[0].split()[0]], *row[1:]) for row in sample["values"] if row[0].split()[0] in OURS]
        found = {variable for grid in read_fields(formats / name) for variable in grid["name"].values}
        assert found == {row[0] for row in references}, name
        for variable, scale, offset, time, lat, lon, value in references:
            (grid,) = read_fields(formats / name, variables=[variable], region=Box(lat, lon, 0.01, 0.01, 1, 1))
            (at,) = np.flatnonzero(grid["time"] == pd.Timestamp(time).tz_localize(None))
            ours = grid["value"].sel(lat=lat, lon=lon, method="nearest", tolerance=1e-3)[at].item()
            expected = np.nan if value == "masked" else value * scale + offset
            assert ours == pytest.approx(expected, rel=1e-5, nan_ok=True), (name, variable)
            checked += 1
    assert checked == 47


def test_a_sample_with_none_of_our_fields_is_empty(formats):
    assert read_fields(formats / "gfs/gfs_0p25_2020033018_f012_subregion.grib2") == []


def test_both_winds_of_a_shared_message_equal_cfgribs(formats):
    options = {"filter_by_keys": {"typeOfLevel": "heightAboveGround", "level": 10}, "indexpath": ""}
    (ours,) = read_fields(formats / WHOLE, variables=["eastward_wind", "northward_wind"])
    with xr.open_dataset(formats / WHOLE, engine="cfgrib", backend_kwargs=options) as theirs:
        np.testing.assert_array_equal(ours["value"], theirs[["u10", "v10"]].sortby("latitude").to_dataarray())


def test_the_window_comes_from_the_message(formats):
    (grid,) = read_fields(formats / "gfs/ncep_gaussian_2004022912_f120_jpeg.grib2")
    assert (grid["end"] - grid["start"]).values == np.timedelta64(12, "h")


def test_the_step_of_zero_salinity_shows_as_constant(formats):
    (grid,) = read_fields(formats / "hycom/GLBy0.08_fmrc_20220721_dateline.nc", variables=["sea_water_salinity"])
    summary = summarise(grid)
    assert list(summary.low == summary.high) == [True, False]
    assert list(summary.valid_cells) == [100, 100]


@pytest.mark.parametrize("timezone", ["Asia/Seoul", "America/New_York"])
def test_oisst_gives_its_own_date_in_any_zone(formats, tmp_path, timezone):
    (daily,) = means(workspace(tmp_path, timezone=timezone), [formats / "other/oisst_korea_20200901.nc"])
    assert list(daily.indexes["time"]) == [pd.Timestamp("2020-09-01")]
    assert daily[SEA].sel(lat=34.125, lon=128.125).item() == pytest.approx(26.34)


def test_a_period_of_26_years_of_glorys_equals_the_file(formats, tmp_path):
    path, days = formats / "other/glorys12_daily_2000_2026_samar.nc", pd.date_range("2013-11-01", "2013-11-10")
    (daily,) = means(workspace(tmp_path, south=10.8, west=125.2), [path], period=(days[0], days[-1]))
    assert daily.sizes["time"] <= 14
    with xr.open_dataset(path) as original:
        np.testing.assert_array_equal(daily[SEA].sel(time=days), original.thetao.sel(time=days)[:, 0])


@pytest.mark.parametrize("name", [WHOLE, "hycom/GLBv0.08_930_ncss_20191018_temp.nc4"])
def test_a_truncated_sample_is_named(formats, tmp_path, name):
    (path := tmp_path / "cut-off").write_bytes((formats / name).read_bytes()[:-900])
    with pytest.raises(HabcastError, match=r"cut-off: .*truncated"):
        read_fields(path)
