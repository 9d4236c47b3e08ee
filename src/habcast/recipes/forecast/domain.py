"""Train a domain: search its own network, hindcast the held-out seasons, and export its final model."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from habcast.evidence.rules import usual_recent_days
from habcast.files import atomic, file_hash, read_json, write_json
from habcast.grid.cubes import CubeInputs
from habcast.observations.checked import open_records
from habcast.observations.view import Observations
from habcast.recipes.bundling import describe, write_bundle
from habcast.recipes.forecast.baselines import Baselines
from habcast.recipes.forecast.ensemble import Ensemble, Member
from habcast.recipes.forecast.folds import TrainingData
from habcast.recipes.forecast.hindcast import hindcast
from habcast.recipes.forecast.local_search import LocalSearch
from habcast.recipes.forecast.pooled_search import ensemble_path
from habcast.recipes.forecast.rows import design_of
from habcast.recipes.forecast.splits import outer_folds
from habcast.recipes.jobs import Arrays, Jobs, call
from habcast.recipes.search import Search, progress
from habcast.scoring.hindcasts import joined
from habcast.serving.features import MARGIN
from habcast.serving.forecast_model import ForecastModel
from habcast.serving.model import About
from habcast.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    """An outer fold's pooled ensemble with the domain's own network. It runs on a worker."""

    executor: Executor
    ensemble: Path
    own: Member | None

    def run(self, inputs: Sequence[Arrays]) -> list[np.ndarray]:
        return self.submit("predict", inputs=inputs).result()

    def submit(self, job: str, **arguments: Any) -> Any:
        arguments |= {"ensemble": self.ensemble, "local": self.own}
        return self.executor.submit(call, f"forecast.fits.{job}", arguments)

    def model(self, workspace: Workspace, about: About, cube: xr.Dataset) -> ForecastModel:
        about, arrays = fitted(workspace, about, Ensemble.load(self.ensemble), cube.sea_fraction.values)
        return ForecastModel(about, arrays, lambda inputs: self.run([inputs])[0])


def fitted(workspace: Workspace, about: About, pooled: Ensemble, sea_fraction: np.ndarray) -> tuple[About, Arrays]:
    """What a model takes from its ensemble, besides the network."""
    coast, thresholds = workspace.coast, pooled.thresholds.round(4).tolist()
    arrays = {
        "sea_fraction": sea_fraction,
        "habitat": pooled.habitat[about.design.region.window(about.box)],
        "surroundings": coast.sea_fraction(about.box.grown(MARGIN)),
        **pooled.scaler._asdict(),
        **coast.shore.arrays(),
    }
    uses = list(about.design.inputs) * ("forcing" not in pooled.unused)
    return about.model_copy(
        update={"thresholds": thresholds[0], "text_thresholds": thresholds[1], "uses": uses}
    ), arrays


def untrained(
    workspace: Workspace, domain: str, cube: xr.Dataset, observations: Observations, named: list[int], **facts: Any
) -> About:
    """All that is known of a model before its ensemble is."""
    params = workspace.params
    rules = replace(params.rules, recent_days=usual_recent_days(observations.evidence, params.rules))
    design = design_of(params)
    return describe(
        workspace, domain, cube, design, rules=rules, inferred_seasons=named, uses=[], thresholds=[], **facts
    )


def train_domain(workspace: Workspace, executor: Executor, domain: str) -> None:
    params, data = workspace.params, TrainingData(workspace.pool / "rows")
    pooled_search = read_json(workspace.pool / "pool.json")["searches"][-1]
    cube = xr.load_dataset(workspace.cube(domain))
    observations = replace(open_records(workspace.checked), inputs=CubeInputs(cube, params.box(domain)))
    jobs = Jobs(executor, workspace.cache / "fits/domains" / domain, [workspace.cube(domain)], pooled_search["key"])
    outers = outer_folds(data.positioned, params.forecast)
    searches = [LocalSearch(jobs, workspace.pool, params, domain, outer) for outer in reversed(outers)]
    datasets = pooled_search["datasets"] | {workspace.label(path := workspace.cube(domain)): file_hash(path)}
    trained: list[Trained] = []
    with progress(f"Domain {domain}", sum(len(local.candidates) for local in searches)) as advance:
        # MLflow shows the search that decides what is served. The others repeat it for the hindcasts, and run after it.
        for local in searches:
            name, served = f"domain {domain}, {local.outer.name}", not local.outer.held_out
            identity = jobs.key, local.candidates, params.seed
            search = Search(workspace, name, domain, identity, datasets, follows=pooled_search["key"], logged=served)
            own = local.run(search, pooled_search["networks"], advance)
            trained.insert(0, Trained(executor, ensemble_path(workspace.pool, local.outer), own))
            if served:
                record = search.record
    settings = pooled_search["best"] | {f"local_{name}": value for name, value in record["best"].items()}
    about = untrained(workspace, domain, cube, observations, data.named, key=record["key"], settings=settings)

    def held_out(fold: Trained, year: int) -> xr.Dataset:
        baselines, season = Baselines.load(fold.ensemble), about.calendar.season(year)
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
        tested = joined([seasons[year].result() for year in sorted(seasons)])
        exported.result()
        write_bundle(workspace, folder / "bundle", final.about, final.arrays, cube, tested)
        write_json(folder / "search.json", record)
