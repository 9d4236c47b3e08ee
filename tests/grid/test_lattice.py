import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.grid.lattice import Box, distance_km

BOX = Box(34.0193, 126.4203, 0.027, 0.033, 46, 88)


@given(st.floats(34.3, 34.6), st.floats(127, 127.4))
def test_a_point_falls_in_the_same_cell_of_any_part(lat, lon):
    part = BOX.part(5, 10, 20, 25)
    (row, column, _), (inner_row, inner_column, inside) = BOX.locate(lat, lon), part.locate(lat, lon)
    assert inside and (row, column) == (inner_row + 5, inner_column + 10)
    assert abs(BOX.lats[row] - lat) <= 0.0136 and abs(BOX.lons[column] - lon) <= 0.0166


def test_either_longitude_convention_across_the_date_line():
    row, column, inside = Box(0, 179, 1, 1, 2, 2).locate([0.5, 1.5, np.nan, 0.5], [-179.5, 180.5, 179.5, 0])
    assert inside.tolist() == [True, True, False, False]
    assert (row[:2].tolist(), column[:2].tolist()) == ([0, 1], [1, 1])


def test_distance():
    assert distance_km(0, 179.5, 0, -179.5) == pytest.approx(111.195)
    assert distance_km(60, 0, 60, 1) == pytest.approx(55.6, abs=0.05)
