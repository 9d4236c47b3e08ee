"""Train by the study's recipe, and log the trials."""

from collections.abc import Iterable, Sequence

from habcast.files import write_json
from habcast.recipes import recipe_of
from habcast.recipes.jobs import load_tensorflow
from habcast.tracking.searches import SearchRecord
from habcast.workers import workers
from habcast.workspace import Workspace


def split(workspace: Workspace) -> None:
    write_json(workspace.build / "split.json", recipe_of(workspace).split())


def pool(workspace: Workspace) -> None:
    pooled = recipe_of(workspace).pool()
    write_json(workspace.pool / "pool.json", pooled)
    log_searches(workspace, (("pooled", record) for record in pooled.get("searches", ())))


def search(workspace: Workspace, domains: Sequence[str]) -> None:
    with workers(workspace.params.compute, prepare=load_tensorflow) as executor:
        log_searches(workspace, recipe_of(workspace).search(executor, domains))


def coast(workspace: Workspace) -> None:
    recipe_of(workspace).coast()


def log_searches(workspace: Workspace, searches: Iterable[tuple[str, SearchRecord]]) -> None:
    """Each is logged as soon as it is finished. MLflow is imported here, while the workers start."""
    from habcast.tracking.runs import log_search
    from habcast.tracking.store import open_store

    for domain, record in searches:
        with open_store(workspace) as client:
            log_search(workspace, client, record, domain)
