"""Put the searches, the report and the models into the MLflow store. Whatever is there already is left alone."""

from typing import cast

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.progress import tracked
from habcast.recipes import recipe_of
from habcast.tracking.experiments import dvc_experiment
from habcast.tracking.ledger import VERSIONS, write_ledger
from habcast.tracking.register import Candidate
from habcast.tracking.runs import log_report, log_search
from habcast.tracking.store import open_store
from habcast.tracking.versions import Registered
from habcast.workspace import Workspace
from habcast_mlflow import ARTIFACTS, DATABASE, LEDGER


def register(workspace: Workspace) -> None:
    with open_store(workspace) as client:
        for search in read_json(workspace.pool / "pool.json").get("searches", []):
            log_search(workspace, client, search)
        for domain in tracked(read_json(workspace.reports / "domains.json"), "Models judged"):
            candidate = _candidate(workspace, client, domain)
            print(candidate.try_out() if dvc_experiment() else candidate.register())
        log_report(workspace, client)
    # DVC expects these, also of an experiment and where the store is on a server.
    for folder in (ARTIFACTS, VERSIONS):
        (workspace.root / folder).mkdir(exist_ok=True)
    (workspace.root / DATABASE).open("a").close()
    if not (workspace.root / LEDGER).exists():
        write_ledger(workspace.root, {})


def register_experiment(workspace: Workspace, domain: str) -> str:
    """Make a version of one model of the experiment in the workspace. Returns its number."""
    with open_store(workspace) as client:
        (candidate := _candidate(workspace, client, domain)).register()
        return str(cast(ModelVersion, candidate.version()).version)


def _candidate(workspace: Workspace, client: MlflowClient, domain: str) -> Candidate:
    if domain not in (scores := read_json(workspace.reports / "domains.json")):
        raise HabcastError(f"The last run made no model for {domain}. Choose from {', '.join(scores)}.")
    model = Registered(client, workspace, domain, to_change=True)
    return Candidate(model, workspace.model(domain), scores[domain], recipe_of(workspace).gate_cases)
