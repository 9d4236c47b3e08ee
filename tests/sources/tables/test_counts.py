"""Names, counts and positions of samples, in the forms that programmes publish."""

import pytest

from habcast.config.study import Labels
from habcast.errors import HabcastError
from tests.sources.tables.readers import COUNTED, GENUS, PRESENT, found, sightings

OTHER, DOUBT = "other taxon", "unreadable"


def test_genus_and_species_in_two_columns():
    rows = ["Karenia,brevis,1", "Karenia,mikimotoi,2", "Karenia,Karenia brevis,3", "Karenia,,4", "Karenia,NA,5"]
    rows = [f"{row},200000" for row in rows]
    assert found("Genus,specificEpithet,depth,cells/L", *rows) == [200_000, OTHER, 200_000, DOUBT, DOUBT]


def test_a_scientific_name_goes_before_its_parts():
    row = "Karenia,brevis,Karenia brevis (Davis) Hansen,7"
    assert found("genus,species,scientificName,cells/L", row) == [7]


@pytest.mark.parametrize("header", ["cellcount,cellcount_unit", "organismQuantity,organismQuantityType", "Value,Units"])
def test_each_row_has_its_own_unit(header):
    rows = ["5,cells per litre", "5,cells/mL", "5,% biomass", "5,", "0,"]
    assert found(header, *rows) == [5, 5000, DOUBT, DOUBT, "clear"]


def test_a_setting_overrides_one_unit_but_not_several():
    settings = {"units": {"count": "cells/mL"}}
    assert found("count,unit", "5,cells", "6,cells", **settings) == [5000, 6000]
    assert found("count,unit", "5,cells/L", "6,cells/mL", "7,", **settings) == [5, 6000, 7000]


@pytest.mark.parametrize("unit", ["10^3 cells/L", "x1000 cells/L", "×10³ cells L-1"])
def test_a_factor_in_the_unit(unit):
    assert found(f"Karenia brevis ({unit})", "5") == [5000]


def test_biomass_beside_a_count_adds_nothing():
    assert found("taxon,value,unit", "Karenia brevis,9,ug C/L", "Karenia brevis,40,cells/L") == [40]


@pytest.mark.parametrize("text", ["<LOD", "< DL", "BDL", "below detection limit", "Non-detect", "<LQ"])
def test_a_non_detect_is_clear(text):
    assert found("cells/L", text) == ["clear"]


def test_signs_in_the_cell_or_beside_it():
    rows = [",<20", "<,20", "n,", ">,200000", ",>1000", ",<500000", ","]
    assert found("Mod,cells/L", *rows) == [10, 10, "clear", 200_000, DOUBT, DOUBT, DOUBT]


def test_a_flagged_count_is_doubt():
    assert found("cell count (cells/L),count_qa", "0,1", "0,4", "900000,3", "5,") == ["clear", DOUBT, DOUBT, 5]


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("Dinophysis acuta,Dinophysis fortii", ["300,300", "600,", "100,", "0,0"], [600, 600, DOUBT, "clear"]),
        ("Dinophysis acuta,Dinophysis fortii,Total Dinophysis", ["100,200,400", "0,,0"], [400, "clear"]),
        ("Dinophysis,Dinophysis acuta,Dinophysis fortii", ["300,100,200", "50,50,0"], [300, 50]),
        ("Dinophysis spp.,Dinophysis acuta", ["300,100", "0,50"], [400, 50]),
        ("Dinophysis surface,Dinophysis 10 m", ["300,400"], [400]),
        ("Dinophysis (small),Dinophysis (large),Noctiluca", ["300,400,9"], [700]),
    ],
)
def test_columns_of_a_genus(header, rows, expected):
    header = ",".join(f"{name} (cells/L)" for name in header.split(","))
    assert found(header, *rows, labels=GENUS) == expected


def test_columns_to_sum_can_be_listed():
    assert found("a,b,c", "1,2,4", summed=["a", "c"], units={"count": "cells/L"}) == [5]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["Dinophysis acuta,1,300", "Dinophysis sp.,1,300", "Noctiluca,1,9"], [600, OTHER]),
        (["Dinophysis acuta,1,300", "Dinophysis acuta,1,300"], [300]),
        (["Dinophysis acuta,1,300", "Dinophysis fortii,9,400"], [300, 400]),
        (["Dinophysis acuta,1,300", "Dinophysis fortii,1,100", "Dinophysis total,1,450"], [450]),
        (["Dinophysis acuta,1,300", "Dinophysis fortii,1,"], [300, DOUBT]),
        (["Dinophysis acuta,1,300", "D. fortii,1,900", "Dinofysis,1,900"], [300, DOUBT, DOUBT]),
    ],
)
def test_rows_of_a_genus(rows, expected):
    assert found("taxon,depth,cells/L", *rows, labels=GENUS) == expected


def test_epithets_beside_counts_of_their_genus():
    assert found("species,Dinophysis (cells/L)", "acuta,300", "fortii,300", "tripos,", labels=GENUS) == [600, DOUBT]


