"""Everything in a model's bundle besides its network."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from habcast.errors import HabcastError
from habcast.files import fingerprint, write_json
from habcast.grid.cubes import write_netcdf
from habcast.model.jobs import Arrays, save_arrays
from habcast.model.samples import design_of
from habcast.quality.suites import bounds
from habcast.registry.bundle import About
from habcast.workspace import Workspace

NORMAL_DAYS = 10  # either side of each day of the year


def write_bundle(
    workspace: Workspace, folder: Path, domain: str, cube: xr.Dataset, tested: xr.Dataset, arrays: Arrays, **facts: Any
) -> None:
    """`facts` are the fields of `About` that depend on the recipe."""
    params, design = workspace.params, design_of(workspace.params)
    if params.recipe == "paper":
        design = replace(design, inputs=tuple(params.inputs), ahead=())
    sea, limits = cube.sea_fraction > 0, bounds(workspace.expectations)
    days = pd.DatetimeIndex(cube.time[cube.observed.any(["lat", "lon"])].values)
    about = About(
        recipe=params.recipe,
        study=params.study.name,
        domain=domain,
        species=params.labels.species,
        simulated=params.study.simulated,
        box=params.box(domain),
        design=design,
        months=params.study.months,
        seasons=sorted(set(days.year) - set(facts["inferred_seasons"])),
        last_day=f"{days.max():%Y-%m-%d}" if len(days) else "",
        bounds={name: tuple(np.clip(limits[name], -1e30, 1e30)) for name in design.inputs},
        seen={name: _range(cube[name], name) for name in design.inputs},
        **facts,
    )
    about.key = fingerprint(about.model_dump(mode="json"))
    normals = {
        f"normal_{name}": _normal(cube[name].where(sea).mean(["lat", "lon"]).to_series()) for name in params.inputs
    }
    write_json(folder / "bundle/model.json", about.model_dump(mode="json"))
    save_arrays(folder / "bundle/arrays.npz", {"sea_fraction": cube.sea_fraction.values, **arrays, **normals})
    write_netcdf(tested, folder / "bundle/hindcast.nc")
    write_json(folder / "example.json", _example(about, cube))


def _range(values: xr.DataArray, name: str) -> tuple[float, float]:
    if values.isnull().all():
        raise HabcastError(f"No {name} reaches the domain. Raise grid.sea_reach_km or grid.station_reach_km.")
    return float(values.min()), float(values.max())


def _normal(series: pd.Series) -> np.ndarray:
    """The mean and standard deviation for each day of the year, NaN outside the season."""
    day = pd.DatetimeIndex(series.index).day_of_year.to_numpy()
    near = [series[np.abs((day - middle + 183) % 366 - 183) <= NORMAL_DAYS] for middle in range(1, 367)]
    return np.array([(values.mean(), values.std()) for values in near], "f4")


def _example(about: About, cube: xr.Dataset) -> dict[str, Any]:
    """Made-up inputs of the right form: average conditions and one bloom. `habcast request` gives real ones."""
    design, box, paper = about.design, about.box, about.recipe == "paper"
    fields = {
        name: np.full(
            (1 if paper else len(design.forcing_offsets(name)), *box.shape), float(f"{cube[name].mean():.4g}")
        ).tolist()
        for name in design.inputs
    }
    day = f"{about.last_day[:4] or 2000}-{about.months[0]:02}-15"
    point = {"date": day, "lat": box.lats[box.rows // 2], "lon": box.lons[box.columns // 2], "cells_per_litre": 1e6}
    return fields if paper else {"issue_date": day, "sightings": [point], **fields}
