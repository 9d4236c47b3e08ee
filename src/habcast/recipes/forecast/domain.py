"""Train a domain: search its correction, hindcast the held-out seasons, and export its final model."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from habcast.evidence.rules import usual_recent_days
from habcast.files import atomic, read_json, write_json
from habcast.grid.cubes import CubeInputs
from habcast.observations.checked import open_records
from habcast.recipes.bundling import describe, write_bundle
from habcast.recipes.forecast.ensemble import Ensemble, Member
from habcast.recipes.forecast.folds import TrainingData
from habcast.recipes.forecast.hindcast import hindcast
from habcast.recipes.forecast.local_search import LocalSearch
from habcast.recipes.forecast.pooled_search import ensemble_path
from habcast.recipes.forecast.rows import design_of
from habcast.recipes.forecast.splits import outer_folds
from habcast.recipes.jobs import Arrays, Jobs, call, load_arrays
from habcast.recipes.search import Search, progress
from habcast.serving.features import MARGIN
from habcast.serving.forecast_model import ForecastModel
from habcast.serving.model import About
from habcast.tracking.searches import SearchRecord
from habcast.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    """An outer fold's pooled ensemble with the domain's correction. Its network runs on a worker."""

    executor: Executor
    ensemble: Path
    correction: Member | None

    def run(self, inputs: Sequence[Arrays]) -> list[np.ndarray]:
        return self.submit("predict", inputs=inputs).result()

    def submit(self, job: str, **arguments: Any) -> Any:
        arguments |= {"ensemble": self.ensemble, "local": self.correction}
        return self.executor.submit(call, f"forecast.fits.{job}", arguments)

    def model(self, workspace: Workspace, about: About, cube: xr.Dataset) -> ForecastModel:
        pooled, coast = Ensemble.load(self.ensemble), workspace.coast
        arrays = {
            "sea_fraction": cube.sea_fraction.values,
            "habitat": pooled.habitat[about.design.region.window(about.box)],
            "surroundings": coast.sea_fraction(about.box.grown(MARGIN)),
            **pooled.scaler._asdict(),
            **coast.shore.arrays(),
        }
        own = {
            "thresholds": pooled.thresholds.round(4).tolist(),
            "uses": list(about.design.inputs) * pooled.uses_forcing,
        }
        return ForecastModel(about.model_copy(update=own), arrays, lambda inputs: self.run([inputs])[0])


def train_domain(workspace: Workspace, executor: Executor, domain: str) -> SearchRecord:
    params, data = workspace.params, TrainingData(workspace.pool / "rows")
    pooled_search = read_json(workspace.pool / "pool.json")["searches"][-1]
    cube = xr.load_dataset(workspace.cube(domain))
    observations = replace(open_records(workspace.checked), inputs=CubeInputs(cube, params.box(domain)))
    jobs = Jobs(executor, workspace.cache / "fits/domains" / domain, [workspace.cube(domain)], pooled_search["key"])
    outers = outer_folds(data.positioned, params.forecast)
    searches = [LocalSearch(jobs, workspace.pool, params, domain, outer) for outer in outers]
    trained = []
    with progress(f"Domain {domain}", sum(len(local.candidates) for local in searches)) as advance:
        for local in searches:
            search = Search(f"domain {domain}, {local.outer.name}", (jobs.key, local.candidates), workspace)
            trained.append(Trained(executor, ensemble_path(workspace.pool, local.outer), local.run(search, advance)))
    record = search.record()
    about = describe(
        workspace,
        domain,
        cube,
        design_of(params),
        rules=replace(params.rules, recent_days=usual_recent_days(observations.evidence, params.rules)),
        key=record["key"],
        settings=pooled_search["best"] | {f"local_{name}": value for name, value in record["best"].items()},
        inferred_seasons=data.named,
        uses=[],
        thresholds=[],
    )

    def held_out(fold: Trained, year: int) -> xr.Dataset:
        baselines, season = load_arrays(fold.ensemble.with_name("baselines.npz")), about.calendar.season(year)
        return hindcast(fold.model(workspace, about, cube), fold.run, baselines, observations, cube, season)

    with atomic(workspace.model(domain)) as folder, ThreadPoolExecutor(2) as threads:
        (folder / "bundle").mkdir(parents=True)
        exported, final = (
            trained[-1].submit("finish", folder=folder / "bundle"),
            trained[-1].model(workspace, about, cube),
        )
        seasons = {
            year: threads.submit(held_out, fold, year)
            for outer, fold in zip(outers, trained, strict=True)
            for year in outer.held_out
        }
        parts = [seasons[year].result() for year in sorted(seasons)]
        tested = xr.concat(parts, "time", data_vars="minimal", join="outer", fill_value={"warning": 0})
        exported.result()
        write_bundle(workspace, folder / "bundle", final.about, final.arrays, cube, tested)
        write_json(folder / "search.json", record)
    return record
