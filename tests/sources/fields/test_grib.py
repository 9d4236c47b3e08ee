from contextlib import suppress

import eccodes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import read_fields
from habcast.sources.fields.grib import messages
from tests.sources.fields.made import AIR, LAT, LON, SUN, grib, message

RUN = "2020-08-01"


def names(path):
    return [name for grid in read_fields(path) for name in grid["name"].values]


@pytest.mark.parametrize("columns_first", [0, 1])
@pytest.mark.parametrize("lon", [LON, LON[::-1]])
@pytest.mark.parametrize("lat", [LAT, LAT[::-1]])
def test_every_scan_order_gives_the_same_map(tmp_path, lat, lon, columns_first):
    keys = {"iScansNegatively": int(lon[0] > lon[1]), "jPointsAreConsecutive": columns_first}
    content = message("DSWRF", RUN, (0, 3), 10 * np.c_[lat] + lon, lat=lat, lon=lon, **keys)
    (grid,) = read_fields(grib(tmp_path / "a", content))
    assert (list(grid.lat), list(grid.lon)) == (sorted(LAT), LON)
    np.testing.assert_allclose(grid["value"][0], 10 * grid.lat + grid.lon)


@pytest.mark.parametrize("first", [0, -180])
@pytest.mark.parametrize("west", [-5, 175, -85, 275])
def test_a_region_across_any_seam_is_in_its_own_convention(tmp_path, first, west):
    lon = np.arange(first, first + 360, 5)
    path = grib(tmp_path / "a", message("DSWRF", RUN, (0, 3), lon % 360, lon=lon))
    (grid,) = read_fields(path, region=Box(34, west, 1, 1, 1, 10))
    assert list(grid.lon) == list(range(west - 10, west + 21, 5))
    np.testing.assert_allclose(grid["value"][0, 0], grid.lon % 360)


def test_fields_match_on_number_level_and_step_type(tmp_path):
    others = (
        message("TMP", RUN, 3, 290, typeOfFirstFixedSurface=1),
        message("TMP", RUN, 3, 290, scaledValueOfFirstFixedSurface=80),
        message("TMP", RUN, (0, 3), 290),
        message("PRATE", RUN, 3, 0),
        message("DSWRF", RUN, (0, 3), 5, typeOfStatisticalProcessing=1),
        message("DSWRF", RUN, (0, 3), 5, typeOfFirstFixedSurface=8),
        message("TMP", RUN, 3, 290, discipline=10),
    )
    assert names(grib(tmp_path / "others", *others)) == []
    wmo = message("DSWRF", RUN, (0, 3), 5, parameterNumber=7)
    scaled = message("TMP", RUN, 3, 290, scaleFactorOfFirstFixedSurface=2, scaledValueOfFirstFixedSurface=200)
    assert names(grib(tmp_path / "ours", wmo, *others, scaled, wmo)) == [SUN, AIR]


def test_a_bitmap_masks(tmp_path):
    content = message("DSWRF", RUN, (0, 3), [1, 9999, 3, 4], bitmapPresent=1)
    np.testing.assert_array_equal(read_fields(grib(tmp_path / "a", content))[0]["value"][0, 0], [1, np.nan, 3, 4])


def test_two_grids_in_one_file(tmp_path):
    path = grib(tmp_path / "a", message("TMP", RUN, 0, 290), message("TMP", RUN, 0, 290, lon=[127, 128]))
    assert [grid.sizes["lon"] for grid in read_fields(path)] == [4, 2]


def test_refusals_say_what_is_wrong(tmp_path):
    old = eccodes.codes_get_message(eccodes.codes_grib_new_from_samples("GRIB1"))
    rotated = message("TMP", RUN, 0, 290, gridDefinitionTemplateNumber=1)
    for content, words in ((old, "edition 1"), (rotated, "rotated_ll"), (b"<html>", "neither"), (b"", "neither")):
        with pytest.raises(HabcastError, match=f"bad.grib2: .*{words}"):
            read_fields(grib(tmp_path / "bad.grib2", content))
    with pytest.raises(HabcastError, match=r"covers 34\.\.35 N, 127\.\.128\.5 E"):
        read_fields(grib(tmp_path / "far", message("TMP", RUN, 0, 290)), region=Box(26, -83, 1, 1, 1, 1))


def test_a_false_count_of_values_is_refused_before_decoding(tmp_path):
    content = message("TMP", RUN, 0, 290).replace(b"\5\0\0\0\x0c", b"\5\x7f\0\0\x0c")  # section 5: 12 values
    with pytest.raises(HabcastError, match="more values than grid points"):
        read_fields(grib(tmp_path / "a", content))


def test_a_cut_anywhere_inside_a_message_is_an_error(tmp_path):
    first, second = message("TMP", RUN, 0, 290), message("RH", RUN, 0, 50)
    for length in range(1, len(second)):
        with pytest.raises(HabcastError, match="truncated"):
            read_fields(grib(tmp_path / "a", first, second[:length]), variables=[SUN])


@given(st.lists(st.tuples(st.integers(4, 200), st.integers(0, 255)), min_size=1, max_size=6))
def test_damaged_headers_give_whole_messages_or_our_error(tmp_path_factory, changes):
    content = bytearray(message("DSWRF", RUN, (0, 3), [1, 2, 3, 4]))
    for position, value in changes:
        content[position] = value
    with suppress(HabcastError):
        for found in messages(grib(tmp_path_factory.getbasetemp() / "damaged", content), [SUN]):
            assert found.issued <= found.start <= found.end
            assert int.from_bytes(found.content[8:16]) == len(found.content)
