"""The search stage of the paper recipe."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import xarray as xr

from habcast.files import atomic, read_json, write_json
from habcast.model.hindcast import MODEL, scored
from habcast.model.jobs import Jobs, call, load_arrays, save_arrays
from habcast.model.paper import PaperSearch, paper_arrays
from habcast.model.studies import Search, SearchRecord, progress
from habcast.sources.places.confidence import CUT
from habcast.stages.bundling import write_bundle
from habcast.workspace import Workspace

WARN_FROM = 0.5


def search(workspace: Workspace, executor: Executor, domains: Sequence[str]) -> Iterator[tuple[str, SearchRecord]]:
    for domain, record, data, weights in searches(workspace, executor, domains):
        cube = xr.load_dataset(workspace.cube(domain))
        with atomic(workspace.model(domain)) as folder:
            (folder / "bundle").mkdir(parents=True)
            arguments = {
                "data": data,
                "layers": record["best"]["layers"],
                "weights": weights,
                "folder": folder / "bundle",
            }
            probability = executor.submit(call, "paper_fits.finish", arguments).result()[None, None]
            truth = cube.sel(time=load_arrays(data)["test_days"])
            truth["bloom"] = (truth.bloom >= CUT).astype("f4")
            tested = scored(truth, [MODEL], (0,), probability, probability >= WARN_FROM)
            inferred = [int(year) for year in cube.inferred_seasons.split()]
            write_bundle(
                workspace,
                folder,
                domain,
                cube,
                tested,
                {},
                key=record["key"],
                settings=record["best"],
                thresholds=[WARN_FROM],
                inferred_seasons=inferred,
            )
            write_json(folder / "search.json", record)
        yield domain, record


def searches(
    workspace: Workspace, executor: Executor, domains: Sequence[str]
) -> Iterator[tuple[str, SearchRecord, Path, np.ndarray]]:
    """Each domain's record, data file and best weights. All fits are queued before the first is awaited."""
    params, split, queued = workspace.params, read_json(workspace.build / "split.json"), {}
    for domain in domains:
        cache, own = workspace.cache / "fits/domains" / domain, params.domains[domain]
        with xr.open_dataset(workspace.cube(domain)) as cube:
            save_arrays(data := cache.with_suffix(".npz"), paper_arrays(cube, params.inputs, split))
        jobs = Jobs(executor, cache, [workspace.cube(domain), workspace.build / "split.json"], params.inputs)
        grid = PaperSearch(
            jobs, data, own.layers or params.paper.layers, own.epochs or params.paper.epochs, params.seed
        )
        queued[domain] = jobs, data, grid
    with progress("Search", sum(grid.size for *_, grid in queued.values())) as advance:
        for domain, (jobs, data, grid) in queued.items():
            identity = jobs.key, grid.layers, grid.epochs, params.seed
            search = Search(f"domain {domain}", identity, workspace, sampler=grid.sampler())
            weights = grid.run(search, advance)
            yield domain, search.record(), data, weights
