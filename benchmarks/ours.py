"""All that the benchmarks of training know of habcast's insides. Each job prints JSON.

python -m benchmarks.ours paper_search WORKSPACE     each setting's validation error
python -m benchmarks.ours pooled_search WORKSPACE    the fits that the search asked for
python -m benchmarks.ours epoch DAYS.npz             seconds per epoch, by number of layers
"""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    from habcast.workspace import Workspace

TIMED_EPOCHS = 100


def paper_search(root: Path) -> list[float]:
    from habcast.recipes import recipe_of
    from habcast.recipes.paper.search import search_domains
    from habcast.workers import workers
    from habcast.workspace import Workspace

    workspace = Workspace.open(root)
    with workers(workspace.params.compute, preload=recipe_of(workspace).worker_modules) as executor:
        found = list(search_domains(workspace, executor, list(workspace.params.domains)))
    return [trial["scores"]["val_mse"] for best in found for trial in best.record["trials"]]


def paper_days(workspace: Workspace, domain: str) -> dict[str, np.ndarray]:
    import xarray as xr

    from habcast.files import read_json
    from habcast.recipes.paper.days import paper_arrays

    split = read_json(workspace.build / "split.json")
    return paper_arrays(xr.load_dataset(workspace.cube(domain)), workspace.params.inputs, split)


def epoch(days: Path) -> list[float]:
    """A fit notes its seconds at each checkpoint."""
    from habcast.config.study import Compute
    from habcast.recipes.jobs import call
    from habcast.workers import workers

    fits = [{"data": days, "layers": layers, "epochs": [1, 1 + TIMED_EPOCHS], "seed": 0} for layers in (1, 2, 3)]
    with workers(Compute(processes=1)) as executor:
        runs = [executor.submit(call, "paper.fits.fit", fit).result()["seconds"] for fit in fits]
    return [float(last - first) / TIMED_EPOCHS for first, last in runs]


def pooled_search(root: Path) -> list[dict[str, Any]]:
    """On the rows that the workspace already has, and without the baselines, which are not networks."""
    from habcast.recipes.forecast.pooled_search import PooledSearch
    from habcast.recipes.forecast.pooling import train_pooled
    from habcast.workspace import Workspace

    fits = {}

    class Noting(PooledSearch):
        def fit(self, setting: Any, hidden: tuple[int, ...], seed: int = 0) -> Any:
            fits[setting, hidden, seed] = future = super().fit(setting, hidden, seed)
            return future

    train_pooled(Workspace.open(root), lambda *_: None, Noting)
    return [
        setting._asdict() | {"hidden": hidden, "seed": seed, "result": str(future.result())}
        for (setting, hidden, seed), future in fits.items()
    ]


def pooled_arrays(root: Path, fit: dict[str, Any]) -> dict[str, np.ndarray]:
    """The rows that one of those fits learnt from, those that it held out, and the logits that it gave them."""
    import numpy as np

    from habcast.recipes.training_data import open_rows

    data = open_rows(root / "build/pool/rows")
    fold, without, arrays = data.fold(tuple(fit["hidden"])), fit["without"], {}
    chosen = {"train": fold.training_rows(named="places" not in without), "held": data.select(fit["hidden"])}
    for part, numbers in chosen.items():
        rows = data.rows.where(numbers)
        maps, cells = fold.inputs(rows)
        cells[..., np.isin(data.groups, without)] = 0
        if "sightings" in without:
            maps[..., :2] = 0
        trust = np.where(np.isin(rows.season, data.named), fit["inferred_weight"], 1)[:, None]
        weight = (rows.weight * data.emphasis * trust).astype("f4")
        arrays |= {f"{part}_maps": maps, f"{part}_cells": cells, f"{part}_target": rows.target}
        arrays[f"{part}_weight"] = weight
    return arrays | {"our_logits": np.load(fit["result"])["logits"]}


if __name__ == "__main__":
    from habcast.garbage import ONE_THREAD, collect_seldom

    collect_seldom()  # both as the habcast command does
    os.environ.update(ONE_THREAD)
    job = {"paper_search": paper_search, "pooled_search": pooled_search, "epoch": epoch}[sys.argv[1]]
    print(json.dumps(job(Path(sys.argv[2]))))
