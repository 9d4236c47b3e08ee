import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import read_fields
from tests.sources.fields.made import AIR, LAT, LON, SEA, SUN, cube, netcdf

STEPS = pd.date_range("2020-08-01", periods=3, freq="3h")
DAYS = pd.date_range("2020-08-01", periods=3)
SLOPE = np.arange(36.0).reshape(3, 3, 4)


@pytest.fixture
def read(tmp_path):
    return lambda dataset, **options: read_fields(netcdf(tmp_path / "made.nc", dataset), **options)


def test_hycom_with_tau_packing_a_moving_origin_and_time1(tmp_path):
    data = cube(STEPS, np.where(SLOPE == 8, np.nan, SLOPE)).rename(time="time1")
    data["tau"] = "time1", [0.0, 3, 6], {"units": "hours since analysis"}
    data = data.assign_coords(
        time1=("time1", [12.0, 15, 18], {"units": "hours since 2020-07-31 12:00:00.000 UTC"}),
        time1_run=("time1", [0.0, 0, 0], {"units": "hours since 2020-07-31T12:00:00Z"}),
        time1_offset=("time1", [12.0, 15, 18], {"units": "hours since 2020-07-31T12:00:00Z"}),
    )
    packing = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 20, "_FillValue": -30000}
    (grid,) = read_fields(netcdf(tmp_path / "a.nc", data, encoding={"water_temp": packing}))
    np.testing.assert_allclose(grid["value"], data.water_temp[:, ::-1], atol=1e-5)
    assert list(grid["end"].values) == list(STEPS)
    assert (grid["issued"] == pd.Timestamp("2020-07-31 12:00")).all()


def test_a_collection_of_runs_with_two_time_dimensions(read):
    values = np.arange(6.0).reshape(2, 3, 1, 1) + np.zeros((3, 4))
    coords = {"run": ("run", DAYS[:2], {"standard_name": "forecast_reference_time"}), "lat": LAT, "lon": LON}
    coords["time"] = ("run", "step"), np.array([STEPS, STEPS + pd.Timedelta(days=1)])
    (grid,) = read(xr.Dataset({"sst": (("run", "step", "lat", "lon"), values, {"units": "degC"})}, coords))
    assert list(grid["value"][:, 0, 0]) == [0, 1, 2, 3, 4, 5]
    assert list(grid["issued"].values) == list(DAYS[:2].repeat(3))
    assert list(grid["end"].dt.hour) == [0, 3, 6, 0, 3, 6]


def test_any_case_any_order_and_axes_known_only_by_units(read):
    data = cube(STEPS, SLOPE + 273.15, name="SST", units="K").rename(lat="j", lon="LONGITUDE", time="T")
    data["j"].attrs["units"] = "degrees_north"
    (grid,) = read(data.transpose("LONGITUDE", "T", "j"))
    np.testing.assert_allclose(grid["value"], SLOPE[:, ::-1], atol=1e-5)


def test_one_scalar_time(read):
    (grid,) = read(cube(STEPS, SLOPE).isel(time=1))
    np.testing.assert_array_equal(grid["value"], SLOPE[1:2, ::-1])
    assert grid["end"].values == STEPS[1]


def test_the_surface_is_taken_wherever_it_is(read):
    data = xr.concat([cube(STEPS, 5), cube(STEPS, 25)], pd.Index([-200, -0.5], name="Depth"))
    assert (read(data)[0]["value"] == 25).all()
    with pytest.raises(HabcastError, match="starts at Depth 200"):
        read(data.isel(Depth=[0]))


def test_the_date_line_in_a_global_file(read):
    lon = np.arange(-180.0, 180, 2)
    (grid,) = read(cube(STEPS, (lon % 360)[None, None], lon=lon), region=Box(34, 178, 1, 1, 1, 4))
    assert list(grid.lon) == list(grid["value"][0, 0]) == [174, 176, 178, 180, 182, 184, 186]


def test_era5_accumulations_become_rates_over_the_hour_before(read):
    data = xr.merge([cube(STEPS, 0.0036, name="tp", units="m"), cube(STEPS, 1.8e6, name="ssrd", units="J m**-2")])
    (grid,) = read(data.assign_coords(expver="0001"))
    rates = dict(zip(grid["name"].values, grid["value"].values[:, 0, 0], strict=True))
    assert rates == pytest.approx({"precipitation_flux": 1e-3, SUN: 500})
    assert (grid["end"] - grid["start"] == np.timedelta64(1, "h")).all()
    assert read(data.assign_attrs(GRIB_centre="kwbc")) == []


