from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import ingest_fields, read_fields
from habcast.sources.fields.grib import messages
from tests.sources.fields.made import (
    AIR,
    LAT,
    LATENT,
    LON,
    RAIN,
    SEA,
    SUN,
    at,
    edition_1,
    grib,
    means,
    message,
    on,
    workspace,
)

RUN = "2020-08-01"


def names(path):
    return [name for grid in read_fields(path) for name in grid["name"].values]


@pytest.mark.parametrize("alternating", [0, 1])
@pytest.mark.parametrize("columns_first", [0, 1])
@pytest.mark.parametrize("lon", [LON, LON[::-1]])
@pytest.mark.parametrize("lat", [LAT, LAT[::-1]])
def test_every_scan_order_gives_the_same_map(tmp_path, lat, lon, columns_first, alternating):
    keys = {"iScansNegatively": int(lon[0] > lon[1]), "jPointsAreConsecutive": columns_first}
    keys["alternativeRowScanning"] = alternating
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
        message("DSWRF", RUN, (0, 3), 5, typeOfStatisticalProcessing=2),
        message("DSWRF", RUN, (0, 3), 5, centre=40),
        message("TMP", RUN, 3, 1, typeOfGeneratingProcess=7),
        message("DSWRF", RUN, (0, 3), 5, typeOfFirstFixedSurface=8),
        message("TMP", RUN, 3, 290, discipline=10),
    )
    assert names(grib(tmp_path / "others", *others)) == []
    wmo = message("DSWRF", RUN, (0, 3), 5, parameterNumber=7)
    scaled = message("TMP", RUN, 3, 290, scaleFactorOfFirstFixedSurface=2, scaledValueOfFirstFixedSurface=200)
    assert names(grib(tmp_path / "ours", wmo, *others, scaled, wmo)) == [SUN, AIR]


def test_alternating_rows_that_end_on_the_side_where_they_began(tmp_path):
    keys = {"alternativeRowScanning": 1, "longitudeOfLastGridPointInDegrees": 127.0}
    content = message("DSWRF", RUN, (0, 3), [[1, 2, 3, 4], [5, 6, 7, 8]], lat=LAT[:2], **keys)
    assert at(grib(tmp_path / "a", content), "34.5,127") == [5]


def test_a_bulletins_heading_may_come_first(tmp_path):
    assert at(grib(tmp_path / "a", b"HTRA98 KWBC 010000\r\r\n", message("RH", RUN, 0, 50))) == [50]


def test_era5_in_edition_1(tmp_path):
    hour = {"timeRangeIndicator": 4, "P1": 5, "P2": 6}
    path = grib(
        tmp_path / "a",
        edition_1(167, RUN, 273.15 + np.arange(12).reshape(3, 4)),
        edition_1(34, RUN, 298.15),
        edition_1(228, f"{RUN} 06:00", 0.0036, **hour),
        edition_1(147, f"{RUN} 06:00", -360_000, **hour),
        edition_1(168, RUN, 290),  # the dew point
        edition_1(165, RUN, 9, marsType=18),  # an ensemble's spread
    )
    assert names(path) == [AIR, SEA, RAIN, LATENT]
    assert at(path) == pytest.approx([5, 25, 0.001, 100], rel=1e-4)
    assert list(read_fields(path)[0]["start"].dt.hour) == [0, 0, 11, 11]
    with pytest.raises(HabcastError, match="mean of many runs"):
        read_fields(grib(tmp_path / "monthly", edition_1(167, RUN, 290, marsStream=1071)))


def test_ncep_in_edition_1(tmp_path):
    ncep = {"centre": 7, "table2Version": 2}
    contents = [edition_1(11, RUN, 293.15, indicatorOfTypeOfLevel=kind, level=2, **ncep) for kind in (1, 100, 105)]
    path = grib(tmp_path / "a", *contents, edition_1(204, RUN, 300, timeRangeIndicator=3, P2=6, **ncep))
    assert at(path) == pytest.approx([20, 300], rel=1e-4)


def test_nceps_ensemble_spread_in_edition_1(tmp_path):
    def statistic(code):
        content = edition_1(52, RUN, code, indicatorOfTypeOfLevel=105, level=2, table2Version=2)
        header = b"\0\0\x2d\2\7" + content[13:48] + bytes([1, 5, 1, code, 255])  # 45 bytes in place of ECMWF's 52
        return b"GRIB" + (len(content) - 7).to_bytes(3) + b"\1" + header + content[60:]

    assert at(grib(tmp_path / "a", statistic(11), statistic(1))) == [1]


