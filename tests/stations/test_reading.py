"""Results and stations, as programmes write them."""

import numpy as np
import pytest

from habcast.config.study import Labels
from habcast.config.tables import SightingsSource
from habcast.errors import HabcastError
from habcast.evidence.records import Records
from habcast.evidence.stations import Results, Stations
from habcast.sources.sightings import read_sightings
from habcast.sources.station_places import station_places
from habcast.sources.tables import read_table
from habcast.sources.toxins import per_kilogram

PSP = Labels(kind="stations", quantity="PSP", unit="µg/100 g", threshold=80)
CELLS = Labels(kind="stations", species="Dinophysis", threshold=100)
AT = "A,44,-69,2021-05-03"


@pytest.fixture
def read(tmp_path):
    def read(text, labels=PSP, name="results.csv", places=None, **settings):
        (tmp_path / name).write_text(text, encoding="utf-8")
        if places:
            (tmp_path / "places.csv").write_text(places)
            settings["positions"] = "places.csv"
        source = SightingsSource(kind="sightings", files=name, **settings)
        table = read_table(tmp_path / name, source, name=name, strays=True)
        return read_sightings(table, labels, "UTC", places=station_places(source, tmp_path, None))

    return read


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("PSP", "120"),
        ("psp (µg/kg)", "1200"),
        ("Saxitoxin (mg STX eq/kg)", "1.2"),
        ("toxicity", "120"),
        ("species,PSP,DSP", "Mytilus edulis,120,5"),
        ("PSP result,unit", "1200,ug/kg"),
        ("toxin,result,unit", "PST,1.2,ppm"),
    ],
)
def test_a_toxin_is_read_in_the_studys_unit(read, header, cells):
    (row,) = read(f"site,lat,lon,date,{header}\n{AT},{cells}").itertuples()
    assert (row.station, row.finding, row.value) == ("A", "value", pytest.approx(120))


@pytest.mark.parametrize(
    ("cell", "finding", "value", "bound"),
    [
        ("ND", "clear", 0, "non-detect"),
        ("<LOD", "clear", 0, "non-detect"),
        ("<40", "value", 20, "under"),
        (">200", "value", 200, "over"),
        ("<100", "unreadable", np.nan, "under"),
        (">40", "unreadable", np.nan, "over"),
        ("", "unreadable", np.nan, "exact"),
    ],
)
def test_limits_are_read_as_such_and_one_that_straddles_the_level_is_doubt(read, cell, finding, value, bound):
    row = read(f"site,lat,lon,date,PSP\n{AT},{cell}\nA,44,-69,2021-05-10,7").iloc[0]
    assert (row.finding, row.value, row.bound) == (finding, pytest.approx(value, nan_ok=True), bound)


def test_rows_about_other_toxins_say_nothing(read):
    assert read(f"site,lat,lon,date,PSP,DSP\n{AT},,900\n{AT},5,").value.tolist() == [5]
    assert read(f"site,lat,lon,date,toxin,result\n{AT},DSP,900\n{AT},PSP,5").value.tolist() == [5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"DSP\n{AT},900", "no PSP column"),
        (f"PSP mussel,PSP oyster\n{AT},1,2", "could each hold PSP"),
        (f"PSP,PSP toxicity (ug/100 g)\n{AT},1,200", "could each hold PSP"),
        (f"toxin,toxin result\n{AT},DSP,900", "no PSP column"),
        (f"PSP (MU/100g)\n{AT},400", "cannot be converted"),
    ],
)
def test_another_toxin_or_unit_never_passes_for_ours(read, text, message):
    with pytest.raises(HabcastError, match=message):
        read(f"site,lat,lon,date,{text}")


def test_units_of_flesh():
    units = "µg/kg", "μg STX eq/100 g", "ug per 100g", "mg kg-1", "µg/g", "ng/g", "ppm", "µg/L", "cells/L"
    assert list(map(per_kilogram, units)) == [1, 10, 10, 1000, 1000, 1, 1000, None, None]