def test_lookalikes_are_not_ours(read):
    air = {"units": "K", "standard_name": AIR}
    assert read(cube(STEPS, 290, name="x", **air))[0]["name"][0] == AIR
    assert read(cube(STEPS, 290, name="x", cell_methods="time: maximum", **air)) == []
    assert read(cube(STEPS, 290, name="t", GRIB_paramId=130, **air)) == []
    assert read(cube(STEPS, 290, name="x", **air).expand_dims(plev=[850])) == []
    assert read(cube(STEPS, 290, name="x", **air).assign_coords(height=100)) == []


@pytest.mark.parametrize(
    ("times", "attrs", "daily"),
    [
        (DAYS, {}, True),
        (DAYS, {"field_type": "instantaneous"}, False),
        (DAYS[:1], {}, True),
        (DAYS[:1], {"field_type": "instantaneous"}, False),
        (STEPS[1:2], {}, False),
        (DAYS[:1] + pd.Timedelta(hours=12), {"title": "Daily means"}, True),
        (DAYS[:1], {"title": "hourly mean fields from a forecast updated Daily"}, False),
        (STEPS, {"title": "Updated daily"}, False),
    ],
)
def test_daily_products_are_told_from_snapshots(read, times, attrs, daily):
    assert (read(cube(times, 20).assign_attrs(attrs))[0]["daily"] == daily).all()


@pytest.mark.parametrize(
    ("limits", "offset", "stored", "kelvin"),
    [
        (np.array([150, 400], "i2"), 477.65, [-17765, 32000], [300, np.nan]),  # in kelvin, as NCEP gives them
        (np.array([150, 400], "f4"), 477.65, [-17765, 32000], [300, np.nan]),
        (np.array([-300, 4500], "i2"), 273.15, [2685, -999], [300, np.nan]),  # packed, as CF asks
        (np.array([-300, 4500], "i2"), 273.15, [-999, -999], [np.nan, np.nan]),
    ],
)
def test_a_valid_range_in_either_units(read, limits, offset, stored, kelvin):
    data = cube(STEPS[:2], stored, name=AIR, units="K").astype("i2")
    data[AIR].attrs |= {"scale_factor": 0.01, "add_offset": offset, "valid_range": limits}
    np.testing.assert_allclose(read(data)[0]["value"][:, 0, 0] + 273.15, kelvin, rtol=1e-6)


def test_gfs_averages_converted_to_netcdf_keep_their_window(read):
    data = cube(STEPS, 1e-4, name="prate", units="kg m**-2 s**-1", GRIB_centre="kwbc", GRIB_stepType="avg")
    assert list(read(data)[0]["start"].dt.hour) == [18, 0, 0]


def bounded(length):
    data = cube(DAYS, 20).assign(edges=(("time", "two"), np.c_[DAYS - pd.Timedelta(length), DAYS]))
    data.time.attrs["bounds"] = "edges"
    data.time.encoding["units"] = "hours since 2020-01-01"
    return data


def test_time_bounds_give_the_window(read):
    assert list(read(bounded("6h"))[0]["start"].dt.hour) == [18, 18, 18]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (cube(STEPS, 20, units="furlongs"), "water_temp: 'furlongs' is not a known unit"),
        (cube(STEPS, 20, units=""), "water_temp has no units"),
        (cube(STEPS, 20).expand_dims(member=2), "2 values of member"),
        (cube(STEPS, 20).drop_vars("time"), "no valid time"),
        (cube(STEPS, 20).assign_coords(time=[1, 2, 3]), "gives no dates"),
        (cube(STEPS, 20).drop_vars("lat"), "not on a latitude-longitude grid"),
        (cube(STEPS, 20, lat=LON, lon=LAT), "not all valid degrees"),
        (cube(pd.date_range("2020-01-01", periods=3, freq="MS"), 20), "monthly means"),
        (cube(STEPS, 20).assign_coords(lat=("lat", LAT, {"standard_name": "grid_latitude"})), "not on a latitude"),
        (bounded("30D"), "more than a day"),
        (xr.merge([cube(STEPS, 20, name=name, standard_name=SEA) for name in "ab"]), "both a and b"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, data, words):
    with pytest.raises(HabcastError, match=rf"made\.nc: .*{words}"):
        read(data)


@pytest.mark.parametrize("lost", [8, 200])
@pytest.mark.parametrize("unlimited", [[], ["time"]])
@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
def test_a_truncated_file_never_reads_as_zeros(tmp_path, form, unlimited, lost):
    path = netcdf(tmp_path / "a.nc", cube(STEPS, SLOPE), format=form, unlimited_dims=unlimited)
    np.testing.assert_array_equal(read_fields(path)[0]["value"], SLOPE[:, ::-1])
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(HabcastError, match=r"a\.nc: .*truncated"):
        read_fields(path)