def member(number, value):
    return message("RH", RUN, 6, value, productDefinitionTemplateNumber=1, perturbationNumber=number)


def test_an_ensembles_mean_is_read_and_its_spread_is_not(tmp_path):
    def derived(kind, value):
        instant = {"productDefinitionTemplateNumber": 2, "derivedForecast": kind}
        ranged = instant | {"productDefinitionTemplateNumber": 12}
        return (
            message("RH", RUN, 6, value, **instant),
            message("DSWRF", RUN, (0, 6), value, **ranged),
            message("APCP", RUN, (0, 6), 21.6 * value, typeOfStatisticalProcessing=1, **ranged),
        )

    path = grib(tmp_path / "a", member(1, 70), member(2, 90), *derived(2, 7), *derived(0, 80))
    assert at(path) == pytest.approx([80, 80, 0.08])
    assert list(read_fields(path)[0]["start"].dt.hour) == [6, 0, 0]


def test_several_members_are_never_taken_for_one(tmp_path):
    with pytest.raises(HabcastError, match="several ensemble members"):
        read_fields(grib(tmp_path / "both", member(1, 70), member(2, 90)))
    paths = [grib(tmp_path / f"p{number}", member(number, 70)) for number in (1, 2)]
    assert list(ingest_fields(workspace(tmp_path), "made", paths, tmp_path / "store")) == ["p2"]


def test_an_ecmwf_forecast_in_a_file_per_step(tmp_path):
    def step(hours):  # a millimetre an hour from the 15th to the 27th hour
        fallen = np.clip(hours - 15, 0, 12) / 1000
        return message("tp", RUN, (0, hours), fallen, centre=98, typeOfStatisticalProcessing=1)

    (daily,) = means(workspace(tmp_path), [grib(tmp_path / f"{hours}h", step(hours)) for hours in range(0, 66, 3)])
    assert [86400 * on(daily, RAIN, f"2020-08-0{day}")[0] for day in (2, 3)] == pytest.approx([12, 0], abs=1e-4)


def test_edition_1_totals_that_are_stamped_as_instants(tmp_path):
    contents = [edition_1(169, RUN, total, P1=hours) for hours, total in ((0, 0), (1, 360e3), (3, 1800e3))]
    assert at(grib(tmp_path / "a", *contents)) == [100, 200]


@pytest.mark.parametrize("running", [True, False])
def test_totals_that_claim_one_hour_are_judged_by_their_values(tmp_path, running):
    watts = np.tile([100, 300, 200], 8)
    stored = 3600 * (watts.cumsum() if running else watts)
    steps = [edition_1(175, RUN, total, timeRangeIndicator=4, P1=at, P2=at + 1) for at, total in enumerate(stored)]
    assert at(grib(tmp_path / "a", *steps)) == pytest.approx(watts, rel=1e-4)


def test_a_bitmap_masks(tmp_path):
    content = message("DSWRF", RUN, (0, 3), [1, 9999, 3, 4], bitmapPresent=1)
    np.testing.assert_array_equal(read_fields(grib(tmp_path / "a", content))[0]["value"][0, 0], [1, np.nan, 3, 4])


def test_two_grids_in_one_file(tmp_path):
    path = grib(tmp_path / "a", message("TMP", RUN, 0, 290), message("TMP", RUN, 0, 290, lon=[127, 128]))
    assert [grid.sizes["lon"] for grid in read_fields(path)] == [4, 2]


def test_refusals_say_what_is_wrong(tmp_path):
    for content, words in (
        (message("LHTFL", RUN, (0, 3), 5, centre=78), "which way it is positive"),
        (message("TMP", RUN, 0, 290, scanningMode=0b1000), "cannot be placed"),
        (message("TMP", RUN, 0, 290, iDirectionIncrementInDegrees=1.0), "corners and steps disagree"),
        (message("TMP", RUN, 0, 290, year=4068), "dated 4068"),
        (message("PRATE", RUN, (0, 720), 0), "over 16 days"),
        (b"<html>", "neither"),
        (b"", "neither"),
    ):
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
    for length in [*range(1, 24), *range(24, len(second), 9), len(second) - 1]:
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
