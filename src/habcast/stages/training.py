"""Train by the study's recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from habcast.files import write_json
from habcast.recipes import recipe_of
from habcast.stages import ahead
from habcast.targets import COAST
from habcast.workers import workers
from habcast.workspace import Workspace


def split(workspace: Workspace) -> None:
    write_json(workspace.build / "split.json", recipe_of(workspace).split())


def pool(workspace: Workspace) -> None:
    write_json(workspace.pool / "pool.json", recipe_of(workspace).pool())


def train(workspace: Workspace, domains: Sequence[str]) -> None:
    """Make the models of some domains, which may include the whole coast."""
    recipe = recipe_of(workspace)
    outputs = {name: ahead.model(workspace.root, name) for name in (*workspace.params.domains, COAST)}
    # `coast` does not wait for the domains' cubes, so it leaves the domains alone.
    others = () if COAST in domains else outputs.values()

    def make(targets: Mapping[str, Path]) -> None:
        with workers(workspace.params.compute, preload=recipe.worker_modules) as executor:
            recipe.train(executor, targets)

    ahead.make_together(workspace, [outputs[domain] for domain in domains], others, make)
