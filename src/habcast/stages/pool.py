"""The forecast recipe's pooled model, which every domain starts from."""

from concurrent.futures import ThreadPoolExecutor

from habcast.files import write_json
from habcast.grid.labels import inferred_seasons, labelled_seasons
from habcast.model.baselines import fit_baselines
from habcast.model.jobs import Jobs, load_tensorflow, save_arrays
from habcast.model.pool import Fold
from habcast.model.pooled_search import PooledSearch, ensemble_path
from habcast.model.samples import write_samples
from habcast.model.splits import Outer, outer_folds
from habcast.model.studies import Search, SearchRecord, progress
from habcast.quality.daily import open_daily
from habcast.registry.store import open_store
from habcast.registry.tracking import log_search
from habcast.workers import workers
from habcast.workspace import Workspace


def pool(workspace: Workspace) -> None:
    params, folder, settings = workspace.params, workspace.pool, workspace.params.forecast
    daily = open_daily(workspace.daily)
    labelled = labelled_seasons(params, daily.sightings)
    outers = outer_folds(labelled, settings)
    with workers(params.compute, prepare=load_tensorflow) as executor:
        inferred = inferred_seasons(params, daily.sightings)
        write_samples(params, workspace.coast, daily, labelled, inferred, folder / "samples")
        jobs = Jobs(executor, workspace.cache / "fits/pooled", sorted((folder / "samples").iterdir()))
        pooled = PooledSearch(jobs, folder / "samples", settings, params.seed)
        identity = jobs.key, settings.model_dump(exclude={"local"}), params.seed
        # Made one after another, since the first creates Optuna's tables.
        studies = [Search(f"pooled, {outer.name}", identity, workspace, **pooled.options()) for outer in outers]

        def choose(outer: Outer, search: Search) -> SearchRecord:
            pooled.run(search, outer, advance)
            pooled.write_ensembles(search, outer, folder)
            if outer.held_out:
                baselines = fit_baselines(Fold(pooled.pool, outer.held_out))
                save_arrays(ensemble_path(folder, outer).with_name("baselines.npz"), baselines)
            return search.record()

        # Each study takes its trials in order, so it repeats exactly. Running the studies together fills the workers.
        with (
            progress("Pooled search", len(outers) * settings.trials) as advance,
            ThreadPoolExecutor(len(outers)) as threads,
        ):
            searches = list(threads.map(choose, outers, studies))
        groups = pooled.contributions(tuple(outer.held_out for outer in outers[:-1]))
    write_json(folder / "pool.json", {"searches": searches, "groups": groups})
    with open_store(workspace) as client:
        for search in searches:
            log_search(workspace, client, search, "pooled")
