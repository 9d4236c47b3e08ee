"""Seconds per epoch, validation included: our loop on one thread against `model.fit` on all of them.

`epoch` is over the paper's three networks, and `epoch_N_layers` for each. Neither side counts its first epoch.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks.workload import ROOT, paper_workspace
from habcast.files import read_json
from habcast.recipes.jobs import load_arrays, save_arrays
from habcast.recipes.paper.days import paper_arrays
from tests.support import run

LAYERS = (1, 2, 3)


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        workspace, data = paper_workspace(Path(folder)), Path(folder) / "data.npz"
        cube, split = xr.load_dataset(workspace.cube("A")), read_json(workspace.build / "split.json")
        save_arrays(data, paper_arrays(cube, workspace.params.inputs, split))
        ours = json.loads(run(ROOT, sys.executable, "-m", "benchmarks.epoch", data))
        stock = json.loads(run(ROOT, sys.executable, "-m", "benchmarks.stock", "epoch", data))
    each = {f"epoch_{layers}_layers": theirs / mine for layers, theirs, mine in zip(LAYERS, stock, ours, strict=True)}
    return {
        "epoch": sum(stock) / sum(ours),
        **each,
        "epoch_seconds": np.mean(ours),
        "epoch_stock_seconds": np.mean(stock),
    }


def epoch_seconds(data: Path, layers: int) -> float:
    from habcast.recipes.paper.fits import RATE, batch, paper_trainer

    train, valid = (batch(load_arrays(data), part) for part in ("train", "validation"))
    trainer = paper_trainer(train.inputs[0].shape[1:], layers)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(train.target)), (101, 1)), axis=1)
    start = trainer.model.get_weights()
    first, last = (
        time.perf_counter()
        for _ in trainer.fit(train, valid, start=start, orders=orders, rates=np.full(101, RATE), checkpoints=[1, 101])
    )
    return (last - first) / 100


if __name__ == "__main__":
    print(json.dumps([epoch_seconds(Path(sys.argv[1]), layers) for layers in LAYERS]))
