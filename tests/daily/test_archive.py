import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from habcast.daily.archive import add_issue
from habcast.errors import HabcastError
from habcast.workspace import Workspace
from tests.mornings import DAY, FILES, Written, forecast, habcast

# Dies without any clean-up, once the maps are written and before the page is.
KILLED = """
import pathlib, signal
from habcast.cli import main
write = pathlib.Path.write_bytes
pathlib.Path.write_bytes = lambda path, data: signal.raise_signal(9) if path.suffix == ".html" else write(path, data)
main()
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_neither_a_kill_in_mid_write_nor_a_rerun_destroys_an_issue(workspace):
    folder = forecast(workspace).folder
    (folder / "notes.txt").write_text("Called farm 3.")
    first = contents(folder)
    assert subprocess.run([sys.executable, "-c", KILLED, "forecast", "--date", DAY]).returncode == -signal.SIGKILL
    assert list(workspace.glob("forecasts/.partial-*/*/forecast.nc"))
    assert contents(folder) == first

    assert forecast(workspace).record["issue"] == 2
    assert set(contents(folder)) == FILES
    assert contents(workspace / "forecasts/earlier" / DAY / "1") == first
    assert not list(workspace.glob("forecasts/.partial-*"))


def issue(root):
    add_issue(Workspace(root, None), pd.Timestamp(DAY), lambda number: {"number": str(number).encode()})


def kept(root):
    return {path.parent.name: path.read_text() for path in root.glob("forecasts/**/number")}


def test_runs_at_once_each_keep_their_issue(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(issue, [tmp_path] * 12))
    assert kept(tmp_path) == {DAY: "12"} | {str(n): str(n) for n in range(1, 12)}


def test_a_stop_between_the_two_renames_loses_nothing(tmp_path, monkeypatch):
    issue(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", lambda *_: sys.exit())
        issue(tmp_path)
    assert kept(tmp_path) == {"1": "1"}
    issue(tmp_path)
    assert kept(tmp_path) == {"1": "1", DAY: "2"}


def test_an_issue_of_a_newer_format_stops_verify_but_not_the_next_forecast(workspace):
    yesterday = Written(workspace / "forecasts/2023-09-14")
    yesterday.folder.mkdir(parents=True)
    (yesterday.folder / "issue.json").write_text('{"format": 99}')
    written = forecast(workspace)
    assert written.code == 0 and "Upgrade habcast" in written.errors
    with pytest.raises(HabcastError, match="Upgrade habcast"):
        habcast("verify")
