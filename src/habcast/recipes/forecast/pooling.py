"""Train the pooled model, which every domain starts from."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from habcast.files import read_json
from habcast.observations.checked import open_records
from habcast.observations.truth import Seasons
from habcast.recipes.forecast.baselines import Baselines
from habcast.recipes.forecast.folds import Fold
from habcast.recipes.forecast.pooled_search import PooledSearch, ensemble_path
from habcast.recipes.forecast.rows import write_rows
from habcast.recipes.forecast.splits import Outer, outer_folds
from habcast.recipes.jobs import Jobs, load_tensorflow
from habcast.recipes.search import Search, progress
from habcast.tracking.searches import SearchRecord
from habcast.workers import workers
from habcast.workspace import Workspace


def train_pooled(workspace: Workspace) -> dict[str, Any]:
    params, folder, settings = workspace.params, workspace.pool, workspace.params.forecast
    seasons = Seasons(**read_json(workspace.region / "seasons.json"))
    outers = outer_folds(seasons.positioned, settings)
    with workers(params.compute, prepare=load_tensorflow) as executor:
        write_rows(workspace, open_records(workspace.checked), seasons, folder / "rows")
        jobs = Jobs(executor, workspace.cache / "fits/pooled", sorted((folder / "rows").iterdir()))
        pooled = PooledSearch(jobs, folder / "rows", settings, params.seed)
        identity = jobs.key, settings.model_dump(exclude={"local"}), params.seed
        # Made one after another, since the first creates Optuna's tables.
        searches = [Search(f"pooled, {outer.name}", identity, workspace, **pooled.options()) for outer in outers]

        def choose(outer: Outer, search: Search) -> SearchRecord:
            pooled.run(search, outer, advance)
            pooled.write_ensembles(search, outer, folder)
            if outer.held_out:
                Baselines.fit(Fold(pooled.data, outer.held_out)).save(Baselines.beside(ensemble_path(folder, outer)))
            return search.record()

        # Each search takes its trials in order, so it repeats exactly. Running them together fills the workers.
        with (
            progress("Pooled search", len(outers) * settings.trials) as advance,
            ThreadPoolExecutor(len(outers)) as threads,
        ):
            records = list(threads.map(choose, outers, searches))
        return {"searches": records, "groups": pooled.contributions(tuple(outer.held_out for outer in outers[:-1]))}