def test_a_vague_name_is_another_taxon_only_beside_a_count_of_the_target():
    rows = ["A,Karenia brevis,0", "A,Karenia sp.,900000", "A,unidentified dinoflagellate,", "B,Karenia sp.,900000"]
    rows += ["C,Karenia brevis,", "C,Karenia sp.,900000"]
    assert found("sample id,species,cells/L", *rows) == ["clear", OTHER, OTHER, DOUBT, DOUBT, DOUBT]


def test_the_host_is_not_the_alga():
    assert found("Species,PSP (ug/100 g),Karenia brevis (cells/L)", "Mytilus edulis,80,300000") == [300_000]


def test_a_time_zone_is_no_toxin():
    assert found("Time (PST)", "10:00", labels=PRESENT) == ["present"]


@pytest.mark.parametrize(
    ("header", "row", "labels", "cause"),
    [
        ("Species,DSP (ug/kg)", "Mytilus edulis,160", PRESENT, "'DSP .ug/kg.': these are toxin results"),
        ("Domoic acid", "<1", PRESENT, "toxin results"),
        ("result,unit", "12,mg/kg", COUNTED, "toxin results"),
        ("Species,count (cells/L)", "Pacific oyster,160", COUNTED, "is a shellfish"),
        ("taxon,individualCount", "Cochlodinium,3", PRESENT, "counts have no unit"),
        ("log10 Karenia brevis (cells/L)", "5.2", COUNTED, "logarithms"),
        ("Karenia brevis x1000 (cells/L)", "5", COUNTED, "has a factor"),
        ("taxon,value,unit", "Cochlodinium,3,%", PRESENT, "'%' is not a unit of cells"),
        ("Dinophysis (cells/L),Dinophysis acuta (cells/L)", "400,300", GENUS, "could be the total"),
        ("D. fortii (cells/L),Dinophysis acuta (cells/L)", "400,300", GENUS, "may or may not count"),
    ],
)
def test_refusals(header, row, labels, cause):
    with pytest.raises(HabcastError, match=cause):
        found(header, row, labels=labels)


def test_detected_and_not_detected():
    assert found("occurrenceStatus", "detected", "notDetected", labels=PRESENT) == ["present", "clear"]


@pytest.mark.parametrize(
    ("interval", "days"),
    [
        ("2021-06-29/2021-07-01", [29, 30, 1]),
        ("2021-06-29/30", [29, 30]),
        ("2021-06-30/07-01", [30, 1]),
        ("2021-06-29T22:00Z/2021-06-30T01:00Z", [29, 30]),
        ("2021-06-29T10:00/11:00", [29]),
    ],
)
def test_an_interval_speaks_for_each_day(interval, days):
    assert sightings(f"eventDate,lat,lon\n{interval},34,127", PRESENT).date.dt.day.tolist() == days


@pytest.mark.parametrize("interval", ["2021-01-01/2021-12-31", "2021-06-29/20"])
def test_a_long_or_reversed_interval_is_no_date(interval):
    assert sightings(f"eventDate,lat,lon\n{interval},34,127", PRESENT).finding.tolist() == ["undated"]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("lat,lat_min,lon,lon_min", "26,30,-82,15", [26.5, -82.25]),
        ("LatDeg,LatMin,LatSec,LonDeg,LonMin,LonSec", "26,30,36,-0,15,", [26.51, -0.25]),
        ("위도(도),위도(분),경도(도),경도(분)", "34,30,127,45", [34.5, 127.75]),
        ("lat,min,N/S,lon,min,E/W", "26,30,S,82,15,W", [-26.5, -82.25]),
        ("lat,lon,lon_hemisphere", "26.5,82.25,W", [26.5, -82.25]),
        ("lat,lat_min,lon,lon_min", "26.5,26.4,-82.25,-82.3", [26.5, -82.25]),
    ],
)
def test_positions_in_parts(header, row, expected):
    records = sightings(f"date,{header}\n2021-06-01,{row}", PRESENT)
    assert [records.lat[0], records.lon[0]] == pytest.approx(expected)


def test_missing_or_impossible_minutes_leave_a_record_unplaced():
    text = "date,lat,lat_min,lon\n" + "\n".join(f"2021-06-01,34,{minutes},127.5" for minutes in ("30", "", "75"))
    assert sightings(text, PRESENT).placement.tolist() == ["given", "unplaced", "unplaced"]


@pytest.mark.parametrize(
    ("file", "species", "values"),
    [
        ("genus_species.csv", "Karenia brevis", [0, 2_500_000, 800_000, 333, 150_000, 0]),
        ("two_groups.csv", "Pseudo-nitzschia", [12_000, 50_000, 0]),
        ("long_taxa.csv", "Dinophysis", [600, 100]),
    ],
)
def test_published_forms(shared, file, species, values):
    labels = Labels(kind="sampled", species=species, threshold_cells_per_litre=100)
    assert sightings((shared / "cases/files" / file).read_text(), labels).value.dropna().tolist() == values
