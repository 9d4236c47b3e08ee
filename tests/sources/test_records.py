"""Sightings, station readings and sites."""

import numpy as np
import pytest

from habcast.config.study import Labels
from habcast.config.tables import StationsSource
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.sightings import read_sightings
from habcast.sources.sites import read_sites
from habcast.sources.species import is_species
from habcast.sources.stations import WIND, read_stations, station_places
from habcast.sources.tables import read_table
from tests.sources.small import SST, write

PRESENT = Labels(kind="presence-only", species="Cochlodinium")
COUNTED = Labels(kind="sampled", species="Karenia brevis", threshold_cells_per_litre=100_000)
GULF = Box(26, -83, 0.1, 0.1, 10, 10)


@pytest.fixture
def sightings(tmp_path):
    return lambda text, labels, region=None: read_sightings(
        read_table(write(tmp_path / "s", text)), labels, "UTC", region
    )


@pytest.fixture
def stations(tmp_path):
    def read(text, inputs=(SST,), timezone="Asia/Seoul", **settings):
        source = StationsSource(**{"kind": "stations", "files": "*", "positions": (34, 127), **settings})
        table = read_table(write(tmp_path / "s", text), source)
        return read_stations(table, inputs, timezone, station_places(source, tmp_path, None))

    return read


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


def test_a_bulletin_gives_each_point_once_and_without_density(sightings):
    row = '2019-08-20,Cochlodinium sp.,{},"[127.5,34.5],[127.6,34.6]"\n'
    text = "예찰일자,적조생물,밀도(개체수/mL),좌표\n" + row.format("10~250") + row.format("5~8") + "2019-08-21,없음,,\n"
    records = sightings(text, PRESENT)
    points = records[records.lat.notna()]
    assert points[["lat", "lon", "bloom"]].to_numpy().tolist() == [[34.5, 127.5, True], [34.6, 127.6, True]]
    assert records.cells_per_litre.dropna().tolist() == [250_000, 8_000]
    assert points.cells_per_litre.isna().all()
    assert not records.bloom.iloc[-1]


@pytest.mark.parametrize(("header", "bloom"), [("count (cells/mL)", True), ("cells_per_l", False), ("cells/mL", True)])
def test_litres_and_millilitres(sightings, header, bloom):
    assert sightings(f"date,lat,lon,{header}\n2019-08-20,26.5,-82.5,100", COUNTED).bloom.tolist() == [bloom]


def test_a_sample_without_a_count_is_unknown(tmp_path):
    table = read_table(write(tmp_path / "s", "date,lat,lon,cells/L\n2019-08-20,26.5,-82.5,\n2019-08-21,26.5,-82.5,0"))
    assert read_sightings(table, COUNTED, "UTC").row.tolist() == [3]
    assert table.skipped == {"rows without a count or species": 1}


def test_a_presence_column_is_heeded(sightings):
    text = "date,lat,lon,bloom\n2019-08-20,34,127,yes\n2019-08-20,34,127,0"
    assert sightings(text, PRESENT).bloom.tolist() == [True, False]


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
        ('date,points\n2019-08-20,"[127.5,34.5],[127.6,3"', "cut short"),
        ("date,lat,lon\n2191-08-20,26.5,-82.5", "in the future"),
        ("date,lat,lon\n,26.5,-82.5", "row 2.*not a date"),
    ],
)
def test_sightings_refusals(sightings, text, cause):
    with pytest.raises(HabcastError, match=cause):
        sightings(text, PRESENT, GULF)


def test_wind_becomes_components(stations):
    rows = ["10,270", "10,0", "0,", "10,999", "10,"]
    text = "일시,풍속1(m/s),풍향1(deg)\n" + "\n".join(f"2019-08-20 0{hour}:00,{row}" for hour, row in enumerate(rows))
    winds = stations(text, WIND).pivot(index="row", columns="variable", values="value")
    np.testing.assert_allclose(winds, [[10, 0], [0, -10], [0, 0], [np.nan, np.nan]], atol=1e-9)


def test_a_station_takes_its_position_of_the_day(stations, tmp_path):
    write(tmp_path / "p.csv", "지점,시작일,위도,경도\n7,2019-08-21,35,128\n7,2019-08-20,34,127\n")
    text = "station,date,sst\n" + "\n".join(f"007,2019-08-{day},20" for day in (19, 20, 21))
    assert stations(text, positions="p.csv").lat.tolist() == [34, 34, 35]


def test_names_units_and_markers_can_be_configured(stations):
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
def test_daily_values_are_told_from_readings(stations, times, daily):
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
def test_station_refusals(stations, text, settings, cause):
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
