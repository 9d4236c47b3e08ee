"""Inspect GRIB and NetCDF files."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.sources import hints_of
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.inspection.report import NOTHING, Report, Setting, rounded
from habcast.sources.fields import is_gridded, read_fields, summarise
from habcast.sources.fields.blocks import NEVER_NEGATIVE


def describe_fields(path: Path, setting: Setting) -> Report:
    grids = read_fields(path, region=setting.region, known=setting.variables, hints=hints_of(setting.source))
    if not grids:
        return Report(str(path), f"a gridded file. {NOTHING}")
    report = Report(str(path), "gridded fields, with times in UTC")
    summary = pd.concat(map(summarise, grids), ignore_index=True)
    lat, lon = (pd.Series(np.concatenate([grid[axis] for grid in grids])) for axis in ("lat", "lon"))
    report.add_extent(summary.time, lat, lon)
    report.facts["grid"] = " and ".join(f"{grid.sizes['lat']} x {grid.sizes['lon']} points" for grid in grids)
    for name, rows in summary.groupby("variable", sort=False):
        ends = {"low": rounded(rows.low.min()), "high": rounded(rows.high.max())}
        report.ranges.append(
            {"variable": name, "units": setting.variables[str(name)].units, "readings": len(rows), **ends}
        )
    if composites := [_lengths(grid).max() for grid in grids if grid["composite"].any()]:
        report.facts["composites"] = f"of {max(composites)} days, each used only after its period has ended"
    report.facts["checked over"] = (
        "the study's region" if setting.region else "the whole grid; a study checks its region"
    )
    report.add_checks("fields", summary, setting)
    report.block = {setting.name: {"kind": "fields", "files": path.name}}
    return report


def values_at(path: Path, position: str, setting: Setting | None = None) -> list[dict[str, Any]]:
    """Each reading at the grid point nearest `LAT,LON`. The value is None where the point is masked.

    A total is shown as its mean rate since the step before.
    """
    try:
        lat, lon = map(float, position.split(","))
    except ValueError:
        lat = lon = np.nan
    if not (abs(lat) <= 90 and -180 <= lon <= 360):
        raise HabcastError(f"--at {position} is not a position. Give latitude, then longitude, as in --at 34.5,127.5.")
    if not is_gridded(path):
        raise HabcastError(f"--at is for GRIB and NetCDF files, and {path} is neither. Leave it out.")
    setting = setting or Setting()
    here = Box.point(lat, lon)
    values: list[tuple[str, str, float | None]] = []
    for grid in read_fields(path, region=here, known=setting.variables, hints=hints_of(setting.source)):
        lats, lons = grid.lat.values, here.unwrap(grid.lon)
        row, column = abs(lats - lat).argmin(), abs(lons - lon).argmin()
        step = max(abs(np.diff(lats)).max(initial=0), abs(np.diff(lons)).max(initial=0)) or 1
        if max(abs(lats[row] - lat), abs(lons[column] - lon)) > step:
            raise HabcastError(f"{position} is outside the grid of {path}. Leave out --at to see its area.")
        times = pd.DatetimeIndex(grid["time"].values).strftime("%Y-%m-%dT%H:%M:%SZ")
        series = _by_step(grid.isel(lat=row, lon=column))
        values += zip(grid["name"].values.tolist(), times, map(rounded, series), strict=True)
    return [
        {"variable": name, "time": time, "value": value, "units": setting.variables[name].units}
        for name, time, value in dict.fromkeys(values)
    ]


def _lengths(grid: xr.Dataset) -> np.ndarray:
    return (grid["end"] - grid["start"]).dt.days.values


def _by_step(point: xr.Dataset) -> pd.Series:
    """One point's values, with running totals undone."""
    table = point.to_dataframe()
    totals = table[table["total"]].drop_duplicates(["name", "issued", "start", "end"]).sort_values("end")
    seconds = (totals["end"] - totals["start"]).dt.total_seconds()
    sums = totals.assign(amount=totals["value"] * seconds, seconds=seconds)
    added = sums.groupby(["name", "issued", "start"], dropna=False)[["amount", "seconds"]].diff()
    rates = added["amount"] / added["seconds"]
    rates = rates.mask((rates < 0) & totals["name"].isin(NEVER_NEGATIVE), 0)  # packing error
    return rates.reindex(table.index).fillna(table["value"])
