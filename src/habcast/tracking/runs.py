"""Searches as MLflow runs: a parent per study and a child per trial."""

import subprocess
import time

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from ruamel.yaml import YAML

from habcast.tracking.searches import SearchRecord
from habcast.tracking.store import experiment
from habcast.workspace import Workspace

CURVE_POINTS = 30


def lineage(workspace: Workspace) -> dict[str, str]:
    """The commit, and the DVC hash of data/."""
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=workspace.root, capture_output=True, text=True)
    tracked = workspace.root / "data.dvc"
    data = YAML(typ="safe").load(tracked)["outs"][0].get("md5") if tracked.exists() else None
    return {"git_commit": head.stdout.strip() if head.returncode == 0 else "none", "data_hash": data or "none"}


def log_search(workspace: Workspace, client: MlflowClient, search: SearchRecord, domain: str) -> str:
    """The parent run's id. Whatever the store already holds of this search is not logged again."""
    params, number = workspace.params, experiment(workspace, client)
    logged = client.search_runs([number], f"tags.search = '{search['key']}'")
    runs = {run.data.tags["trial"]: run.info for run in logged}
    if "all" in runs and runs["all"].status == "FINISHED":
        return runs["all"].run_id
    origin = lineage(workspace)
    tags = {
        **origin,
        "mlflow.source.git.commit": origin["git_commit"],
        "search": search["key"],
        "study": params.study.name,
        "simulated": str(params.study.simulated).lower(),
    }

    def start(name: str, **more: str) -> str:
        return client.create_run(number, tags=tags | more, run_name=name).info.run_id

    parent = runs["all"].run_id if "all" in runs else start(search["name"], trial="all")
    for index, trial in enumerate(search["trials"]):
        if earlier := runs.get(str(index)):
            if earlier.status != "RUNNING":
                continue
            client.delete_run(earlier.run_id)
        settings = {"domain": domain, "recipe": params.recipe, **trial["params"]}
        name = f"{domain} #{index}: {settings['layers']} layers, {settings['epochs']} epochs"
        run, now = start(name, trial=str(index), **{"mlflow.parentRunId": parent}), int(time.time() * 1000)
        metrics = [Metric(key, value, now, 0) for key, value in trial["scores"].items()]
        for key, curve in trial["curves"].items():
            epochs = range(len(curve), 0, -max(-(-len(curve) // CURVE_POINTS), 1))
            metrics += [Metric(key, curve[epoch - 1], now, epoch) for epoch in reversed(epochs)]
        client.log_batch(run, metrics, [Param(key, str(value)) for key, value in settings.items()])
        client.set_terminated(run, "KILLED" if trial["pruned"] else "FINISHED")
    client.log_batch(parent, params=[Param(f"best_{key}", str(value)) for key, value in search["best"].items()])
    client.set_terminated(parent)
    return parent
