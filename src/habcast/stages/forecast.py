"""The search stage of the forecast recipe: each domain's correction, its hindcasts and its final model."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor

import pandas as pd
import xarray as xr

from habcast.files import atomic, read_json, write_json
from habcast.model.ensemble import Ensemble
from habcast.model.features import MARGIN
from habcast.model.hindcast import hindcast
from habcast.model.jobs import Jobs, call
from habcast.model.local_search import LocalSearch
from habcast.model.pool import Pool
from habcast.model.pooled_search import ensemble_path
from habcast.model.splits import outer_folds
from habcast.model.studies import Search, SearchRecord, progress
from habcast.stages.bundling import write_bundle
from habcast.workspace import Workspace


def search(workspace: Workspace, executor: Executor, domains: Sequence[str]) -> Iterator[tuple[str, SearchRecord]]:
    for domain in domains:
        yield domain, _search(workspace, executor, domain)


def _search(workspace: Workspace, executor: Executor, domain: str) -> SearchRecord:
    params, box, pool = workspace.params, workspace.params.box(domain), Pool(workspace.pool / "samples")
    pooled_search = read_json(workspace.pool / "pool.json")["searches"][-1]
    cube, sightings = xr.load_dataset(workspace.cube(domain)), pd.read_parquet(workspace.daily / "sightings.parquet")
    jobs = Jobs(executor, workspace.cache / "fits/domains" / domain, [workspace.cube(domain)], pooled_search["key"])
    searches = [
        LocalSearch(jobs, workspace.pool, params, domain, outer)
        for outer in outer_folds(pool.labelled, params.forecast)
    ]
    chosen = []
    with progress(f"Domain {domain}", sum(len(local.candidates) for local in searches)) as advance:
        for local in searches:
            study = Search(f"domain {domain}, {local.outer.name}", (jobs.key, local.candidates), workspace)
            chosen.append((ensemble_path(workspace.pool, local.outer), local.run(study, advance)))
    record, (ensemble, correction) = study.record(), chosen[-1]

    with atomic(workspace.model(domain)) as folder, ThreadPoolExecutor(2) as threads:
        (folder / "bundle").mkdir(parents=True)
        arguments = {"ensemble": ensemble, "local": correction, "folder": folder / "bundle"}
        exported = executor.submit(call, "forecast_fits.finish", arguments)
        seasons = {
            year: threads.submit(
                hindcast,
                workspace,
                executor,
                domain=domain,
                cube=cube,
                sightings=sightings,
                ensemble=path,
                local=own,
                year=year,
            )
            for local, (path, own) in zip(searches, chosen, strict=True)
            for year in local.outer.held_out
        }
        parts = [seasons[year].result() for year in sorted(seasons)]
        tested = xr.concat(parts, "time", data_vars="minimal", join="outer", fill_value={"warning": 0})
        pooled = Ensemble.load(ensemble)
        arrays = {
            "habitat": pooled.habitat[params.grid.region.window(box)],
            "surroundings": workspace.coast.sea_fraction(box.grown(MARGIN)),
            **pooled.scaler._asdict(),
        }
        exported.result()
        write_bundle(
            workspace,
            folder,
            domain,
            cube,
            tested,
            arrays,
            key=record["key"],
            settings=pooled_search["best"] | {f"local_{name}": value for name, value in record["best"].items()},
            thresholds=pooled.thresholds.round(4).tolist(),
            inferred_seasons=pool.inferred,
        )
        write_json(folder / "search.json", record)
    return record
