"""Sightings, station readings and sites."""

import numpy as np
import pytest

from habcast.errors import HabcastError
from habcast.evidence.records import is_bloom
from habcast.evidence.taxa import is_species
from habcast.sources.sites import read_sites
from habcast.sources.stations import WIND
from tests.sources.small import write
from tests.sources.tables.readers import COUNTED, GULF, PRESENT, sightings, stations


@pytest.mark.parametrize(
    ("name", "species", "expected"),
    [
        ("Margalefidinium polykrikoides", "Cochlodinium", True),
        ("C. polykrikoides", "Margalefidinium", True),
        ("Noctiluca sp., cochlodinum sp.", "Cochlodinium", True),
        ("C. furca", "Cochlodinium", False),
        ("없음", "Cochlodinium", False),
        ("K. brevis", "Karenia brevis", True),
        ("Karenia mikimotoi", "Karenia brevis", False),
    ],
)
def test_species(name, species, expected):
    assert is_species(name, species) is expected


def test_a_bulletin_marks_its_points_without_tying_a_density_to_them():
    row = '2019-08-20,Cochlodinium sp.,{},"[127.5,34.5],[127.6,34.6]"\n'
    text = "예찰일자,적조생물,밀도(개체수/mL),좌표\n" + row.format("10~250") + row.format("5~8") + "2019-08-21,없음,,\n"
    records = sightings(text, PRESENT)
    records["bloom"] = is_bloom(records, PRESENT.level)
    points = records[records.lat.notna()].drop_duplicates(["lat", "lon"])
    assert points[["lat", "lon", "bloom"]].to_numpy().tolist() == [[34.5, 127.5, True], [34.6, 127.6, True]]
    assert records.value[records.bloom].unique().tolist() == [250_000, 8_000]
    assert set(points.finding) == {"present"}
    assert not records.bloom.iloc[-1]


@pytest.mark.parametrize(("header", "bloom"), [("count (cells/mL)", True), ("cells_per_l", False), ("cells/mL", True)])
def test_litres_and_millilitres(header, bloom):
    assert is_bloom(
        sightings(f"date,lat,lon,{header}\n2019-08-20,26.5,-82.5,100", COUNTED), COUNTED.level
    ).tolist() == [bloom]


def test_a_sample_without_a_count_is_unknown():
    records = sightings(("date,lat,lon,cells/L\n2019-08-20,26.5,-82.5,\n2019-08-21,26.5,-82.5,0"), COUNTED)
    assert records.finding.tolist() == ["unreadable", "clear"]


def test_a_presence_column_is_heeded():
    text = "date,lat,lon,bloom\n2019-08-20,34,127,yes\n2019-08-20,34,127,0"
    assert is_bloom(sightings(text, PRESENT), PRESENT.level).tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,lat,lon,count\n2019-08-20,26.5,-82.5,1", "cells/L or cells/mL"),
        ("date,lat,lon,total cell count\n2019-08-20,26.5,-82.5,0", "no single Cochlodinium count column"),
        ("date,lat,lon,Noctiluca (cells/L)\n2019-08-20,26.5,-82.5,9", "no single Cochlodinium count column"),
        ("date,lat,lon\n2019-08-20,-82.5,26.5", "row 2.*swapped"),
        ("date,lat,lon\n2019-08-20,26.5,82.5", "minus sign"),
        ("date,y,x\n2019-08-20,2930000,350000", "not degrees"),
        ('date,points\n2019-08-20,"[34.5,127.5]"', "swapped"),
        ("date,lat,lon,N\n2019-08-20,26.5,-82.5,0", "'N' has zeros, and may be a count"),
        ("date,lat,lon\n,26.5,-82.5", "row 2.*not a date"),
    ],
)
def test_sightings_refusals(text, cause):
    with pytest.raises(HabcastError, match=cause):
        sightings(text, PRESENT, GULF)


def test_a_list_that_is_cut_short_keeps_its_points_and_leaves_one_unplaced():
    records = sightings('date,points\n2019-08-20,"[127.5,34.5],[127.6,3"', PRESENT)
    assert records.placement.tolist() == ["given", "unplaced"]
    assert "cut short" in records.problem[1]


