"""Everything in a model's bundle besides its network."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from habcast.errors import HabcastError
from habcast.files import fingerprint, write_json
from habcast.grid.cubes import write_netcdf
from habcast.observations.suites import bounds
from habcast.recipes.jobs import save_arrays
from habcast.serving.features import Design
from habcast.serving.model import About
from habcast.workspace import Workspace

NORMAL_DAYS = 10  # either side of each day of the year
LARGEST = 1e30  # stands for no limit, which JSON cannot write


def describe(workspace: Workspace, domain: str, cube: xr.Dataset, design: Design, **facts: Any) -> About:
    """`facts` are the fields of `About` that depend on the recipe."""
    params = workspace.params
    days = pd.DatetimeIndex(cube.time[cube.observed.any(["lat", "lon"])].values)
    about = About(
        recipe=params.recipe,
        study=params.study.name,
        domain=domain,
        simulated=params.study.simulated,
        box=params.box(domain),
        design=design,
        variables=params.own_variables,
        fill_days=params.grid.fill_days,
        months=params.study.months,
        seasons=sorted(set(params.study.calendar.year_of(days).tolist()) - set(facts["inferred_seasons"])),
        last_day=f"{days.max():%Y-%m-%d}" if len(days) else "",
        bounds=input_bounds(workspace, design.inputs),
        seen={name: _range(cube[name], name) for name in design.inputs},
        **facts,
    )
    return about.model_copy(update={"key": fingerprint(about.model_dump(mode="json"))})


def input_bounds(workspace: Workspace, inputs: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    limits = bounds(workspace.expectations, workspace.params.known_variables)
    return {name: tuple(np.clip(limits[name], -LARGEST, LARGEST)) for name in inputs}


def write_bundle(
    workspace: Workspace,
    folder: Path,
    about: About,
    arrays: Mapping[str, np.ndarray],
    cube: xr.Dataset,
    tested: xr.Dataset,
) -> None:
    inputs = [name for name in workspace.params.inputs if name in cube]
    at_sea = {name: cube[name].where(cube.sea_fraction > 0).mean(["lat", "lon"]) for name in inputs}
    normals = {f"normal_{name}": _normal(values.to_series()) for name, values in at_sea.items()}
    write_json(folder / "model.json", about.model_dump(mode="json"))
    save_arrays(folder / "arrays.npz", {"sea_fraction": cube.sea_fraction.values, **arrays, **normals})
    write_netcdf(tested, folder / "hindcast.nc")


def _range(values: xr.DataArray, name: str) -> tuple[float, float]:
    if values.isnull().all():
        raise HabcastError(f"No {name} reaches the domain. Raise grid.sea_reach_km or grid.station_reach_km.")
    return float(values.min()), float(values.max())


def _normal(series: pd.Series) -> np.ndarray:
    """The mean and standard deviation for each day of the year, NaN outside the season."""
    day = pd.DatetimeIndex(series.index).day_of_year.to_numpy()
    near = [series[np.abs((day - middle + 183) % 366 - 183) <= NORMAL_DAYS] for middle in range(1, 367)]
    return np.array([(values.mean(), values.std()) for values in near], "f4")
