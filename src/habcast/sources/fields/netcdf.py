"""HYCOM, ERA5, GLORYS, OISST and other CF files on a latitude-longitude grid.

netCDF4 masks and unpacks. Only the axes of the variables that we use are decoded, so HYCOM's `tau` does no harm.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields.blocks import BLOCK_VALUES, NAMES, ROW, Block, Span, cut, overlaps
from habcast.sources.fields.cf import Axes
from habcast.sources.fields.names import Meaning, recognise
from habcast.sources.units import convert

HOUR, DAY = np.timedelta64(3600, "s"), np.timedelta64(86400, "s")


class Series(NamedTuple):
    """A file's variable, and a reading for each of its times."""

    variable: netCDF4.Variable
    meaning: Meaning
    lat: netCDF4.Variable
    lon: netCDF4.Variable
    level: dict[str, int]  # the index along each dimension that is neither time nor place
    steps: dict[str, int]  # the length of each time dimension; a collection of runs has two
    rows: np.ndarray


def read_times(path: Path, variables: Collection[str]) -> np.ndarray:
    """Every start and end in the file, without reading its values."""
    with _open(path) as file:
        times = [series.rows[edge] for series in _series(file, variables) for edge in ("start", "end")]
    return np.concatenate([np.array([], "M8[s]"), *times])


