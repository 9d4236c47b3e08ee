import json

import numpy as np
import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from habcast.cli import app
from habcast.errors import HabcastError
from habcast.grid.coast import MARGIN, SAMPLES, Coast
from habcast.sources.ingest import ingest
from tests.sources.small import buoy, small_workspace, write


def open_sea(region, cache):
    """The real shoreline takes seconds to load."""
    box = region.grown(MARGIN)
    return Coast(box, np.ones(box.refined(SAMPLES).shape, bool))


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("habcast.workspace.load_coast", open_sea)
    return lambda *arguments: CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False)


def test_values_at_a_point(inspect, shared):
    path = shared / "data/formats/gfs/gfs_2p5_2011100800_f072.grib2"
    values = json.loads(inspect(path, "--at", "35.2,127.3", "--json").stdout)
    assert len(values) == 13
    assert {"variable": "air_temperature", "time": "2011-10-11T00:00:00Z", "value": 16.25, "units": "degC"} in values


def test_a_file_without_our_variables_says_so(inspect, shared, tmp_path):
    path = shared / "data/formats/gfs/gfs_0p25_2020033018_f012_subregion.grib2"
    assert "none of the variables" in inspect(path).stdout
    assert "none of the variables" in inspect(write(tmp_path / "a.csv", "item,price\nnet,3")).stdout
    result = inspect(path, "--at", "35,127", "--json")
    assert json.loads(result.stdout) == []
    assert "none of the variables" in result.stderr


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("formats/hycom/GLBy0.08_fmrc_20220721_dateline.nc", "is the same in every cell"),
        ("korea/nifs_api/redtideList_20240720_20240810.json", "kind: places"),
        ("korea/bulletins_2001_2021.parquet", "units: {count: UNIT}"),
        ("korea/sightings/17_redtide.xls", "No record has a position"),
        ("korea/buoy_stations.csv", "station positions"),
    ],
)
def test_real_files(inspect, shared, file, expected):
    assert expected in inspect(shared / "data" / file).stdout


def test_a_table_shows_its_ranges_and_strays(inspect, tmp_path):
    report = json.loads(inspect(write(tmp_path / "b.csv", buoy(d05h06=999)), "--json").stdout)
    assert (report["facts"]["rows"], report["facts"]["period"]) == (124, "2019-08-01 00:00 to 2019-08-31 18:00")
    assert (report["ranges"][0]["low"], report["ranges"][0]["high"]) == (18.1, 999)
    assert "row 19" in report["set_aside"][0]
    assert "no latitude and longitude" in report["refused"][0]


def test_the_suggested_block_works(inspect, tmp_path):
    path = write(tmp_path / "data/b.csv", 'date,lat,lon,"Temp: a, b",수온(℃)\n2019-08-01,34,127,1,20')
    sources = YAML(typ="safe").load(inspect(path).stdout.split("For params.yaml:")[1])["sources"]
    ingest(small_workspace(tmp_path, sources), tmp_path / "in")
    assert (tmp_path / "in/NAME.parquet").exists()


def test_a_workspace_lends_its_settings(inspect, tmp_path):
    small_workspace(tmp_path)
    assert "Validation would accept it" in inspect("data/buoy/a.csv").stdout


@pytest.mark.parametrize(("at", "cause"), [("127,34", "not a position"), ("34", "not a position"), ("34,127", "GRIB")])
def test_a_misused_position(inspect, tmp_path, at, cause):
    with pytest.raises(HabcastError, match=cause):
        inspect(write(tmp_path / "b.csv", buoy()), "--at", at)


@pytest.mark.parametrize(
    ("columns", "row", "caution"),
    [
        ("Noctiluca (cells/L),Cochlodinium (cells/L)", "5,NaN", "'Cochlodinium (cells/L)' holds no count"),
        ("species", "Noctiluca", "No row names Cochlodinium"),
        ("remark", "calm", "every row is taken for a bloom"),
    ],
)
def test_a_table_that_says_nothing_of_the_target_is_not_approved(inspect, tmp_path, columns, row, caution):
    small_workspace(tmp_path)
    write(tmp_path / "data/reports/b.csv", f"date,lat,lon,{columns}\n2019-08-02,34.5,127.5,{row}")
    text = inspect("data/reports/b.csv").stdout
    assert caution in text
    assert "would accept" not in text


def test_a_typo_in_the_settings_is_named(inspect, tmp_path):
    small_workspace(tmp_path, {"other": {"kind": "stations", "files": "b.csv", "optional": True}})
    params = tmp_path / "params.yaml"
    params.write_text(params.read_text().replace("optional", "optinal"))
    with pytest.raises(HabcastError, match=r"optinal.*unknown setting"):
        inspect("data/buoy/a.csv")


def test_a_file_that_no_source_matches_says_so(inspect, tmp_path):
    small_workspace(tmp_path)
    text = inspect(write(tmp_path / "data/bouy/a.csv", "date,lat,lon,sst\n2019-08-02,34.5,127.5,20")).stdout
    assert "No source in params.yaml matches" in text
    assert "would accept" not in text


def test_toxin_results_are_shown(inspect, tmp_path):
    text = "date,qualifier,DSP (µg/kg),species\n2021-06-01,ND,,mussel\n2021-06-08,<,20,mussel\n2021-06-15,,310,mussel"
    report = json.loads(inspect(write(tmp_path / "t.csv", text), "--json").stdout)
    assert list(report["facts"]["DSP (µg/kg)"].values()) == ["non-detect", "under 20 μg/kg", "310 μg/kg"]
    assert (report["kind"], report["facts"]["shellfish"], report["block"]) == ("toxin results", {"mussel": 3}, {})


def test_samples_with_a_temperature_suggest_two_sources_that_work(inspect, tmp_path):
    rows = [f"2019,8,{day},34.5,127.5,2{day % 5},0" for day in (1, 8, 15, 22)]
    path = write(tmp_path / "data/b.csv", "\n".join(["year,month,day,lat,lon,sst,Cochlodinium (cells/L)", *rows]))
    report = json.loads(inspect(path, "--json").stdout)
    assert report["facts"]["interval"] == "7 days"
    ingest(small_workspace(tmp_path, report["block"]), tmp_path / "in")
    assert (tmp_path / "in/NAME_inputs.parquet").exists()
