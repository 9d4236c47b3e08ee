"""Workspaces that earlier releases really built, opened by today's habcast."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from habcast.files import file_hash, read_json, write_json
from habcast.workspace import TEMPLATE
from tests.support import SMALL, TINY, aliases, edit_params, run, serving

FIRST, SECOND = "a6e9742", "632dc8e"
DAY = "2023-09-15"
MODEL = "models:/habcast-demo-A@champion"


def released(commit, folder):
    """Runs a command with a release's code, and today's libraries."""
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=TEMPLATE, capture_output=True)
    if archive.returncode:
        assert not os.environ.get("CI"), "CI needs the whole git history"
        pytest.skip(f"this checkout does not have commit {commit}")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return lambda root, *command: run(root, *command, env=os.environ | {"PYTHONPATH": str(folder / "src")})


def kept(root):
    folders = ("data", "expectations", "mlartifacts", "forecasts")
    files = (path for folder in folders for path in (root / folder).rglob("*") if path.is_file())
    return {
        path: file_hash(path) for path in files if "__pycache__" not in path.parts and "verification" not in path.parts
    }


def test_an_old_workspace_keeps_everything_and_goes_on(tmp_path):
    release = released(FIRST, tmp_path / "release")
    release(tmp_path, "habcast", "init", root := tmp_path / "old")
    edit_params(root, SMALL | {"bulletin.publisher": "Our institute"})
    suite = read_json(root / "expectations/sightings.json")
    suite["expectations"].append({"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "bloom"}})
    write_json(root / "expectations/sightings.json", suite)
    pipeline = (root / "dvc.yaml").read_text()
    (root / "dvc.yaml").write_text(pipeline.replace("stages:\n", "stages:\n  mine:\n    cmd: echo ours  # stays\n", 1))
    release(root, "habcast", "simulate")
    release(root, "dvc", "repro")
    edit_params(root, {"domains.B.south": 34.4513})
    release(root, "dvc", "repro")
    release(root, "habcast", "forecast", "--date", "2023-09-14", "--through", DAY)
    release(root, "habcast", "verify")
    assert "format: 1" in (root / "params.yaml").read_text("utf-8")
    versions, old_body = (
        release(root, "habcast", "models", "list"),
        release(root, "habcast", "request", "--domain", "A", "--date", DAY),
    )
    old_scores, old_maps = (
        read_json(root / "forecasts/verification/scores.json"),
        xr.load_dataset(root / f"forecasts/{DAY}/forecast.nc"),
    )
    before = kept(root)

    for command in (
        "forecast",
        "verify",
        "models list",
        "request --domain A",
        "fetch",
        "inspect data/sites.csv",
        "stage ingest",
    ):
        assert "habcast upgrade" in run(root, "habcast", *command.split(), fails=True), command
    assert "Upgraded" in run(root / "data", "habcast", "upgrade")
    assert "up to date" in run(root, "habcast", "upgrade")
    assert kept(root) == before and "challenger" in versions
    assert run(root, "habcast", "models", "list") == versions
    settings = (root / "params.yaml").read_text("utf-8")
    assert (
        "Our institute" in settings
        and "# south-west corners" in settings
        and "# stays" in (root / "dvc.yaml").read_text()
    )

    run(root, "habcast", "verify")
    scores = read_json(root / "forecasts/verification/scores.json")
    assert scores["issues"] == old_scores["issues"] and scores["scores"][0] == pytest.approx(old_scores["scores"][0])

    with serving(root, MODEL) as server:
        bodies = old_body, run(root, "habcast", "request", "--domain", "A", "--date", DAY)
        replies = [server.post("/invocations", json=json.loads(body)).json()["predictions"] for body in bodies]
    sea = ~np.array(replies[0]["land"])
    run(root, "habcast", "forecast", "--date", DAY)
    for maps in (old_maps, xr.load_dataset(root / f"forecasts/{DAY}/forecast.nc")):
        cells = maps.probability.sel(lat=replies[0]["lat"], lon=replies[0]["lon"]).values[:, sea]
        for reply in replies:
            np.testing.assert_allclose(np.array(reply["probability"])[:, sea], cells, atol=1e-5)
    notebook = (
        f"import habcast, mlflow; mlflow.set_tracking_uri(habcast.open_workspace('old').tracking_uri);"
        f"print(mlflow.pyfunc.load_model('{MODEL}').predict({{'issue_date': '{DAY}', 'sightings': []}})['status'])"
    )
    assert run(tmp_path, sys.executable, "-c", notebook).strip() in ("doubted", "unknown")

    trained = run(root, "dvc", "repro")
    assert "habcast-demo-A version 2 is" in trained and "habcast-demo-B version 3 is" in trained
    assert "habcast-demo-coast version 1 is champion" in trained
    run(root, "habcast", "models", "promote", "--domain", "A", "--version", 2)
    assert "version 1 is champion" in run(root, "habcast", "models", "rollback", "--domain", "A")


def test_the_second_releases_champions_are_judged_and_kept_with_the_users_stages(tmp_path):
    release = released(SECOND, tmp_path / "release")
    release(tmp_path, "habcast", "init", root := tmp_path / "old")
    edit_params(root, TINY | {"study.months": [9]})
    pipeline = (root / "dvc.yaml").read_text()
    (root / "dvc.yaml").write_text(pipeline.replace("deps: [data]", "deps: [data, MLproject]", 1))
    release(root, "dvc", "repro")
    versions, before = release(root, "habcast", "models", "list"), kept(root)

    assert "were kept: ingest." in run(root, "habcast", "upgrade")
    assert "[data, build/code/read, MLproject]" in (root / "dvc.yaml").read_text()
    assert kept(root) == before and run(root, "habcast", "models", "list") == versions
    assert "coast version 2 is champion. As good as the champion" in run(root, "dvc", "repro")
    run(root, "habcast", "models", "rollback", "--domain", "coast")
    (root / "mlflow.db").unlink()
    assert json.loads(run(root, "habcast", "request", "--domain", "coast"))["inputs"]["sightings"]
    assert aliases(root, "coast") == {"champion": 1}