def read(path: Path, variables: Collection[str], region: Box | None, span: Span | None) -> Iterator[Block]:
    with _open(path) as file:
        cuts = {}
        for series in _series(file, variables):
            if (axes := (series.lat.name, series.lon.name)) not in cuts:
                cuts[axes] = cut(np.asarray(series.lat[:], float), np.asarray(series.lon[:], float), region)
            part = cuts[axes]
            length = max(1, BLOCK_VALUES // (len(part.lat) * len(part.lon)))
            wanted = np.flatnonzero(overlaps(series.rows["start"], series.rows["end"], span))
            per_run = [*series.steps.values(), 1][len(series.steps) - 1]
            breaks = (np.diff(wanted) > 1) | (wanted[1:] % length == 0) | (wanted[1:] % per_run == 0)
            for steps in np.split(wanted, np.flatnonzero(breaks) + 1) if len(wanted) else ():
                values = _converted(_values(series, steps, part.rows, part.columns), series)
                yield Block(part.lat, part.lon, series.rows[steps], values.astype("f4"))


@contextmanager
def _open(path: Path) -> Iterator[netCDF4.Dataset]:
    try:
        with netCDF4.Dataset(path) as file:
            if file.data_model.startswith("NETCDF3"):
                _check_length(path, file)
            yield file
    except (OSError, RuntimeError) as error:
        raise HabcastError(f"it is truncated or damaged ({error}). Delete the file and download it again.") from error


def _check_length(path: Path, file: netCDF4.Dataset) -> None:
    """The NetCDF library reads zeros past the end of a classic file. SciPy's reader notices."""
    from scipy.io import netcdf_file

    if path.stat().st_size < sum(variable.size * variable.dtype.itemsize for variable in file.variables.values()):
        raise OSError("shorter than its header says")
    if file.data_model != "NETCDF3_64BIT_DATA":  # which SciPy cannot read
        try:
            with path.open("rb") as stream:
                netcdf_file(stream, mmap=True).close()
        except (ValueError, IndexError) as error:
            raise OSError("shorter than its header says") from error


def _series(file: netCDF4.Dataset, variables: Collection[str]) -> Iterator[Series]:
    axes = Axes(file)
    levels = {name: axes.surface(name) for name, variable in file.variables.items() if variable.ndim >= 2}
    candidates = {name: axes.origin | axes.attrs[name] for name, level in levels.items() if level is not None}
    for name, meaning in recognise(candidates, variables).items():
        variable, level = file[name], levels[name] or {}
        lat, lon = axes.horizontal(name)
        time, run = axes.times(name)
        for dimension, size in zip(variable.dimensions, variable.shape, strict=True):
            if dimension not in (*level, *lat.dimensions, *lon.dimensions, *time.dimensions):
                if size != 1:
                    raise HabcastError(f"{name} has {size} values of {dimension}. Select one, or average them.")
                level[dimension] = 0
        axes.check_depth(name)
        rows = np.zeros(time.size, ROW)
        rows["name"] = NAMES.index(meaning.variable)
        rows["time"] = rows["start"] = rows["end"] = axes.dates(time.name).ravel()
        rows["issued"] = axes.runs(run, time).ravel() if run is not None else np.datetime64("NaT")
        _set_windows(rows, axes, name, time.name, meaning)
        yield Series(variable, meaning, lat, lon, level, dict(zip(time.dimensions, time.shape, strict=True)), rows)


def _set_windows(rows: np.ndarray, axes: Axes, name: str, time: str, meaning: Meaning) -> None:
    """Widen instants to the stretch of time that each reading stands for."""
    attrs, bounds = axes.attrs[name], axes.bounds(time)
    if bounds is not None and "time: point" not in str(attrs.get("cell_methods")):
        rows["start"], rows["end"] = bounds.min(axis=1), bounds.max(axis=1)
        if (rows["end"] - rows["start"] > DAY).any():
            raise HabcastError(f"{name} holds means of more than a day. Use a daily or finer product.")
        rows["daily"] = rows["end"] - rows["start"] == DAY
    elif _is_daily(rows["time"], axes.origin | axes.attrs[time] | attrs, meaning):
        rows["start"] = rows["time"].astype("M8[D]")
        rows["end"], rows["daily"] = rows["start"] + DAY, True
    elif meaning.hourly:
        rows["start"] -= HOUR


def _is_daily(times: np.ndarray, attrs: dict[str, Any], meaning: Meaning) -> bool:
    """Daily products seldom have time bounds, so go by their spacing and what they say of themselves."""
    gaps = np.diff(np.unique(times))
    words = " ".join(str(attrs.get(key, "")) for key in ("title", "long_name", "cell_methods", "field_type")).lower()
    if (gaps < DAY).any() or re.search(r"hourly|x ?daily|instantaneous|time: point", words):
        return False
    if re.search(r"monthly mean", words):
        raise HabcastError("it holds monthly means. Use a daily or finer product.")
    if "time_shift" in attrs or re.search(r"daily|time: mean", words):  # the first marks ERA5's daily statistics
        return True
    dates_only = DAY in gaps and (times == times.astype("M8[D]")).all()
    return bool(dates_only) and not meaning.hourly and "GRIB_paramId" not in attrs


def _values(series: Series, steps: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Consecutive steps, read as one slab on each side of the file's seam in longitude."""
    (y,), (x,) = series.lat.dimensions, series.lon.dimensions
    where: dict[str, int | slice] = {**series.level, y: slice(rows.min(), rows.max() + 1)}
    if series.steps:
        indices = np.unravel_index(steps, list(series.steps.values()))
        where |= {name: slice(index[0], index[-1] + 1) for name, index in zip(series.steps, indices, strict=True)}
    kept = [name for name in series.variable.dimensions if name not in series.level]
    order = [kept.index(name) for name in (*series.steps, y, x) if name in kept]
    ascending, slabs = np.sort(columns), []
    for side in np.split(ascending, np.flatnonzero(np.diff(ascending) > 1) + 1):
        where[x] = slice(side[0], side[-1] + 1)
        slab = series.variable[tuple(where[name] for name in series.variable.dimensions)]
        slabs.append(np.ma.filled(slab.astype(float), np.nan).transpose(order))
    values = np.concatenate(slabs, axis=-1).reshape(len(steps), -1, len(columns))
    return values[:, rows - rows.min()][:, :, np.searchsorted(ascending, columns)]


def _converted(values: np.ndarray, series: Series) -> np.ndarray:
    name, meaning = series.variable.name, series.meaning
    units = str(getattr(series.variable, "units", ""))
    if not units:
        raise HabcastError(f"{name} has no units. Give it a units attribute.")
    if meaning.accumulated:
        values, units = values / 3600, f"{units} s-1"
    try:
        return meaning.sign * convert(values, units, meaning.variable)
    except HabcastError as error:
        raise HabcastError(f"{name}: {error}") from error
