"""A domain's model: hindcast the held-out seasons, and export the final one. This runs on a worker."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import xarray as xr

from habcast.files import read_json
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


def make_bundle(workspace: Workspace, record: SearchRecord, own: Mapping[Outer, Member | None], folder: Path) -> None:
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
            folder.mkdir()
            export(network, folder)
            final = model
    write_bundle(workspace, folder, final.about, final.arrays, cube, joined([tested[year] for year in sorted(tested)]))
