import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from habcast.grid.gaps import carry_forward
from habcast.grid.lattice import Box
from habcast.grid.regrid import from_fields, from_stations, interpolate

BOX = Box(34.2, 127.2, 0.03, 0.03, 8, 9)
LATS, LONS = np.arange(34, 34.7, 0.08), np.arange(127, 127.7, 0.08)
DAYS = pd.date_range("2019-08-01", periods=2, unit="us")


@given(st.floats(-5, 5), st.floats(-5, 5))
def test_a_plane_is_reproduced(north, east):
    plane = lambda lat, lon: north * (lat[:, None] - 34) + east * (lon - 127)  # noqa: E731
    result = interpolate(plane(LATS, LONS)[None], LATS, LONS, BOX, 0)
    np.testing.assert_allclose(result[0], plane(BOX.lats, BOX.lons), atol=1e-5)


@given(st.integers(0, 1000), st.floats(0, 0.95))
def test_land_never_leaks_into_the_sea(seed, land):
    random = np.random.default_rng(seed)
    values = random.uniform(20, 21, (3, len(LATS), len(LONS)))
    values[random.random(values.shape) < land] = np.nan
    values[:, 0, 0] = 20.5
    result = interpolate(values, LATS, LONS, BOX, 500)
    assert ((result >= 20) & (result <= 21)).all()


def test_a_land_cell_takes_the_nearest_sea_value_only_within_reach():
    values = np.full((1, len(LATS), len(LONS)), np.nan)
    values[0, 1], values[0, 0] = 7, 99  # the sea lies at 34.08 and south of it
    result = interpolate(values, LATS, LONS, BOX, 20)[0]
    assert (result[0] == 7).all() and np.isnan(result[3:]).all()


def test_the_first_grid_wins_and_the_next_fills_its_gaps():
    def grid(values, lons):
        coords = {"time": DAYS, "lat": LATS, "lon": lons}
        return xr.Dataset(
            {"x": (tuple(coords), np.reshape(values, (2, 1, 1)) * np.ones((len(LATS), len(lons))))}, coords
        )

    result = from_fields([grid([1, np.nan], LONS), grid([2, 2], LONS - 360)], "x", BOX, DAYS, 25)
    np.testing.assert_allclose(result.mean(axis=(1, 2)), [1, 2])


def test_stations_count_by_distance_and_only_within_reach():
    box = Box(-0.05, -0.05, 0.1, 0.1, 1, 1)
    rows = [(DAYS[0], 0, 0.1, 10), (DAYS[0], 0, -0.1, 20), (DAYS[0], 0, 5, 999), (DAYS[1], 0, 5, 999)]
    result = from_stations(pd.DataFrame(rows, columns=["date", "lat", "lon", "value"]), box, DAYS, 100).ravel()
    assert result[0] == pytest.approx(15) and np.isnan(result[1])


def test_gaps_are_filled_from_the_past_only_and_flagged():
    values, filled = carry_forward(np.array([np.nan, 1, np.nan, np.nan, np.nan, 5]), 2)
    np.testing.assert_array_equal(values, [np.nan, 1, 1, 1, np.nan, 5])
    assert filled.tolist() == [False, False, True, True, False, False]
