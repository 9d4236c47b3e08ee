"""A domain's model: hindcast the held-out seasons, and export the final one. This runs on a worker."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import xarray as xr

from habcast.files import atomic, read_json, write_json
from habcast.grid.cubes import CubeInputs
from habcast.observations.checked import open_records
from habcast.recipes.bundling import write_bundle
from habcast.recipes.export import export
from habcast.recipes.forecast.baselines import Baselines
from habcast.recipes.forecast.ensemble import Ensemble, Member
from habcast.recipes.forecast.fits import as_network, assemble
from habcast.recipes.forecast.folds import TrainingData
from habcast.recipes.forecast.hindcast import hindcast
from habcast.recipes.forecast.pooled_search import ensemble_path
from habcast.recipes.forecast.splits import Outer
from habcast.recipes.forecast.trained import fitted, untrained
from habcast.scoring.hindcasts import joined
from habcast.serving.forecast_model import ForecastModel
from habcast.tracking.searches import SearchRecord
from habcast.workspace import Workspace


def make_model(workspace: Workspace, record: SearchRecord, own: Mapping[Outer, Member | None], target: Path) -> None:
    """`own` is the network that the domain's search chose in each outer fold."""
    domain, pooled_search = record["domain"], read_json(workspace.pool / "pool.json")["searches"][-1]
    cube, named = xr.load_dataset(workspace.cube(domain)), TrainingData(workspace.pool / "rows").named
    observations = replace(open_records(workspace.checked), inputs=CubeInputs(cube, workspace.params.box(domain)))
    settings = pooled_search["best"] | {f"local_{name}": value for name, value in record["best"].items()}
    about, tested = untrained(workspace, domain, cube, observations, named, key=record["key"], settings=settings), {}
    for outer, member in own.items():
        pooled = Ensemble.load(path := ensemble_path(workspace.pool, outer))
        network = assemble(pooled, member)
        model = ForecastModel(*fitted(workspace, about, pooled, cube.sea_fraction.values), as_network(network))
        for year in outer.held_out:
            tested[year] = hindcast(model, Baselines.load(path), observations, cube, about.calendar.season(year))
        if not outer.held_out:
            final, served = model, network
    with atomic(target) as folder:
        (bundle := folder / "bundle").mkdir(parents=True)
        export(served, bundle)
        write_bundle(
            workspace, bundle, final.about, final.arrays, cube, joined([tested[year] for year in sorted(tested)])
        )
        write_json(folder / "search.json", record)
