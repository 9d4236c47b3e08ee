"""Test and export a domain's best network."""

from concurrent.futures import Executor
from pathlib import Path

import xarray as xr

from habcast.files import atomic, write_json
from habcast.recipes.bundling import describe, write_bundle
from habcast.recipes.jobs import call, load_arrays
from habcast.recipes.paper.search import Best
from habcast.scoring.hindcasts import MODEL, make_hindcast
from habcast.serving.features import Design
from habcast.sources.places.confidence import CUT
from habcast.workspace import Workspace

WARN_FROM = 0.5
SAME_DAY = (0,)  # its only lead


def export_best(workspace: Workspace, executor: Executor, best: Best, target: Path) -> None:
    params, cube = workspace.params, xr.load_dataset(workspace.cube(best.domain))
    inputs = tuple(params.inputs)
    about = describe(
        workspace,
        best.domain,
        cube,
        Design(params.grid.region, params.labels.level if params.rules.sampled else None, inputs, ahead=inputs),
        rules=params.rules,
        uses=params.inputs,
        key=best.record["key"],
        settings=best.record["best"],
        thresholds=[WARN_FROM],
        inferred_seasons=[int(year) for year in cube.inferred_seasons.split()],
    )
    with atomic(target) as folder:
        (bundle := folder / "bundle").mkdir(parents=True)
        arguments = {"data": best.data, "layers": about.settings["layers"], "weights": best.weights, "folder": bundle}
        probability = executor.submit(call, "paper.fits.finish", arguments).result()[None]
        truth = cube.sel(time=load_arrays(best.data)["test_days"])
        truth["bloom"] = (truth.bloom >= CUT).astype("f4")
        tested = make_hindcast(truth, SAME_DAY, {MODEL: (probability, probability >= WARN_FROM)})
        write_bundle(workspace, bundle, about, {}, cube, tested)
        write_json(folder / "search.json", best.record)
