"""Searches as MLflow runs: a parent for each, and a child for each trial. Also the report, and a model's scores."""

import json
import threading
import time

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from habcast.files import file_hash, fingerprint
from habcast.scoring.hindcasts import MODEL
from habcast.serving.model import About
from habcast.tracking.lineage import lineage
from habcast.tracking.searches import SearchRecord, TrialRecord
from habcast.tracking.store import experiment, store_errors
from habcast.workspace import Workspace

CURVE_POINTS = 30
PARENT = "all"  # its tag `trial`
DIGEST_LENGTH = 32
WRITING = threading.Lock()  # searches run in threads, and SQLite takes one writer at a time


def now() -> int:
    return int(time.time() * 1000)


def study_tags(workspace: Workspace) -> dict[str, str]:
    origin, study = lineage(workspace), workspace.params.study
    facts = {"study": study.name, "simulated": str(study.simulated).lower()}
    return origin | facts | {"mlflow.source.git.commit": origin["git_commit"]}


class SearchLog:
    """A search's runs, written as it goes. Whatever the store already holds of it is not logged again."""

    def __init__(self, workspace: Workspace, client: MlflowClient, search: SearchRecord) -> None:
        self.client, self.search, self.recipe = client, search, workspace.params.recipe
        self.experiment, self.tags = experiment(workspace, client), study_tags(workspace) | {"search": search["key"]}
        logged = client.search_runs([self.experiment], f"tags.search = '{search['key']}'")
        self.runs = {run.data.tags["trial"]: run.info for run in logged}
        self.is_whole = PARENT in self.runs and self.runs[PARENT].status == "FINISHED"
        self.parent = self.runs[PARENT].run_id if PARENT in self.runs else self._start()

    def _start(self) -> str:
        client, search = self.client, self.search
        for run in client.search_runs([self.experiment], f"tags.trial = '{PARENT}' and status = 'RUNNING'"):
            if run.info.run_name == search["name"]:  # it was killed, and its data or settings have since changed
                client.set_terminated(run.info.run_id, "KILLED")
        parent = client.create_run(self.experiment, tags=self.tags | {"trial": PARENT}, run_name=search["name"])
        used = [InputTag("mlflow.data.context", "training")]
        datasets = [
            Dataset(name, digest[:DIGEST_LENGTH], "local", json.dumps({"uri": name}))
            for name, digest in ({"data": self.tags["data_hash"]} | search["datasets"]).items()
        ]
        client.log_inputs(parent.info.run_id, [DatasetInput(dataset, used) for dataset in datasets])
        return parent.info.run_id

    def add(self, number: int, trial: TrialRecord) -> None:
        """Fits run ahead and share checkpoints, so a run lasts for as long as its fits trained, up to now."""
        client, earlier, end = self.client, self.runs.get(str(number)), now()
        if self.is_whole or (earlier and earlier.status != "RUNNING"):
            return
        settings = {"domain": self.search["domain"], "recipe": self.recipe, **trial["params"]}
        metrics = [Metric(key, value, end, 0) for key, value in trial["scores"].items()]
        for key, curve in trial["curves"].items():
            epochs = range(len(curve), 0, -max(-(-len(curve) // CURVE_POINTS), 1))
            metrics += [Metric(key, curve[epoch - 1], end, epoch) for epoch in reversed(epochs)]
        tags = self.tags | {"trial": str(number), "mlflow.parentRunId": self.parent}
        tags |= {"role": "pruned"} if trial["pruned"] else {}
        with WRITING, store_errors():
            if earlier:
                client.delete_run(earlier.run_id)
            run = client.create_run(self.experiment, end - int(1000 * trial["seconds"]), tags, self._name(trial)).info
            client.log_batch(run.run_id, metrics, [Param(key, str(value)) for key, value in settings.items()])
            client.set_terminated(run.run_id, "KILLED" if trial["pruned"] else "FINISHED", end)
        self.runs[str(number)] = run

    def finish(self) -> None:
        """Mark the winner and the other members, and give the parent the winner's scores and the reason."""
        if self.is_whole:
            return
        client, search, (winner, *_) = self.client, self.search, self.search["chosen"]
        with WRITING, store_errors():
            for number in dict.fromkeys(search["chosen"]):
                role, run = "winner" if number == winner else "member", self.runs[str(number)].run_id
                client.set_tag(run, "role", role)
                client.update_run(run, name=f"{role.upper()} {self._name(search['trials'][number])}")
            tags = {"winner": search["trials"][winner]["name"]}
            note = [search["why"], "Its model's networks:", "\n".join(f"- {line}" for line in search["networks"])]
            note.append(f"[The winning trial]({self._link(self.runs[str(winner)].run_id)})")
            wanted = f"tags.search = '{search['follows']}' and tags.trial = '{PARENT}'"
            for pooled in client.search_runs([self.experiment], wanted, max_results=1) if search["follows"] else ():
                tags["pooled_search"] = pooled.info.run_id
                note.append(f"[The pooled search that it starts from]({self._link(pooled.info.run_id)})")
            tags["mlflow.note.content"] = "\n\n".join(note)
            client.log_batch(
                self.parent,
                [Metric(key, value, now(), 0) for key, value in search["trials"][winner]["scores"].items()],
                [Param(f"best_{key}", str(value)) for key, value in search["best"].items()],
                [RunTag(key, value) for key, value in tags.items()],
            )
            client.set_terminated(self.parent)

    def _name(self, trial: TrialRecord) -> str:
        return f"{self.search['domain']}: {trial['name']}"

    def _link(self, run: str) -> str:
        return f"#/experiments/{self.experiment}/runs/{run}"


def log_search(workspace: Workspace, client: MlflowClient, search: SearchRecord) -> str:
    """Fill in a finished search that the store lacks. Returns the parent run's id."""
    log = SearchLog(workspace, client, search)
    for number, trial in enumerate(search["trials"]):
        log.add(number, trial)
    log.finish()
    return log.parent


def log_report(workspace: Workspace, client: MlflowClient) -> None:
    """A run with the report and its figures, once for each set of results."""
    reports, where = workspace.reports, experiment(workspace, client)
    figures = sorted((reports / "figures").glob("*.png"))
    key = fingerprint([file_hash(path) for path in (reports / "domains.json", *figures)])
    if client.search_runs([where], f"tags.report = '{key}' and status = 'FINISHED'"):
        return
    run = client.create_run(where, tags=study_tags(workspace) | {"report": key}, run_name="report").info.run_id
    for path in (reports / "report.html", reports / "metrics.json", *figures):
        client.log_artifact(run, path, "figures" if path in figures else None)
    client.set_terminated(run)


def log_scores(client: MlflowClient, run: str, model_id: str, about: About) -> None:
    """Its held-out scores as metrics of a logged model, named like `held_out_average_precision_1d`."""
    metrics, data = [], about.lineage["data_hash"][:DIGEST_LENGTH]
    for row in (dict(row) for row in about.scores["table"] if row["forecast"] == MODEL):
        lead, window = row.pop("lead_days", None), row.pop("days", None)
        suffix = f"_{lead}d" if lead else f"_within_{window}d" if window else ""
        scores = {name: value for name, value in row.items() if isinstance(value, float)}
        metrics += [Metric(f"held_out_{n}{suffix}", v, now(), 0, model_id, "data", data) for n, v in scores.items()]
    client.log_batch(run, metrics)


def link_version(client: MlflowClient, model_id: str, name: str, number: str) -> None:
    """The tag by which `mlflow.register_model` tells a logged model's page of its version."""
    client.set_logged_model_tags(model_id, {"mlflow.modelVersions": json.dumps([{"name": name, "version": number}])})
