"""Train the pooled model, which every domain starts from."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from habcast.files import read_json
from habcast.observations.truth import Seasons
from habcast.progress import progress
from habcast.recipes.forecast.folds import Fold
from habcast.recipes.forecast.pooled_search import PooledSearch, ensemble_path
from habcast.recipes.forecast.splits import Outer, outer_folds
from habcast.recipes.jobs import Jobs
from habcast.recipes.search import Search
from habcast.tracking.searches import SearchRecord
from habcast.workers import workers
from habcast.workspace import Workspace


def train_pooled(
    workspace: Workspace,
    write_rows: Callable[[Seasons, Path], None],
    kind: type[PooledSearch] = PooledSearch,
    fit_baselines: Callable[[Fold, Path], None] | None = None,
) -> dict[str, Any]:
    """`fit_baselines` is given each fold that holds seasons out, and the path of its ensemble."""
    params, folder, settings = workspace.params, workspace.pool, workspace.params.forecast
    seasons = Seasons(**read_json(workspace.region / "seasons.json"))
    outers = outer_folds(seasons.positioned, settings)
    tested = [outer for outer in outers if outer.held_out]
    # On an error the workers are stopped first, which ends the threads that wait for them.
    with (
        ThreadPoolExecutor(len(outers) + 1) as threads,
        workers(params.compute, preload=[f"{__package__}.fits"]) as executor,
    ):
        write_rows(seasons, folder / "rows")
        jobs = Jobs(executor, workspace.cache / "fits/pooled", sorted((folder / "rows").iterdir()))
        pooled = kind(jobs, folder / "rows", settings, params.seed)
        for outer in outers:
            pooled.start(outer)
        identity = jobs.key, settings.model_dump(exclude={"local"}), params.seed
        datasets = {workspace.label(folder / "rows"): jobs.data}
        # Made one after another, since the first creates Optuna's tables.
        searches = [Search(workspace, f"pooled, {outer.name}", "pooled", identity, datasets) for outer in outers]

        def choose(outer: Outer, search: Search) -> SearchRecord:
            pooled.run(search, outer, advance)
            pooled.write_ensembles(search, outer, folder)
            return search.record

        # Each search takes its trials in order, so it repeats exactly. Running them together fills the workers.
        with progress("Pooled search", len(outers) * settings.trials) as advance:
            records = threads.map(choose, outers, searches)
            groups = threads.submit(pooled.contributions, tuple(outer.held_out for outer in tested))
            if fit_baselines:
                for outer in tested:
                    fit_baselines(pooled.data.fold(outer.held_out), ensemble_path(folder, outer))
            return {"searches": list(records), "groups": groups.result()}
