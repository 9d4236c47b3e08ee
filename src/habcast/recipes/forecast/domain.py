"""Train the domains: search each one's own network, then have its model tested and exported."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, wait
from contextlib import contextmanager
from pathlib import Path

from habcast.files import file_hash, read_json
from habcast.progress import progress
from habcast.recipes.forecast.folds import TrainingData
from habcast.recipes.forecast.local_search import LocalSearch, Refit
from habcast.recipes.forecast.splits import Outer, outer_folds
from habcast.recipes.jobs import Jobs, call
from habcast.recipes.search import Search
from habcast.tracking.searches import SearchRecord
from habcast.workspace import Workspace


@contextmanager
def training_domains(workspace: Workspace, executor: Executor, targets: Mapping[str, Path]) -> Iterator[None]:
    """Search each domain. The workers then test and export the models, while the caller's own work goes on."""
    params, pooled_search = workspace.params, read_json(workspace.pool / "pool.json")["searches"][-1]
    outers = outer_folds(TrainingData(workspace.pool / "rows").positioned, params.forecast)

    def queue(domain: str) -> list[LocalSearch]:
        cache = workspace.cache / "fits/domains" / domain
        jobs = Jobs(executor, cache, [workspace.cube(domain)], pooled_search["key"])
        return [LocalSearch(jobs, workspace.pool, params, domain, outer) for outer in reversed(outers)]

    queued = {domain: queue(domain) for domain in targets}
    chosen, exports = {domain: _choose(workspace, searches) for domain, searches in queued.items()}, []
    for domain, (record, own) in chosen.items():
        arguments = {"workspace": workspace, "record": record, "target": targets[domain]}
        arguments["own"] = {outer: network() for outer, network in own.items()}
        exports.append(executor.submit(call, "forecast.domain_model.make_model", arguments))
    try:
        yield
    except Exception:
        wait(exports)  # so that they need not be made again
        raise
    for export in exports:
        export.result()


def _choose(workspace: Workspace, searches: Sequence[LocalSearch]) -> tuple[SearchRecord, dict[Outer, Refit]]:
    """MLflow shows the first search, which decides what is served. The others repeat it for the hindcasts."""
    domain, pooled_search = searches[0].domain, read_json(workspace.pool / "pool.json")["searches"][-1]
    datasets = pooled_search["datasets"] | {workspace.label(path := workspace.cube(domain)): file_hash(path)}
    records, own = [], {}
    with progress(f"Domain {domain}", sum(len(local.candidates) for local in searches)) as advance:
        for local in searches:
            name, served = f"domain {domain}, {local.outer.name}", not local.outer.held_out
            identity = local.jobs.key, local.candidates, workspace.params.seed
            search = Search(workspace, name, domain, identity, datasets, follows=pooled_search["key"], logged=served)
            own[local.outer] = local.run(search, pooled_search["networks"], advance)
            records.append(search.record)
    return records[0], own
