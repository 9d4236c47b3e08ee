import runpy
import shutil

import pandas as pd
import pytest

from habcast.errors import HabcastError
from habcast.evidence.records import CONCLUSIVE
from habcast.files import read_json
from habcast.sources import ingest as module
from habcast.sources.ingest import RECEIPTS, ingest, ingest_source
from habcast.sources.listing import list_source
from habcast.workspace import PACKAGE, Workspace
from tests.sources.small import buoy, small_workspace, write


def cached(workspace):
    return {path: path.stat().st_mtime_ns for path in workspace.cache.rglob("*.parquet")}


@pytest.mark.parametrize(("study", "source"), [("korea", "nifs"), ("florida", "fwc")])
def test_cell_days_equal_the_independent_scorer(shared, tmp_path, study, source):
    shutil.copy(PACKAGE / f"studies/{study}.yaml", tmp_path / "params.yaml")
    (tmp_path / "data").symlink_to(shared / "data" / study)
    workspace = Workspace.open(tmp_path)
    ingest_source(workspace, source, list_source(workspace, source), tmp_path)
    referee = runpy.run_path(str(shared / "skill/referee.py"))

    def cell_days(records):
        located = referee["STUDIES"][study].locate(records.dropna(subset="lat"))
        bloom = located.groupby(["t", "i", "j"]).bloom.max().astype(bool)
        return bloom[bloom] if study == "korea" else bloom

    records = pd.read_parquet(tmp_path / f"{source}.parquet")
    ours = cell_days(records.assign(bloom=workspace.params.rules.is_bloom(records))[records.finding.isin(CONCLUSIVE)])
    pd.testing.assert_series_equal(ours, cell_days(referee[f"{study}_records"]()))
    assert ours.sum() > 1000


def test_only_new_and_changed_files_are_read(tmp_path):
    workspace = small_workspace(tmp_path)
    ingest(workspace, tmp_path / "in")
    before = cached(workspace)
    for day in ("2019-09-01", "2019-09-02"):
        write(workspace.data / "buoy/b.csv", buoy([pd.Timestamp(day)]))
        ingest(workspace, tmp_path / "in")
        assert before.items() < cached(workspace).items()
        assert len(cached(workspace)) == len(before) + 1
        assert pd.read_parquet(tmp_path / "in/buoy.parquet").time.max() == pd.Timestamp(f"{day} 18:00")


def test_changed_settings_are_heeded(tmp_path):
    for lat in (34.1, 34.2):
        source = {"kind": "stations", "files": ["buoy/*", "**/a.txt"], "positions": [lat, 127.5]}
        ingest(small_workspace(tmp_path, {"buoy": source}), tmp_path / "in")
        assert set(pd.read_parquet(tmp_path / "in/buoy.parquet").lat) == {lat}


def test_a_source_needs_files_unless_optional(tmp_path):
    source = {"kind": "fields", "files": "gfs/**/*"}
    write(tmp_path / "data/gfs/.partial-1/cut", "hidden")
    with pytest.raises(HabcastError, match=r"No file in data/ matches gfs/\*\*/\*"):
        ingest(small_workspace(tmp_path, {"gfs": source}), tmp_path / "in")
    ingest(small_workspace(tmp_path, {"gfs": source | {"optional": True}}), tmp_path / "in")
    assert list(read_json(tmp_path / "in" / RECEIPTS)) == ["reports", "buoy"]


def test_a_pattern_cannot_leave_the_data_folder(tmp_path):
    with pytest.raises(HabcastError, match="inside data/"):
        small_workspace(tmp_path, {"reports": {"kind": "sightings", "files": "../*"}})


def test_a_failure_keeps_the_earlier_result(tmp_path):
    workspace = small_workspace(tmp_path)
    ingest(workspace, tmp_path / "in")
    write(workspace.data / "buoy/b.csv", "time,sst\nsoon,20")
    with pytest.raises(HabcastError, match=r"data/buoy/b\.csv, row 2"):
        ingest(workspace, tmp_path / "in")
    assert len(pd.read_parquet(tmp_path / "in/buoy.parquet")) == 124


def test_workers_give_the_same_result(tmp_path, monkeypatch):
    ingest(small_workspace(tmp_path / "a"), tmp_path / "a/in")
    monkeypatch.setattr(module, "PARALLEL_BYTES", 0)
    ingest(small_workspace(tmp_path / "b", compute={"processes": 2}), tmp_path / "b/in")
    pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / run / "in/buoy.parquet") for run in "ab"))
