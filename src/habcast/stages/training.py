"""Train by the study's recipe."""

from collections.abc import Sequence

from habcast.files import write_json
from habcast.recipes import recipe_of
from habcast.recipes.jobs import load_tensorflow
from habcast.workers import workers
from habcast.workspace import Workspace


def split(workspace: Workspace) -> None:
    write_json(workspace.build / "split.json", recipe_of(workspace).split())


def pool(workspace: Workspace) -> None:
    write_json(workspace.pool / "pool.json", recipe_of(workspace).pool())


def search(workspace: Workspace, domains: Sequence[str]) -> None:
    with workers(workspace.params.compute, prepare=load_tensorflow) as executor:
        recipe_of(workspace).search(executor, domains)


def coast(workspace: Workspace) -> None:
    recipe_of(workspace).coast()