def test_positions_come_from_a_table_in_any_system_or_from_the_files_name(read):
    grid = read(
        "code,date,PSP\nab 1,2021-05-03,5", places="code,easting,northing\nAB 1,400000,600000", crs="EPSG:27700"
    )
    assert grid.station[0] == "AB 1" and (grid.lat[0], grid.lon[0]) == pytest.approx((55.294, -2.0015), abs=2e-3)
    beaches = "beach,lat,lon\nLong Beach,46.5,-124.1\nBeach,45,-124"
    assert read("date,PSP\n2021-05-03,5", name="psp_long-beach_2021.csv", places=beaches).lat[0] == 46.5
    assert read("date,PSP\n2021-05-03,5", name="pier_33.20S_71.65W.csv").iloc[0][["lat", "lon"]].tolist() == [
        -33.2,
        -71.65,
    ]
    with pytest.raises(HabcastError, match="its name is that of no station"):
        read("date,PSP\n2021-05-03,5", name="other.csv", places=beaches)


def test_a_row_takes_its_stations_position_and_a_station_without_one_vouches_for_nothing(read):
    rows = read(f"site,lat,lon,date,PSP\n{AT},1\n a ,,,2021-05-10,2\nB,,,2021-05-10,0\nC,,,2021-05-10,500")
    assert rows.lat[1] == 44 and rows.problem[1] == ""
    assert rows.finding[2:].tolist() == ["uncounted", "value"] and set(rows.placement[2:]) == {"unplaced"}


def test_stations_at_one_position_stay_apart_and_a_genus_is_summed_within_each(read):
    lines = ["A,acuta,60", "A,acuminata,70", "B,acuta,20", "a,acuta,10"]
    text = "\n".join(f"{line[0]},44,-69,2021-05-0{3 + (line[0] == 'a')},Dinophysis {line[2:]}" for line in lines)
    records = Records.of(read(f"bed,lat,lon,date,species,cells/L\n{text}", CELLS))
    stations = Stations.of(records)
    assert stations.name.tolist() == ["A", "B"]
    assert Results.of(records, stations).value.tolist() == [130, 10, 20]


@pytest.mark.parametrize(
    ("text", "findings", "values"),
    [
        ("PSP,censored|500,N|40,Y", "value value", [500, 20]),
        ("PSP,qualifier|500,N|40,N", "unreadable clear", [0]),
        ("DSP,PSP|3,,900|3,4", "unreadable value", [4]),
        ("toxin,result|,900|PPS,900|DSP,900|PSP,4", "unreadable unreadable value", [4]),
        ("toxin,toxin result|DSP,900|PSP,4", "value", [4]),
        ("programme,toxin,value|PSP survey,DSP,900|other,PSP,4", "value", [4]),
    ],
)
def test_no_high_result_is_lost_without_doubt_or_taken_from_another_toxin(read, text, findings, values):
    header, *cells = text.split("|")
    rows = read("\n".join([f"site,lat,lon,date,{header}", *(f"{AT},{row}" for row in cells)]))
    assert (rows.finding.tolist(), rows.value.dropna().tolist()) == (findings.split(), values)


def test_other_taxa_do_not_clear_a_sample_whose_count_was_lost_and_a_nameless_row_joins_its_spot(read):
    text = (
        f"site,lat,lon,date,species,cells/L\n{AT},Dinophysis,many\n{AT},Alexandrium,5\n,44,-69,2021-05-09,Dinophysis,7"
    )
    records = Records.of(read(text, CELLS))
    assert Stations.of(records).name.tolist() == ["A"] and Results.of(records, Stations.of(records)).value.tolist() == [
        7
    ]


def test_a_mistyped_year_or_another_toxins_file_is_caught(read):
    rows = read(f"site,lat,lon,date,PSP\n{AT},1\nA,44,-69,2021-05-10,2\nA,44,-69,2011-05-17,400")
    assert rows.finding.tolist() == ["value", "value", "undated"]
    with pytest.raises(HabcastError, match="no PSP column"):
        read(f"site,lat,lon,date,toxicity\n{AT},1", name="dsp_2021.csv")
