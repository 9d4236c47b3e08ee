import re
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from habcast import files, progress
from habcast.config.bulletin import Bulletin
from habcast.daily.bands import rate, rate_one
from habcast.observations.gather import gather_readings, judge_ahead
from habcast.tracking.in_service import local_champions
from habcast.workspace import Workspace
from tests.mornings import FILES, Written, forecast
from tests.sources.small import DAYS, buoy, small_workspace, write
from tests.support import edit_params

MADE_AT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?")


def test_a_replay_on_two_processes_writes_what_single_runs_do(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("habcast.bulletin.replay.FEWEST_DAYS", 1)
    edit_params(workspace, {"compute.processes": 2})
    alone = shutil.copytree(workspace, tmp_path / "alone")
    days = [f"2023-09-{day}" for day in range(21, 24)]
    printed = forecast(workspace, days[0], "--through", days[-1]).out
    assert re.findall(r"forecasts/(.*)/bulletin.html", printed) == days
    with chdir(alone):
        forecast(alone, days[1])
        single = forecast(alone, days[2])  # the first day of the second process
    replayed = Written(workspace / "forecasts" / days[2])
    assert single.sites.change_since_yesterday.notna().any()
    assert replayed.maps.equals(single.maps)
    for name in FILES - {"forecast.nc"}:
        assert MADE_AT.sub("", replayed.text(name)) == MADE_AT.sub("", single.text(name)), name


def test_readings_judged_ahead_are_refused_only_where_a_single_morning_refuses_them(tmp_path):
    workspace = small_workspace(tmp_path)
    write(workspace.data / "buoy/a.csv", buoy(d05h06=999, d20h00=999, d20h06=999, d20h12=999))
    judged, refused = judge_ahead(workspace, DAYS[0], DAYS[-1]), []
    for first, day in ((DAYS[0], DAYS[9]), (DAYS[15], DAYS[21])):
        (ahead, lost), (alone, lost_alone) = (gather_readings(workspace, first, day, day, way) for way in (judged, {}))
        pd.testing.assert_frame_equal(ahead.stations, alone.stations)
        assert lost == lost_alone
        refused.append(("buoy" in lost.unreadable, judged["buoy"].between(first, day) is None))
    assert refused == [(False, False), (True, True)]


@pytest.mark.parametrize("in_season", [True, False])
def test_one_chance_gets_the_band_that_it_gets_among_many(in_season):
    edges = [band.at_least for band in Bulletin().bands]
    chances = np.array([np.nan, 1, *edges, *np.nextafter(edges[1:], 0)])
    bands = [rate_one(edges, chance, in_season=in_season) for chance in chances]
    assert bands == rate(Bulletin(), chances, np.bool(in_season)).tolist()


def test_a_log_shows_the_progress_of_slow_work(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_PER_LINE", 0)
    assert list(progress.tracked("ab", "Days")) + list(progress.tracked("c", "One day")) == ["a", "b", "c"]
    assert capsys.readouterr() == ("", "Days: 1 of 2\nDays: 2 of 2\n")


def test_a_file_is_hashed_again_once_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "COARSEST_CLOCK_SECONDS", -1)
    path, kept = tmp_path / "a.csv", tmp_path / "hashes.json"
    for text in ("1", "22"):
        path.write_text(text)
        assert files.lasting_hashes([path], kept) == [files.file_hash(path)] == list(files.read_json(kept).values())


def test_mlflow_is_asked_for_a_champion_that_the_ledger_has_changed(workspace):
    ledger = files.read_json(workspace / "registry.json")
    ledger["models"]["habcast-demo-A"]["aliases"] = {}
    files.write_json(workspace / "registry.json", ledger)
    assert list(local_champions(Workspace.open(), ["A", "B"])) == ["B"]
