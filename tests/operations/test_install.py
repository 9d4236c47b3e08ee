"""Clean environments outside the checkout."""

import json
import os
import sys

import pytest

from habcast.workspace import TEMPLATE
from tests.stations.made import PLACES, results_table
from tests.support import SMALL, edit_params, run, serving


def environment(folder, *requirements):
    run(folder, "uv", "venv", "--quiet", "--python", sys.executable, "env")
    run(folder, "uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", "env", *requirements)
    return folder / "env/bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_habcast_does_the_whole_job(tmp_path, monkeypatch, origin):
    if origin == "wheel":
        run(TEMPLATE, "uv", "build", "--quiet", "--out-dir", tmp_path)
    package = next(tmp_path.glob("*.whl")) if origin == "wheel" else f"habcast @ git+{TEMPLATE.as_uri()}"
    programs = environment(tmp_path, package, "--constraint", TEMPLATE / "requirements.txt")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.defpath}")
    simulated_stations(tmp_path)
    if origin == "wheel":
        demo(tmp_path)


def simulated_stations(folder):
    (folder / "results").mkdir()
    results_table(range(2017, 2023)).to_csv(folder / "results/simulated.csv", index=False)
    run(folder, "habcast", "init", "mine", "--data", "results", "--target", "DSP", "--level", 160)
    edit_params(root := folder / "mine", {"study.simulated": True, "forecast.trials": 2})
    run(root, "dvc", "repro")
    assert run(root, "habcast", "forecast", "--date", "2022-07-08").strip().endswith("bulletin.html")
    body = json.loads(run(root, "habcast", "request", "--domain", "coast", "--date", "2022-07-08"))
    with serving(root, "models:/habcast-mine-coast@champion") as client:
        places = client.post("/invocations", json=body).json()["predictions"]["places"]
    assert {place["site"] for place in places} == set(PLACES) and max(place["probability"] for place in places) > 0.5


def demo(folder):
    run(folder, "habcast", "init", root := folder / "workspace")
    edit_params(root, SMALL)
    run(root, "dvc", "repro")
    assert (root / run(root, "habcast", "forecast").splitlines()[-1].split()[-1]).name == "bulletin.html"
    body = json.loads(run(root, "habcast", "request", "--domain", "A"))
    with serving(root, "models:/habcast-demo-A@champion") as client:
        assert len(client.post("/invocations", json=body).json()["predictions"]["probability"]) == 7


def test_a_model_serves_from_its_own_requirements_alone(workspace, tmp_path):
    model = "models:/habcast-demo-coast@champion"
    body = json.loads(run(workspace, "habcast", "request", "--domain", "coast"))
    with serving(workspace, model) as client:
        expected = client.post("/invocations", json=body).json()
    programs = environment(tmp_path, "-r", next(workspace.glob("mlartifacts/models/*/artifacts/requirements.txt")))
    for absent in ("tensorflow", "habcast", "xarray"):
        assert "ModuleNotFoundError" in run(tmp_path, programs / "python", "-c", f"import {absent}", fails=True)
    with serving(workspace, model, str(programs / "mlflow")) as client:
        assert client.post("/invocations", json=body).json() == expected
