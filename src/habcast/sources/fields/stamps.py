"""A reading for each time of a NetCDF variable, before its window is known."""

from typing import Any, NamedTuple

import numpy as np

from habcast.sources.fields.blocks import NO_MEMBER, ROW
from habcast.sources.fields.cf import Axes
from habcast.sources.fields.composites import coverage
from habcast.variables import Variable


class Stamps(NamedTuple):
    """A variable's time axis."""

    steps: dict[str, int]  # as in `Stack`
    rows: np.ndarray
    attrs: dict[str, Any]
    bounds: np.ndarray | None


def read_stamps(axes: Axes, name: str, ours: Variable) -> Stamps:
    """A satellite's map may have no time axis, and give its period in the file's attributes."""
    if ours.own and not axes.has_time(name) and (ends := coverage(axes.origin)) is not None:
        return Stamps({}, _rows(ours, ends[:1]), {}, None)
    time, run = axes.times(name)
    steps = dict(zip(time.dimensions, time.shape, strict=True))
    if not time.size:
        return Stamps(steps, np.zeros(0, ROW), {}, None)
    rows = _rows(ours, axes.dates(time.name).ravel())
    if run is not None:
        rows["issued"] = axes.runs(run, time).ravel()
    return Stamps(steps, rows, axes.attrs[time.name], axes.bounds(time.name))


def _rows(ours: Variable, times: np.ndarray) -> np.ndarray:
    rows = np.zeros(len(times), ROW)
    rows["name"], rows["member"], rows["issued"] = ours.name, NO_MEMBER, np.datetime64("NaT")
    rows["time"] = rows["start"] = rows["end"] = times
    return rows
