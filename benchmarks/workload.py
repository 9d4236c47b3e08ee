"""The paper's problem size, filled with random numbers. Timing does not depend on the values."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from habcast.files import write_json
from habcast.grid.cubes import cell_centres, write_netcdf
from habcast.observations.suites import bounds
from habcast.workspace import TEMPLATE, Workspace
from tests.support import edit_params

DAYS = {"train": 223, "validation": 28, "test": 28}


def paper_workspace(root: Path) -> Workspace:
    """The demo's three domains and 18 inputs, ready for the search stage."""
    shutil.copy(TEMPLATE / "params.yaml", root)
    shutil.copytree(TEMPLATE / "expectations", root / "expectations")
    edit_params(root, {"recipe": "paper"})
    workspace, random = Workspace.open(root), np.random.default_rng(0)
    days, dims = pd.date_range("2019-01-01", periods=sum(DAYS.values())), ("time", "lat", "lon")
    limits = bounds(workspace.expectations)
    for domain in workspace.params.domains:
        box = workspace.params.box(domain)
        shape = len(days), *box.shape
        cube = xr.Dataset(coords={"time": days, **cell_centres(box)}, attrs={"title": domain, "inferred_seasons": ""})
        for name in workspace.params.inputs:
            cube[name] = (
                dims,
                (np.mean(limits[name]) + np.ptp(limits[name]) * random.uniform(-0.1, 0.1, shape)).astype("f4"),
            )
        cube["bloom"], cube["observed"] = (
            (dims, (random.random(shape) < 0.05).astype("f4")),
            (dims, np.ones(shape, "i1")),
        )
        cube["sea_fraction"] = dims[1:], np.ones(box.shape, "f4")
        write_netcdf(cube, workspace.cube(domain))
    parts = np.split(days.strftime("%Y-%m-%d").to_numpy(), np.cumsum(list(DAYS.values()))[:-1])
    write_json(workspace.build / "split.json", {name: part.tolist() for name, part in zip(DAYS, parts, strict=True)})
    return workspace
