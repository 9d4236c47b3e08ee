"""The model of all stations: hindcast the held-out seasons, and bundle the final ensemble."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.files import atomic, fingerprint, read_json, write_json
from habcast.observations.checked import open_records
from habcast.progress import progress
from habcast.recipes.bundling import input_bounds
from habcast.recipes.forecast.ensemble import Ensemble
from habcast.recipes.forecast.pooled_search import ensemble_path
from habcast.recipes.forecast.splits import outer_folds
from habcast.recipes.forecast.trained import Trained
from habcast.recipes.jobs import save_arrays
from habcast.recipes.stations.folds import StationData
from habcast.recipes.stations.hindcast import hindcast
from habcast.scoring.station_cases import STATION_HINDCASTS
from habcast.seasons import day_of
from habcast.serving.features import Design
from habcast.serving.model import About
from habcast.serving.station_model import StationModel, station_arrays
from habcast.serving.station_request import GivenPoints
from habcast.targets import COAST
from habcast.workspace import Workspace


def train_stations(workspace: Workspace, executor: Executor, target: Path) -> None:
    data, search = StationData(workspace.pool / "rows"), read_json(workspace.pool / "pool.json")["searches"][-1]
    observations = replace(open_records(workspace.checked), inputs=GivenPoints(data.points))
    *tests, final = outer_folds(data.positioned, workspace.params.forecast)
    about = _untrained(workspace, data, search["best"], search["key"])

    def model(path: Path) -> StationModel:
        pooled, trained = Ensemble.load(path), Trained(executor, path)
        arrays = {"habitat": pooled.habitat, **pooled.scaler._asdict(), **station_arrays(data.neighbours.stations)}
        uses = [name for name in about.design.inputs if name not in pooled.unused]
        return StationModel(about.model_copy(update={"uses": uses}), arrays, lambda inputs: trained.run([inputs])[0])

    with atomic(target) as folder, progress("Held-out seasons", len(tests)) as advance:
        (bundle := folder / "bundle").mkdir(parents=True)
        exported = Trained(executor, ensemble_path(workspace.pool, final)).submit("finish", folder=bundle)
        tested = []
        for outer in tests:
            tested.append(
                hindcast(model(ensemble_path(workspace.pool, outer)), data.fold(outer.held_out), observations)
            )
            advance()
        pd.concat(tested, ignore_index=True).to_parquet(bundle / STATION_HINDCASTS, index=False)
        served = model(ensemble_path(workspace.pool, final))
        write_json(bundle / "model.json", served.about.model_dump(mode="json"))
        save_arrays(bundle / "arrays.npz", served.arrays)
        write_json(folder / "search.json", search)
        exported.result()


def _untrained(workspace: Workspace, data: StationData, settings: dict[str, object], key: str) -> About:
    params, region = workspace.params, workspace.params.grid.region
    inputs = tuple(params.forecast.inputs)
    about = About(
        recipe=params.recipe,
        study=params.study.name,
        domain=COAST,
        simulated=params.study.simulated,
        box=region,
        design=Design(region, data.level, inputs, (), calendar=True, levels=params.labels.all_levels),
        programme=data.programme,
        rules=replace(params.rules, recent_days=data.results.recent_days),
        uses=[],
        variables=params.own_variables,
        fill_days=0,
        months=params.study.months,
        seasons=data.positioned,
        inferred_seasons=[],
        last_day=f"{day_of(np.max(data.rows.issue_day + data.rows.cell[:, 1])):%Y-%m-%d}",
        bounds=input_bounds(workspace, inputs),
        seen={name: (points.value.min(), points.value.max()) for name, points in data.points.items()},
        thresholds=[],
        settings=settings,
        key=key,
    )
    return about.model_copy(update={"key": fingerprint(about.model_dump(mode="json"))})
