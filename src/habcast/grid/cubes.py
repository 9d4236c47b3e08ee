"""Cubes: inputs and labels on a box of cells, day by day."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.params import Params
from habcast.files import atomic
from habcast.grid.labels import inferred_seasons, labelled_seasons, labels, season_days
from habcast.grid.lattice import Box
from habcast.grid.regrid import fill_from_past, from_fields, from_stations
from habcast.sources.forms import Daily
from habcast.variables import VARIABLES
from habcast.workspace import Workspace

FORMAT = 1
DAYS_BEFORE, DAYS_AFTER = 21, 7  # around each season, for forecasts of its first and last days


def gridded(params: Params, daily: Daily, name: str, box: Box, days: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
    """One input over consecutive days, and where it was filled from an earlier day. Fields come before stations."""
    grid = params.grid
    span = pd.date_range(days[0] - pd.Timedelta(days=grid.fill_days), days[-1], unit="us")
    values = from_fields(daily.fields, name, box, span, grid.sea_reach_km)
    stations = daily.stations[daily.stations.date.between(span[0], span[-1])]
    stations = stations[stations.variable == name]
    if len(stations):
        values = np.where(np.isnan(values), from_stations(stations, box, span, grid.station_reach_km), values)
    values, filled = fill_from_past(values, grid.fill_days)
    return values[grid.fill_days :], filled[grid.fill_days :]


def fill_land(values: np.ndarray, sea: np.ndarray) -> np.ndarray:
    """Land cells without a value take the day's mean over the sea, as a network needs a number everywhere."""
    return np.where(np.isnan(values) & ~sea, values[:, sea].mean(axis=1)[:, None, None], values)


def season_span(params: Params, year: int) -> pd.DatetimeIndex:
    days = season_days(params, [year])
    return pd.date_range(days[0] - pd.Timedelta(days=DAYS_BEFORE), days[-1] + pd.Timedelta(days=DAYS_AFTER), unit="us")


def domain_cube(workspace: Workspace, daily: Daily, domain: str) -> xr.Dataset:
    params, box = workspace.params, workspace.params.box(domain)
    labelled = labelled_seasons(params, daily.sightings)
    inferred = inferred_seasons(params, daily.sightings) if params.recipe == "paper" and params.paper.inferred else []
    spans = [season_span(params, year) for year in sorted(labelled + inferred)]
    cube = xr.concat([_inputs(params, daily, params.inputs, box, days) for days in spans], "time")
    cube = cube.drop_duplicates("time")
    days = pd.DatetimeIndex(cube.indexes["time"])
    records = daily.sightings[daily.sightings.inferred == daily.sightings.date.dt.year.isin(inferred)]
    bloom, observed = labels(params, records, box, days, daily.covered_by(inferred=False))
    by_text = days.year.isin(inferred)
    observed[by_text] = labels(params, records, box, days[by_text], daily.covered_by(inferred=True))[1]
    observed[~days.year.isin(labelled + inferred)] = False
    dims = "time", "lat", "lon"
    return cube.assign(
        bloom=(dims, bloom, {"long_name": "bloom reported; below 1, the confidence of a place name", "units": "1"}),
        observed=(dims, observed.astype("i1"), _flag("whether bloom is known", "unknown known")),
        sea_fraction=(
            dims[1:],
            workspace.coast.sea_fraction(box),
            {"standard_name": "sea_area_fraction", "units": "1"},
        ),
    ).assign_attrs(
        **provenance(params),
        title=f"{params.study.title or params.study.name}, domain {domain}",
        habcast_format=FORMAT,
        inferred_seasons=" ".join(map(str, inferred)),
    )


def _inputs(params: Params, daily: Daily, names: Sequence[str], box: Box, days: pd.DatetimeIndex) -> xr.Dataset:
    cube = xr.Dataset(coords={"time": ("time", days, {"standard_name": "time", "axis": "T"}), **cell_centres(box)})
    for name in names:
        values, filled = gridded(params, daily, name, box, days)
        attrs = {"standard_name": name, "units": VARIABLES[name].units, "cell_methods": "time: mean"}
        cube[name] = ("time", "lat", "lon"), values, {**attrs, "ancillary_variables": f"{name}_filled"}
        cube[f"{name}_filled"] = cube[name].dims, filled.astype("i1"), _flag("taken from an earlier day", "no yes")
    return cube


def _flag(long_name: str, meanings: str) -> dict[str, object]:
    return {"long_name": long_name, "flag_values": np.array([0, 1], "i1"), "flag_meanings": meanings}


def cell_centres(box: Box) -> dict[str, tuple[str, np.ndarray, dict[str, str]]]:
    return {
        "lat": ("lat", box.lats, {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"}),
        "lon": ("lon", box.lons, {"standard_name": "longitude", "units": "degrees_east", "axis": "X"}),
    }


def provenance(params: Params) -> dict[str, str]:
    """Global attributes of every NetCDF file that habcast writes."""
    study = params.study
    source = "SIMULATED DATA. Not a record of any real bloom." if study.simulated else study.credit
    return {"Conventions": "CF-1.11", "source": source, "comment": f"Days are local days in {study.timezone}."}


def write_netcdf(dataset: xr.Dataset, target: Path) -> None:
    encoding: dict = {name: {"zlib": True, "complevel": 1} for name in dataset.data_vars}
    with atomic(target) as path:
        dataset.to_netcdf(path, encoding=encoding | {name: {"_FillValue": None} for name in ("lat", "lon")})
