import errno
import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest

from habcast.files import file_hash
from habcast.serving.bundle import open_model
from habcast.tracking.versions import CHAMPION, registered
from habcast.workspace import Workspace
from tests.support import SMALL, edit_params, repro, run, serving, started


def champions_answer():
    for domain in "AB":
        with registered(Workspace.open(), domain) as versions, versions.folder(versions.aliases()[CHAMPION]) as folder:
            model, example = open_model(folder), json.loads((folder.parents[1] / "input_example.json").read_text())
        assert model.answer(example)["version"] == model.about.version != ""


def query(root, statement):
    with closing(sqlite3.connect(root / "mlflow.db")) as database:
        return database.execute(statement).fetchall()


def stored(root):
    return {
        path: file_hash(path)
        for part in ("data", "mlartifacts")
        for path in (root / part).rglob("*.*")
        if path.is_file()
    }


def running(stage, root):
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.cmdline()[2:4] == ["stage", stage] and process.cwd() == str(root):
                return True
    return False


def test_a_kill_at_any_stage_loses_nothing_and_repeats_no_fit(workspace, same_hindcasts):
    for folder in ("build", "reports", ".dvc/cache/runs", ".cache/fits", ".cache/optuna"):
        shutil.rmtree(workspace / folder)
    (workspace / "dvc.lock").unlink()
    before = stored(workspace)

    def fits(scope):
        return {path: path.stat().st_mtime_ns for path in workspace.glob(f".cache/fits/{scope}/*/*.npz")}

    moments = [
        lambda: any(workspace.glob("build/.partial-*/ingested")),
        lambda: any(workspace.glob("build/.partial-*/daily")),
        lambda: running("grid", workspace),
        lambda: running("region", workspace),
        lambda: len(fits("pooled")) >= 4,
        lambda: any(workspace.glob(".cache/ahead/build/models/*/.partial-*/*/bundle")),
        lambda: (workspace / "reports/report.html").exists(),
    ]
    finished = {}
    for moment in moments:
        with started(workspace, "dvc", "repro", ready=moment):
            pass
        champions_answer()
        finished = fits("pooled") | finished
    runs = query(workspace, "SELECT count(*) FROM runs")
    run(workspace, "dvc", "repro")
    assert len(finished) >= 4 and finished.items() <= fits("pooled").items()
    assert before.items() <= stored(workspace).items() and query(workspace, "SELECT count(*) FROM runs") == runs
    same_hindcasts(workspace)


def test_other_data_reuses_no_fit_and_a_kill_in_registration_leaves_the_champion(workspace):
    old = set(workspace.glob(".cache/fits/pooled/*/*.npz"))
    path = next((workspace / "data/sightings").iterdir())
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if not line.startswith(b"2021-09-2")))
    with started(workspace, "dvc", "repro", ready=lambda: len(query(workspace, "SELECT * FROM model_versions")) > 3):
        pass
    assert old and not old & set(workspace.glob(".cache/fits/pooled/*/*.npz"))
    champions_answer()
    run(workspace, "dvc", "repro")
    settled = query(workspace, "SELECT version FROM model_version_tags WHERE key = 'settled' ORDER BY 1")
    assert settled == [(1,)] * 3 + [(2,)] * 3
    champions_answer()


def test_two_runs_at_once(workspace):
    edit_params(workspace, {"domains.A.tune": False, "domains.B.south": 34.4513})
    with started(workspace, "dvc", "repro") as first, started(workspace, "dvc", "repro") as second:
        time.sleep(2)
        with started(workspace, "habcast", "stage", "search", "A") as third:
            for process in (first, second, third):
                process.wait(600)
    champions_answer()
    run(workspace, "dvc", "repro")
    assert query(workspace, "PRAGMA integrity_check") == [("ok",)]
    assert query(workspace, "SELECT max(version) FROM model_versions WHERE name = 'habcast-demo-B'") == [(2,)]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk(trained, small_disk, monkeypatch):
    root = shutil.copytree(trained, small_disk / "workspace")
    monkeypatch.chdir(root)
    edit_params(root, {"domains.B.south": 34.4513})
    before, ballast = stored(root), small_disk / "ballast"
    for room, target in ((50_000, "grid"), (300_000, "search"), (300_000, "evaluate"), (400_000, "register")):
        with pytest.raises(OSError) as full:
            ballast.write_bytes(bytes(300 * 2**20))
        assert full.value.errno == errno.ENOSPC
        with ballast.open("r+b") as stream:
            stream.truncate(ballast.stat().st_size - room)
        assert "Traceback" not in run(root, "dvc", "repro", fails=True)
        champions_answer()
        ballast.unlink()
        (root / ".dvc/tmp/rwlock").unlink(missing_ok=True)  # as the runbook says: DVC may have cut its lock file short
        run(root, "dvc", "repro", target)
    assert before.items() <= stored(root).items() and query(root, "PRAGMA integrity_check") == [("ok",)]
    assert "another box of cells" in run(root, "habcast", "models", "list")


def test_a_moved_workspace_still_serves(tmp_path):
    run(tmp_path, "habcast", "init", "first")
    edit_params(tmp_path / "first", SMALL | {"recipe": "paper"})
    run(tmp_path / "first", "dvc", "repro")
    root = (tmp_path / "first").rename(tmp_path / "옮긴 곳")
    body = json.loads(run(root, "habcast", "request", "--domain", "B"))
    with serving(root, "models:/habcast-demo-B@champion") as client:
        assert client.post("/invocations", json=body).json()["predictions"]["version"] == "1"
    assert repro(root) == []
