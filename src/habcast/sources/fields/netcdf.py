"""HYCOM, ERA5, GLORYS, OISST, ROMS and other CF files.

Only the axes of the variables that we use are decoded, so HYCOM's `tau` does no harm.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import netCDF4
import numpy as np

from habcast.config.sources import NO_HINTS, Hints
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import totals
from habcast.sources.fields.blocks import BLOCK_VALUES, Block, Span, check_size, cut, overlaps
from habcast.sources.fields.cf import Axes
from habcast.sources.fields.curved import check_not_turned, resample
from habcast.sources.fields.names import Meaning, follows_the_grid, recognise
from habcast.sources.fields.slabs import Stack
from habcast.sources.fields.stamps import read_stamps
from habcast.sources.fields.windows import Clues, set_windows
from habcast.sources.units import convert
from habcast.variables import Variable, Variables

SAMPLED_STEPS = 96  # with a value other than zero, by which a total is judged: four days of hours
# How netCDF4 and NumPy report a header, a name or an attribute that is not what it should be.
DAMAGE = (OSError, RuntimeError, AttributeError, LookupError, ValueError, TypeError, OverflowError, MemoryError)


class Series(NamedTuple):
    """A file's variable, and a reading for each of its times."""

    stack: Stack
    meaning: Meaning
    ours: Variable
    lat: netCDF4.Variable
    lon: netCDF4.Variable
    rows: np.ndarray
    seconds: np.ndarray  # that each total sums; 1 for other readings


class Part(NamedTuple):
    """The regular grid that is kept, and how to read steps of a variable onto it."""

    lat: np.ndarray
    lon: np.ndarray
    points: int  # held for each step
    read: Callable[[Stack, np.ndarray], np.ndarray]


def read_times(path: Path, variables: Variables, hints: Hints = NO_HINTS) -> np.ndarray:
    """Every start and end in the file."""
    with _open(path) as file:
        found = _series(Axes(file), path.name, variables, hints)
        times = [series.rows[edge] for series in found for edge in ("start", "end")]
    return np.concatenate([np.array([], "M8[s]"), *times])


