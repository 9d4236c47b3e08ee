"""Put the searches and models into the MLflow store. Whatever is there already is left alone."""

from habcast.files import read_json
from habcast.tracking import register as registry
from habcast.tracking.runs import log_search
from habcast.tracking.store import open_store
from habcast.workspace import Workspace


def register(workspace: Workspace) -> None:
    scores = read_json(workspace.reports / "domains.json")
    with open_store(workspace) as client:
        for search in read_json(workspace.pool / "pool.json").get("searches", []):
            log_search(workspace, client, search, "pooled")
        for domain in scores:  # the whole coast is among them if the recipe makes its model
            folder = workspace.model(domain)
            run = log_search(workspace, client, read_json(folder / "search.json"), domain)
            print(registry.register(workspace, client, folder, run, scores[domain]))
