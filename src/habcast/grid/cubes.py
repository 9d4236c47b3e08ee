"""Cubes: inputs and truth on a box of cells, day by day, as CF NetCDF."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from xarray.backends import NetCDF4DataStore, StoreBackendEntrypoint
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from habcast.files import atomic
from habcast.grid.lattice import Box
from habcast.variables import Variable

FORMAT = 2  # format 1 lacks `credence` and `value`
DIMS = "time", "lat", "lon"


class Truth(NamedTuple):
    """Each is (day, row, column)."""

    bloom: np.ndarray  # 1 at a given position, and the confidence for a named cell
    credence: np.ndarray  # the same, with the credence for a named cell
    value: np.ndarray  # the highest that was measured in the cell; NaN if none was
    observed: np.ndarray  # whether the others are known


def make_cube(
    box: Box,
    days: pd.DatetimeIndex,
    inputs: Mapping[Variable, tuple[np.ndarray, np.ndarray]],
    truth: Truth,
    sea: np.ndarray,
) -> xr.Dataset:
    """`inputs` holds each one's values, and where they were carried forward."""
    cube = xr.Dataset(coords={"time": ("time", days, {"standard_name": "time", "axis": "T"}), **cell_centres(box)})
    for variable, (values, carried) in inputs.items():
        name, attrs = variable.name, variable.attributes | {"cell_methods": "time: mean"}
        cube[name] = DIMS, values, {**attrs, "ancillary_variables": f"{name}_filled"}
        cube[f"{name}_filled"] = DIMS, carried.astype("i1"), _flag("taken from an earlier day", "no yes")
    return cube.assign(
        bloom=(
            DIMS,
            truth.bloom,
            {"long_name": "bloom reported; below 1, the confidence of a place name", "units": "1"},
        ),
        credence=(
            DIMS,
            truth.credence,
            {"long_name": "bloom reported; below 1, a place name's credence", "units": "1"},
        ),
        value=(DIMS, truth.value, {"long_name": "highest count measured", "units": "L-1"}),
        observed=(DIMS, truth.observed.astype("i1"), _flag("whether bloom is known", "unknown known")),
        sea_fraction=(DIMS[1:], sea, {"standard_name": "sea_area_fraction", "units": "1"}),
    ).assign_attrs(habcast_format=FORMAT)


@dataclass(frozen=True)
class CubeInputs:
    """A cube's inputs as they were before any was carried forward, so that a model sees its gaps as in the morning."""

    cube: xr.Dataset
    box: Box

    def values(self, name: str, box: Box, days: pd.DatetimeIndex) -> np.ndarray:
        at = self.cube.indexes["time"].get_indexer(days), *self.box.window(box)
        unknown = (self.cube[f"{name}_filled"].values[at] > 0) | (at[0] < 0)[:, None, None]
        return np.where(unknown, np.nan, self.cube[name].values[at])


def _flag(long_name: str, meanings: str) -> dict[str, object]:
    return {"long_name": long_name, "flag_values": np.array([0, 1], "i1"), "flag_meanings": meanings}


def cell_centres(box: Box) -> dict[str, tuple[str, np.ndarray, dict[str, str]]]:
    return {
        "lat": ("lat", box.lats, {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"}),
        "lon": ("lon", box.lons, {"standard_name": "longitude", "units": "degrees_east", "axis": "X"}),
    }


def write_netcdf(dataset: xr.Dataset, target: Path) -> None:
    encoding: dict = {name: {"zlib": True, "complevel": 1} for name in dataset.data_vars}
    encoding |= {name: {"_FillValue": None} for name in ("lat", "lon") if name in dataset}
    with atomic(target) as path, closing(_store(path, "w")) as store:
        dataset.dump_to_store(store, encoding=encoding, writer=(arrays := _Waiting()))
        for values, variable in arrays:
            variable[...] = values


class _Waiting(list[tuple[Any, Any]]):
    """Holds back the values until every variable is defined. Otherwise HDF5 flushes the file after each one."""

    def add(self, values: Any, variable: Any) -> None:
        self.append((values, variable))


def load_netcdf(path: Path) -> xr.Dataset:
    with closing(_store(path, "r")) as store:
        return StoreBackendEntrypoint().open_dataset(store).load()


def _store(path: Path, mode: str) -> NetCDF4DataStore:
    """`to_netcdf` and `load_dataset` would import Dask to choose a lock, which takes far longer than a small file."""
    return NetCDF4DataStore.open(path, mode, lock=NETCDF4_PYTHON_LOCK)