def read(
    path: Path,
    variables: Variables,
    region: Box | None,
    span: Span | None,
    hints: Hints = NO_HINTS,
) -> Iterator[Block]:
    with _open(path) as file:
        axes, parts = Axes(file), {}
        for series in _series(axes, path.name, variables, hints):
            if (key := (series.lat.name, series.lon.name)) not in parts:
                parts[key] = _regular(series, region) if series.lat.ndim == 1 else _curved(series, region, axes)
            part, rows = parts[key], series.rows
            # A forecast's first total is of no time.
            wanted = np.flatnonzero(overlaps(rows["start"], rows["end"], span) & (series.seconds > 0))
            for steps in series.stack.runs_of(wanted, max(1, BLOCK_VALUES // part.points)):
                values = _converted(part.read(series.stack, steps) / series.seconds[steps, None, None], series)
                yield Block(part.lat, part.lon, rows[steps], values.astype("f4"))


@contextmanager
def _open(path: Path) -> Iterator[netCDF4.Dataset]:
    try:
        with netCDF4.Dataset(path) as file:
            if file.data_model.startswith("NETCDF3"):
                _check_length(path, file)
            yield file
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise HabcastError(f"it is truncated or damaged ({cause}). Delete the file and download it again.") from error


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


def _series(axes: Axes, file_name: str, variables: Variables, hints: Hints) -> Iterator[Series]:
    file = axes.file
    levels = {name: axes.surface(name) for name, variable in file.variables.items() if variable.ndim >= 2}
    candidates = {name: axes.origin | axes.attrs[name] for name, level in levels.items() if level is not None}
    for name, meaning in recognise(candidates, variables, hints):
        variable, level = file[name], levels[name] or {}
        lat, lon = axes.horizontal(name)
        ours = variables[meaning.variable]
        steps, rows, attrs, bounds = read_stamps(axes, name, ours)
        for dimension, size in zip(variable.dimensions, variable.shape, strict=True):
            if dimension not in (*level, *lat.dimensions, *lon.dimensions, *steps):
                if size != 1:
                    raise HabcastError(f"{name} has {size} values of {dimension}. Select one, or average them.")
                level[dimension] = 0
        axes.check_depth(name)
        check_not_turned(name, meaning.variable, turned=lat.ndim == 2 and follows_the_grid(name, axes.attrs[name]))
        if not len(rows):
            raise HabcastError(f"{name} has no time steps. Download the file again, for days that the product has.")
        stack = Stack(variable, level, steps, lat.dimensions[0], lon.dimensions[-1])
        attrs, sample = axes.origin | attrs | axes.attrs[name], partial(_sample, stack, rows)
        land_grid = meaning.accumulated and totals.is_land_grid(lon[:])
        clues = Clues(name, meaning, ours, attrs, bounds, file_name, land_grid, sample)
        yield Series(stack, meaning, ours, lat, lon, rows, set_windows(rows, clues, hints))


def _sample(stack: Stack, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first steps in order of run and time, on points spread over the whole grid."""
    sizes = dict(zip(stack.variable.dimensions, stack.variable.shape, strict=True))
    down, across = totals.thinned(sizes[stack.y]), totals.thinned(sizes[stack.x])
    slabs, telling = [], 0
    for steps in stack.runs_of(np.arange(len(rows)), max(1, BLOCK_VALUES // (sizes[stack.y] * sizes[stack.x]))):
        slab = stack.slab(steps, slice(None), slice(None))[:, down, across].reshape(len(steps), -1)
        slabs.append(slab.astype("f4"))
        if (telling := telling + np.nan_to_num(slab).any(axis=1).sum()) >= SAMPLED_STEPS:
            break
    values = np.concatenate(slabs)
    order = np.lexsort([rows[key][: len(values)] for key in ("time", "issued")])
    return order, values[order]


def _regular(series: Series, region: Box | None) -> Part:
    part = cut(np.asarray(series.lat[:], float), np.asarray(series.lon[:], float), region)
    return Part(
        part.lat, part.lon, len(part.lat) * len(part.lon), partial(Stack.cut, rows=part.rows, columns=part.columns)
    )


def _curved(series: Series, region: Box | None, axes: Axes) -> Part:
    check_size(series.lat.size)
    picks = resample(np.asarray(series.lat[:], float), np.asarray(series.lon[:], float), region)
    if (land := axes.land(series.lat)) is not None:
        picks = picks._replace(outside=picks.outside | land.ravel()[picks.index])
    rows, columns = np.unravel_index(picks.index, series.lat.shape)
    tall, wide = slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
    height, width = tall.stop - tall.start, wide.stop - wide.start
    within = picks._replace(index=(rows - tall.start) * width + columns - wide.start)

    def take(stack: Stack, steps: np.ndarray) -> np.ndarray:
        return within.take(stack.slab(steps, tall, wide).reshape(len(steps), -1))

    return Part(picks.lat, picks.lon, max(int(height * width), picks.index.size), take)


def _converted(values: np.ndarray, series: Series) -> np.ndarray:
    name, meaning, ours = series.stack.variable.name, series.meaning, series.ours
    # Practical salinity is a pure number, so ROMS gives it no unit.
    unsaid = ours.units if ours.own else "1" if ours.name == "sea_water_salinity" else ""
    if not (units := str(getattr(series.stack.variable, "units", "")) or unsaid):
        raise HabcastError(f"{name} has no units. Give it a units attribute.")
    if meaning.accumulated:
        units = f"{units.removesuffix(' of water equivalent')} s-1"
    try:
        return meaning.sign * convert(values, units, ours)
    except HabcastError as error:
        raise HabcastError(f"{name}: {error}") from error
