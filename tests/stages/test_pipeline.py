"""The pipeline as DVC's and MLflow's users meet it."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from mlflow import MlflowClient

from habcast.files import file_hash, read_json
from tests.support import edit_params, run


def repro(root, *options):
    return re.findall(r"Running stage '(.*)'", run(root, "dvc", "repro", *options))


def store(root):
    return MlflowClient(f"sqlite:///{root}/mlflow.db", f"sqlite:///{root}/mlflow.db")


def aliases(root, domain):
    with closing(sqlite3.connect(root / "mlflow.db")) as database:
        query = "SELECT alias, version FROM registered_model_aliases WHERE name = ?"
        return dict(database.execute(query, [f"habcast-demo-{domain}"]))


def test_a_finished_pipeline(workspace):
    assert repro(workspace) == []
    assert run(workspace, "git", "status", "--porcelain") == "?? dvc.lock\n"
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


def test_every_trial_is_a_child_run_with_curves_scores_and_lineage(workspace):
    client = store(workspace)
    trials = client.search_runs(
        [client.get_experiment_by_name("habcast-demo").experiment_id], "params.domain = 'pooled'"
    )
    assert len(trials) == 4
    for trial in trials:
        assert trial.data.tags["git_commit"] == run(workspace, "git", "rev-parse", "HEAD").strip()
        assert trial.data.tags["data_hash"] in (workspace / "data.dvc").read_text()
        assert client.get_run(trial.data.tags["mlflow.parentRunId"]).info.run_name.startswith("pooled")
        assert trial.data.params["layers"] == "1" and trial.data.metrics["val_log_loss"] > 0
        assert [point.step for point in client.get_metric_history(trial.info.run_id, "val_loss")] == [1, 2, 3, 4, 5, 6]


def test_one_domains_settings_rerun_only_that_domain_and_pass_the_gate(workspace):
    edit_params(workspace, {"domains.B.south": 34.4513})
    assert repro(workspace) == ["grid@B", "split", "search@B", "evaluate", "register"]
    assert (aliases(workspace, "A"), aliases(workspace, "B")) == ({"champion": 1}, {"champion": 1, "challenger": 2})
    assert re.search(r"2 +challenger +forecast +It does not cover", run(workspace, "habcast", "models", "list"))

    run(workspace, "habcast", "models", "promote", "--domain", "B")
    assert aliases(workspace, "B") == {"champion": 2}
    run(workspace, "habcast", "models", "rollback", "--domain", "B")
    repro(workspace)
    assert aliases(workspace, "B") == {"champion": 1}
    assert "no earlier champion" in run(workspace, "habcast", "models", "rollback", "--domain", "B", fails=True)
    assert "are: 1, 2" in run(workspace, "habcast", "models", "promote", "--domain", "B", "--version", 9, fails=True)


def test_a_lost_store_is_noticed_and_refilled_also_by_mlflow_run(workspace):
    (workspace / "mlflow.db").unlink()
    assert "register" in json.loads(run(workspace, "dvc", "status", "--json"))
    assert repro(workspace) == ["register"]
    assert aliases(workspace, "A") == {"champion": 1} and len(store(workspace).search_runs(["1"])) > 8
    (workspace / "mlflow.db").unlink()
    run(workspace, "mlflow", "run", ".", "--env-manager", "local")
    assert aliases(workspace, "B") == {"champion": 1}

    shutil.rmtree(workspace / "mlartifacts")
    assert "are gone" in run(workspace, "habcast", "request", "--domain", "B", fails=True)
    assert repro(workspace) == ["register"] and aliases(workspace, "B") == {"champion": 2}


def test_push_and_pull_restore_raw_and_gridded_data(workspace, tmp_path):
    run(workspace, "dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")
    run(workspace, "dvc", "push")
    run(workspace, "git", "add", "--all")
    run(workspace, "git", "commit", "--message", "Train")
    run(tmp_path, "git", "clone", workspace, "clone")
    run(tmp_path / "clone", "dvc", "pull")
    files = [
        path.relative_to(workspace) for part in ("data", "build/cubes") for path in (workspace / part).rglob("*.*")
    ]
    assert len(files) > 5 and all(file_hash(workspace / name) == file_hash(tmp_path / "clone" / name) for name in files)


def test_later_observations_of_a_held_out_season_leave_a_hindcast_unchanged(workspace, trained):
    cut, path = "2023-09-15", next((workspace / "data/sightings").iterdir())
    table = pd.read_csv(path, dtype=str)
    later = table.iloc[:, 0] > cut
    table.loc[later, table.columns[[2, 3, 6]]] = "Cochlodinium polykrikoides", "1~9000", "[127.15,34.4],[127.7,34.5]"
    table.to_csv(path, index=False)
    for ocean in (workspace / "data/hycom").rglob("*2023*.nc*"):
        data = xr.load_dataset(ocean, drop_variables="tau")
        data["water_temp"].values[data.time.values > np.datetime64(f"{cut}T21:00")] -= 2
        data.to_netcdf(ocean)
    assert {"region", "pool"} <= set(repro(workspace, "evaluate"))

    before, after = (pd.read_parquet(root / "reports/hindcasts.parquet") for root in (trained, workspace))
    both = before.merge(after, "outer", ["domain", "valid_date", "lead_days", "lat", "lon"])
    issued = both.valid_date - pd.to_timedelta(both.lead_days, "D") <= cut
    changed = (both.probability_x != both.probability_y) | (both.warning_x != both.warning_y)
    assert issued.any() and not changed[issued].any() and changed[~issued].mean() > 0.4
    before, after = (pd.read_parquet(root / "reports/place_hindcasts.parquet") for root in (trained, workspace))
    both = before.merge(after, "outer", ["site", "issue_date", "last_lead", "level"])
    issued, changed = both.issue_date <= cut, both.probability_x != both.probability_y
    assert set(both.place_x[issued]) == {"site", "area"} and not changed[issued].any() and changed[~issued].mean() > 0.4
    cubes = [xr.load_dataset(root / "build/cubes/A.nc").sea_water_temperature for root in (trained, workspace)]
    assert float((cubes[0] - cubes[1]).sel(time="2023-09-20").mean()) == pytest.approx(2, abs=0.01)


def test_bad_data_stops_the_pipeline_before_training(workspace):
    ocean = next((workspace / "data/hycom").rglob("*2022*.nc*"))
    data = xr.load_dataset(ocean, drop_variables="tau")
    data["water_temp"] = (data.water_temp + 273.15).assign_attrs(data.water_temp.attrs)
    data.to_netcdf(ocean)
    shutil.rmtree(workspace / "build/pool")
    error = run(workspace, "dvc", "repro", fails=True)
    assert ocean.name in error and "2022-0" in error and re.search("sea.*temperature", error)
    assert not (workspace / "build/pool").exists()
