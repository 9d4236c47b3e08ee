"""The pipeline as DVC's and MLflow's users meet it."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from itertools import product

import pandas as pd
import xarray as xr
from mlflow import MlflowClient

from habcast.files import file_hash, read_json
from tests.support import aliases, edit_params, repro, run


def store(root):
    return MlflowClient(f"sqlite:///{root}/mlflow.db", f"sqlite:///{root}/mlflow.db")


def test_a_finished_pipeline(workspace):
    assert repro(workspace) == []
    assert run(workspace, "git", "status", "--porcelain") == "?? dvc.lock\n?? registry.json\n"
    assert "imulated" in (workspace / "reports/report.html").read_text("utf-8")
    assert read_json(workspace / "reports/metrics.json")["simulated"] is True
    assert aliases(workspace, "coast") == {"champion": 1}
    assert pd.read_parquet(workspace / "reports/text_only/place_hindcasts.parquet").empty  # the demo has no text
    assert (workspace / "reports/validation/data_docs/index.html").exists()
    cube = xr.load_dataset(workspace / "build/cubes/A.nc")
    assert (
        cube.sea_water_temperature.units == "degC" and "SIMULATED" in cube.source and cube.bloom.shape[1:] == (12, 13)
    )
    with closing(sqlite3.connect(workspace / "mlflow.db")) as database:
        paths = "SELECT storage_location FROM model_versions UNION SELECT artifact_uri FROM runs"
        assert all(path.startswith("mlartifacts/") for (path,) in database.execute(paths))


def test_mlflow_shows_what_won_and_why(workspace):
    client = store(workspace)
    runs = client.search_runs([client.get_experiment_by_name("habcast-demo").experiment_id])
    named = {found.info.run_name: found for found in runs}
    pooled = [found for found in runs if found.data.params.get("domain") == "pooled"]
    assert len(pooled) == 4 and {found.data.tags["role"] for found in pooled} == {"winner", "member"}
    for trial in pooled:
        assert trial.data.tags["git_commit"] == run(workspace, "git", "rev-parse", "HEAD").strip()
        assert trial.data.tags["data_hash"] in (workspace / "data.dvc").read_text()
        assert trial.info.run_name.split(": ")[1] in ("first setting", "with hotspots")
        assert [point.step for point in client.get_metric_history(trial.info.run_id, "val_loss")] == [1, 2, 3, 4, 5, 6]
        assert "val_loss_in_2021" in trial.data.metrics

    parent = client.get_run(named["domain B, all seasons"].info.run_id)
    trials = [found for found in runs if found.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    grid = {(int(found.data.params["layers"]), int(found.data.params["epochs"])): found.info for found in trials}
    assert set(grid) == {(0, 0), *product((1, 2, 3), (2, 4, 8))}
    assert grid[2, 8].end_time - grid[2, 8].start_time > grid[2, 2].end_time - grid[2, 2].start_time > 0
    (winner,) = (found for found in trials if found.data.tags.get("role") == "winner")
    assert winner.data.metrics["deciding_loss"] == min(found.data.metrics["deciding_loss"] for found in trials)
    assert parent.data.tags["winner"] in winner.info.run_name
    assert f"{winner.data.metrics['deciding_loss']:.6f}" in parent.data.tags["mlflow.note.content"]
    assert parent.data.tags["pooled_search"] == named["pooled, all seasons"].info.run_id
    assert {used.dataset.name for used in parent.inputs.dataset_inputs} == {
        "data",
        "build/pool/rows",
        "build/cubes/B.nc",
    }
    assert "figures/reliability.png" in [
        file.path for file in client.list_artifacts(named["report"].info.run_id, "figures")
    ]

    version = client.get_model_version("habcast-demo-B", "1")
    logged = client.get_logged_model(version.source.removeprefix("models:/"))
    score = read_json(workspace / "reports/domains.json")["B"]["table"][0]["average_precision"]
    assert {metric.key: metric.value for metric in logged.metrics}["held_out_average_precision_1d"] == score
    assert json.loads(logged.tags["mlflow.modelVersions"]) == [{"name": "habcast-demo-B", "version": "1"}]
    assert version.description.count(" filters") == 2 and "Inputs that it reads: none" in version.description
    kept = workspace / logged.artifact_location / "lineage"
    assert (
        file_hash(kept / "params.yaml") == file_hash(workspace / "params.yaml") and version.tags["git_dirty"] == "false"
    )
    assert file_hash(workspace / "build/cubes/B.nc") in (kept / "dvc.lock").read_text()


def test_one_domains_settings_rerun_only_that_domain_and_its_old_cells_block_nothing(workspace):
    edit_params(workspace, {"domains.B.south": 34.4513, "domains.B.tune": False})
    assert repro(workspace) == ["grid@B", "split", "search@B", "evaluate", "register"]
    assert (aliases(workspace, "A"), aliases(workspace, "B")) == ({"champion": 1}, {"champion": 2})
    assert re.search(r"2 +champion +forecast .* another box of cells", run(workspace, "habcast", "models", "list"))
    assert read_json(workspace / "registry.json")["models"]["habcast-demo-B"]["versions"]["2"]["git_dirty"] == "true"

    run(workspace, "habcast", "models", "rollback", "--domain", "B")
    repro(workspace)
    assert aliases(workspace, "B") == {"champion": 1}
    assert "no earlier champion" in run(workspace, "habcast", "models", "rollback", "--domain", "B", fails=True)
    assert "are: 1, 2" in run(workspace, "habcast", "models", "promote", "--domain", "B", "--version", 9, fails=True)


def test_a_lost_store_is_noticed_and_refilled_also_by_mlflow_run(workspace):
    shutil.rmtree(workspace / "mlartifacts")
    assert "are gone" in run(workspace, "habcast", "request", "--domain", "B", fails=True)
    assert repro(workspace) == ["register"] and aliases(workspace, "B") == {"champion": 1}
    assert len(list(workspace.glob("mlartifacts/models/*/artifacts/data/bundle/model.onnx"))) == 3

    (workspace / "mlflow.db").unlink()
    run(workspace, "mlflow", "run", ".", "--env-manager", "local")
    assert aliases(workspace, "A") == {"champion": 1} and len(store(workspace).search_runs(["1"])) > 26


def test_bad_data_stops_the_pipeline_before_training(workspace):
    ocean = next((workspace / "data/hycom").rglob("*2022*.nc*"))
    data = xr.load_dataset(ocean, drop_variables="tau")
    data["water_temp"] = (data.water_temp + 273.15).assign_attrs(data.water_temp.attrs)
    data.to_netcdf(ocean)
    shutil.rmtree(workspace / "build/pool")
    error = run(workspace, "dvc", "repro", fails=True)
    assert ocean.name in error and "2022-0" in error and re.search("sea.*temperature", error)
    assert not (workspace / "build/pool").exists()
