"""Fields with complex packing, cut short, against what ecCodes unpacks from them whole."""

import eccodes
import numpy as np
import pytest

from habcast.grid.lattice import Box
from habcast.sources.fields import read_fields
from habcast.sources.fields.grib import FIELDS, messages
from habcast.sources.fields.grib_frames import PACKING, frames
from habcast.sources.fields.grib_groups import LAST_LENGTH, first_points
from tests.sources.fields.made import grib, message

LAT, LON = np.arange(90, -91, -1), np.arange(360)
VALUES = np.random.default_rng(0).uniform(0, 1000, (len(LAT), len(LON)))


def unpacked(content):
    handle = eccodes.codes_new_from_message(content)
    values = eccodes.codes_get_values(handle)
    eccodes.codes_release(handle)
    return values


def packed(kind="grid_complex_spatial_differencing"):
    handle = eccodes.codes_new_from_message(message("DSWRF", "2020-08-01", (0, 3), VALUES, lat=LAT, lon=LON))
    eccodes.codes_set(handle, "packingType", kind)
    content = eccodes.codes_get_message(handle)
    eccodes.codes_release(handle)
    return content


def check_cuts(content):
    whole = unpacked(content)
    for needed in (3, 1000, len(whole) // 3, len(whole) - 1, len(whole)):
        first = unpacked(first_points(content, needed))
        assert needed <= len(first) < needed + len(whole) // 2
        np.testing.assert_array_equal(first, whole[: len(first)])


@pytest.mark.parametrize("kind", ["grid_complex", "grid_complex_spatial_differencing"])
def test_the_first_points_are_those_of_the_whole_field(kind):
    check_cuts(packed(kind))


def test_so_they_are_in_real_gfs_files(shared):
    path = shared / "data/formats/gfs/gfs_0p25_2021060412_f003_wind10m.grib2"
    east, north = messages(path, [field.variable for field in FIELDS])
    check_cuts(east.content)
    check_cuts(north.content)


@pytest.mark.parametrize("south", [-89, 34, 88])
def test_a_region_gets_its_own_values_wherever_it_lies(tmp_path, south):
    (grid,) = read_fields(grib(tmp_path / "a", packed()), region=Box(south, 127, 1, 1, 1, 1))
    np.testing.assert_allclose(
        grid["value"][0], VALUES[np.ix_(90 - grid.lat.astype(int), grid.lon.astype(int))], atol=0.1
    )


def test_other_packings_and_groups_that_do_not_add_up_are_left_whole():
    assert first_points(packed("grid_simple"), 10) is None
    content = bytearray(packed())
    content[next(frames(bytes(content))).sections[PACKING].start + LAST_LENGTH.stop - 1] ^= 1
    assert first_points(bytes(content), 10) is None
