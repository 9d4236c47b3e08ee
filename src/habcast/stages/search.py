"""Search the domains' models by the study's recipe, and log the trials."""

from collections.abc import Sequence
from importlib import import_module

from habcast.model.jobs import load_tensorflow
from habcast.workers import workers
from habcast.workspace import Workspace


def search(workspace: Workspace, domains: Sequence[str], *, export: bool = True) -> None:
    """Without `export`, the paper recipe stops at the search itself, which is what the benchmark compares."""
    with workers(workspace.params.compute, prepare=load_tensorflow) as executor:
        # Imported once the workers have started, so that the two waits overlap.
        from habcast.registry.store import open_store
        from habcast.registry.tracking import log_search

        recipe = import_module(f"{__package__}.{workspace.params.recipe}")
        for domain, record, *_ in (recipe.search if export else recipe.searches)(workspace, executor, domains):
            with open_store(workspace) as client:
                log_search(workspace, client, record, domain)
