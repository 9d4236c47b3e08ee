import eccodes
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.errors import HabcastError
from habcast.sources.fields import read_fields
from tests.sources.fields.made import SEA, at, from_sample, grib, means, netcdf, workspace

ROW, COLUMN = np.indices((30, 40))
HUMIDITY = {"parameterCategory": 1, "parameterNumber": 1, "typeOfFirstFixedSurface": 103, "level": 2}
LAMBERT = {
    "gridDefinitionTemplateNumber": 30,
    "shapeOfTheEarth": 6,
    **{"Nx": 40, "Ny": 30, "DxInMetres": 5000, "DyInMetres": 5000, "scanningMode": 64},
    **{"latitudeOfFirstGridPointInDegrees": 34, "longitudeOfFirstGridPointInDegrees": 127},
    **{"LaDInDegrees": 38, "LoVInDegrees": 100, "Latin1InDegrees": 30, "Latin2InDegrees": 60},
}


def roms(west=127.0, levels=(-0.9, -0.5, -0.1)):
    """A tilted grid whose top level holds 100 * row + column. The first five columns are land, written as zero."""
    lat, lon = 34 + 0.03 * ROW + 0.01 * COLUMN, (west + 0.04 * COLUMN - 0.01 * ROW + 180) % 360 - 180
    top = (100.0 * ROW + COLUMN) * (COLUMN >= 5)
    values, place = np.broadcast_to([top - 9, top - 5, top], (8, 3, 30, 40)), ("eta_rho", "xi_rho")
    dims = ("ocean_time", "s_rho", *place)
    along = {"long_name": "u-momentum component", "standard_name": "eastward_sea_water_velocity", "units": "m/s"}
    return xr.Dataset(
        {
            "temp": (dims, values, {"long_name": "potential temperature", "units": "Celsius"}),
            "salt": (dims, 0 * values + 33),
            "u": (dims, values, along),
            "mask_rho": (place, 1.0 * (COLUMN >= 5)),
        },
        {
            "ocean_time": pd.date_range("2020-08-01 15:00", periods=8, freq="3h"),
            "s_rho": list(levels),
            "lat_rho": (place, lat),
            "lon_rho": (place, lon),
        },
    )


@pytest.mark.parametrize(("west", "position"), [(127, "34.5,127.7"), (179.5, "34.5,-179.8")])
@pytest.mark.parametrize("levels", [(-0.9, -0.5, -0.1), (0, 1, 2)])
def test_roms_gives_the_top_of_the_nearest_point(tmp_path, west, position, levels):
    assert at(netcdf(tmp_path / "a.nc", roms(west, levels)), position) == [1020] * 8 + [33] * 8


def test_land_and_the_sea_beyond_the_model_have_no_value(tmp_path):
    path = netcdf(tmp_path / "a.nc", roms())
    assert set(at(path, "34.32,126.98")) == set(at(path, "34.14,127.8")) == {None}
    with pytest.raises(HabcastError, match="away from"):
        at(path, "30,127.5")


def test_roms_is_ingested_on_a_regular_grid(tmp_path):
    (daily,) = means(workspace(tmp_path), [netcdf(tmp_path / "a.nc", roms())])
    field = daily[SEA].sel(time="2020-08-02")
    assert field.sel(lat=34.5, lon=127.7, method="nearest") == 1020
    assert field.sel(lat=slice(34.45, 34.8), lon=slice(127.3, 128.1)).notnull().all()


def test_a_deep_level_and_currents_along_the_grid_are_refused(tmp_path):
    with pytest.raises(HabcastError, match=r"starts at s_rho 0\.9"):
        read_fields(netcdf(tmp_path / "a.nc", roms().isel(s_rho=[0])))
    data = roms().rename(u="uo")
    data["uo"].attrs = {"standard_name": "sea_water_x_velocity", "units": "m/s"}
    with pytest.raises(HabcastError, match="uo follows the grid's own axes"):
        read_fields(netcdf(tmp_path / "b.nc", data))


def position(content, index):
    handle = eccodes.codes_new_from_message(content)
    lat, lon = (eccodes.codes_get_array(handle, axis)[index] for axis in ("latitudes", "longitudes"))
    eccodes.codes_release(handle)
    return f"{lat},{lon}"


@pytest.mark.parametrize(
    ("sample", "keys", "points"),
    [("GRIB2", LAMBERT, 1200), ("reduced_gg_pl_32_grib2", {}, 6114), ("rotated_ll_sfc_grib2", {}, 496)],
)
def test_other_grib_grids(tmp_path, sample, keys, points):
    content = from_sample(sample, keys | HUMIDITY | {"bitsPerValue": 16}, np.arange(float(points)))
    assert at(grib(tmp_path / "a", content), position(content, 420)) == [420]
    assert read_fields(tmp_path / "a")[0]["value"].notnull().any()


def test_alternating_rows_of_a_projection(tmp_path):
    stored = np.where(ROW % 2, 39 - COLUMN, COLUMN).ravel().astype(float)
    straight, content = (
        from_sample("GRIB2", LAMBERT | HUMIDITY | {"scanningMode": mode, "bitsPerValue": 16}, stored)
        for mode in (64, 80)
    )
    assert at(grib(tmp_path / "a", content), position(straight, 43)) == [3]


def test_winds_along_a_projection_are_refused(tmp_path):
    wind = HUMIDITY | {"parameterCategory": 2, "parameterNumber": 2, "level": 10, "uvRelativeToGrid": 1}
    with pytest.raises(HabcastError, match="UGRD follows the grid's own axes"):
        read_fields(grib(tmp_path / "a", from_sample("GRIB2", LAMBERT | wind, np.ones(1200))))
