import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.errors import HabcastError
from habcast.sources.units import convert, fits
from habcast.variables import VARIABLES


@pytest.mark.parametrize(
    ("value", "units", "variable", "expected"),
    [
        (300, "K", "air_temperature", 26.85),
        (212, "°F", "air_temperature", 100),
        (20, "degrees_C", "sea_water_temperature", 20),
        (3, "m s**-1", "eastward_wind", 3),
        (3, "M/S", "wind_speed", 3),
        (10, "mph", "wind_speed", 4.4704),
        (35, "psu", "sea_water_salinity", 35),
        (35, "1", "sea_water_salinity", 35),
        (0.8, "1", "relative_humidity", 80),
        (86.4, "mm/day", "precipitation_flux", 0.001),
        (8.64, "MJ/m²/day", "surface_downwelling_shortwave_flux_in_air", 100),
        (1000, "ft3/s", "water_volume_transport_in_river_channel", 28.316847),
    ],
)
def test_conversions(value, units, variable, expected):
    assert convert(np.array([value]), units, VARIABLES[variable]) == pytest.approx([expected])


@pytest.mark.parametrize("units", ["", "furlongs of fog", "m", "9**9**9**9", "__import__('os')"])
def test_unknown_and_unfit_units_are_refused(units):
    with pytest.raises(HabcastError, match="not a known unit of wind speed"):
        convert(np.zeros(1), units, VARIABLES["wind_speed"])


@given(st.text("mskgWJ/*^-12 ()._deC", max_size=12), st.sampled_from(list(VARIABLES.values())))
def test_any_unit_that_fits_keeps_order(units, variable):
    if fits(units, variable):
        low, high = convert(np.array([1.0, 2.0]), units, variable)
        assert low <= high
