import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.grid.places import corners, read_areas, write_areas

REGION = Box(34, 127, 0.05, 0.05, 20, 20)


def feature(name, west, south, east, north, **properties):
    shape = shapely.geometry.mapping(shapely.box(west, south, east, north))
    return {"type": "Feature", "properties": {"name": name, **properties}, "geometry": shape}


def test_areas_survive_the_round_trip_in_either_longitude_convention():
    far_east = Box(-20, 179, 0.05, 0.05, 20, 40)
    (area,) = read_areas(feature("Reef", -179.9, -19.9, -179.7, -19.8, Korean="산호초"), "a.geojson", far_east)
    assert (area.name, area.bulletin_name, area.cells(far_east).sum()) == ("Reef", "산호초", 8)
    assert read_areas(write_areas([area]), "b.geojson", far_east) == [area]


def test_an_area_smaller_than_a_cell_has_the_cell_that_it_touches():
    (area,) = read_areas(feature("Pen", 127.101, 34.101, 127.102, 34.102), "a.geojson", REGION)
    assert np.argwhere(area.cells(REGION)).tolist() == [[2, 2]] and not len(area.core(REGION, 5)[0])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "must be a GeoJSON FeatureCollection"),
        ({"features": [{"geometry": None}]}, "feature 1 has no readable geometry"),
        ({"geometry": {"type": "Point", "coordinates": [127, 34]}}, "is a Point"),
        (feature("Swapped", 34.1, 127.1, 34.2, 127.2), "longitude first"),
        (feature("", 127.1, 34.1, 127.2, 34.2), "has no name"),
        (feature("Flat", 127.1, 34.1, 127.2, 34.1), "encloses nothing"),
        ({"features": [feature("Twin", 127.1, 34.1, 127.2, 34.2)] * 2}, "several areas named 'Twin'"),
    ],
)
def test_a_bad_area_is_named(document, message):
    with pytest.raises(HabcastError, match=message):
        read_areas(document, "a.geojson", REGION)


@given(st.floats(34.025, 34.975), st.floats(127.025, 127.975))
def test_a_position_is_the_mean_of_its_corners(lat, lon):
    rows, columns, shares = corners(REGION, np.ones(REGION.shape, bool), np.array([lat]), np.array([lon]))
    assert (shares * REGION.lats[rows]).sum() == pytest.approx(lat)
    assert (shares * REGION.lons[columns]).sum() == pytest.approx(lon)