def test_wind_becomes_components():
    rows = ["10,270", "10,0", "0,", "10,999", "10,"]
    text = "일시,풍속1(m/s),풍향1(deg)\n" + "\n".join(f"2019-08-20 0{hour}:00,{row}" for hour, row in enumerate(rows))
    winds = stations(text, WIND).pivot(index="row", columns="variable", values="value")
    np.testing.assert_allclose(winds, [[10, 0], [0, -10], [0, 0], [np.nan, np.nan]], atol=1e-9)


def test_a_station_takes_its_position_of_the_day(tmp_path):
    write(tmp_path / "p.csv", "지점,시작일,위도,경도\n7,2019-08-21,35,128\n7,2019-08-20,34,127\n")
    text = "station,date,sst\n" + "\n".join(f"007,2019-08-{day},20" for day in (19, 20, 21))
    assert stations(text, positions="p.csv", data=tmp_path).lat.tolist() == [34, 34, 35]


def test_names_units_and_markers_can_be_configured():
    rain = "precipitation_flux"
    settings = {"columns": {rain: "wet"}, "units": {rain: "mm"}, "missing": [-9, "M"], "blank_is_zero": [rain]}
    text = "date,wet\n2019-08-20,86.4\n2019-08-21,\n2019-08-22,-9.0\n2019-08-23,M"
    assert stations(text, [rain], **settings).value.tolist() == pytest.approx([0.001, 0])


@pytest.mark.parametrize(
    ("times", "daily"),
    [
        (["2019-03-09"], True),
        (["2019-03-09T12:00Z", "2019-03-11T12:00Z"], True),
        (["2019-03-09 00:00"], False),
        (["2019-03-09 00:00", "2019-03-09 01:00"], False),
    ],
)
def test_daily_values_are_told_from_readings(times, daily):
    text = "time,sst\n" + "\n".join(f"{time},20" for time in times)
    assert set(stations(text, timezone="America/New_York").whole_day) == {daily}


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("date,wind\n2019-08-20,3", {"inputs": ["wind_speed"]}, "has no unit"),
        ("time,rain (mm)\n2019-08-20 01:00,3", {"inputs": ["precipitation_flux"]}, "Amounts need their period"),
        ("date,depth\n2019-08-20,3", {}, "no sea temperature column"),
        ("date,sst\n2019-08-20,3", {"positions": None}, "no latitude and longitude"),
        ("date,station,sst\n2019-08-20,b,3", {"positions": {"a": (34, 127)}}, "'b' has no position"),
        ("date,station,sst\n2019-08-20,a,3\n2019-08-20,b,3", {}, "several stations"),
    ],
)
def test_station_refusals(text, settings, cause):
    with pytest.raises(HabcastError, match=cause):
        stations(text, **settings)


def test_sites_keep_own_columns_as_typed(tmp_path):
    sites = read_sites(write(tmp_path / "s", "전화,양식장명,위도,경도\n010,=1+1,34.5,127.5\nNA,둘째,,\n,셋째,,\n"))
    assert list(sites.columns) == ["name", "lat", "lon", "전화"]
    assert (sites.name.tolist(), sites["전화"].tolist()) == (["=1+1", "둘째", "셋째"], ["010", "NA", ""])
    np.testing.assert_equal(sites.lat.to_numpy(), [34.5, np.nan, np.nan])


@pytest.mark.parametrize("text", ["", "\n", "name,lat,lon\n"])
def test_an_empty_site_list(tmp_path, text):
    sites = read_sites(write(tmp_path / "s", text))
    assert (list(sites.columns), len(sites)) == (["name", "lat", "lon"], 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("name,lat,lon\na,34,127\nb,34,127\nc,127,34", "row 4.*swapped"), ("Farm,34.5,127.5", "no lat column")],
)
def test_site_refusals(tmp_path, text, cause):
    with pytest.raises(HabcastError, match=cause):
        read_sites(write(tmp_path / "s", text))
