"""Daily means of stored readings, on the study's local day."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from habcast.files import atomic
from habcast.sources.fields.blocks import BLOCK_VALUES, NEVER_NEGATIVE
from habcast.sources.fields.store import VALUES, Grid, read_store
from habcast.sources.fields.weights import HOUR, Piece, Plan, plan_averages, plan_instants, undo_running
from habcast.variables import VARIABLES, Variables

DAY = 24 * HOUR
# A hole this long leaves a day unknown. Six hours can hold most of a day's sunlight; the sea changes more slowly.
WEATHER_HOLE, OCEAN_HOLE = 6 * HOUR, 12 * HOUR
LONGEST_PIECE = 25 * HOUR  # the longest local day; a longer average says too little about any one day
NO_RUN = np.iinfo("i8").min


def daily_fields(
    folder: Path,
    target: Path,
    *,
    timezone: str,
    set_aside: Collection[int],
    issued_by: pd.Timestamp | None = None,
    variables: Variables = VARIABLES,
) -> None:
    """Write a NetCDF of daily means per grid of the readings in `folder`, finest grid first.

    `issued_by`, in UTC unless it has a zone, leaves out later runs, and later readings that name no run.
    """
    table, grids = read_store(folder)
    table = _on_the_clock(table[~table["reading"].isin(set_aside) & (table["valid_cells"] > 0)], timezone)
    if issued_by is not None:
        table = table[table["issued"] <= issued_by.timestamp()]
    finest_first = sorted(table["grid"].unique(), key=lambda number: (_cell_area(grids[number]), number))
    with atomic(target) as scratch, (folder / VALUES).open("rb", buffering=0) as values:
        scratch.mkdir()
        for rank, number in enumerate(finest_first):
            path = scratch / f"grid-{rank:05}.nc"
            _write(table[table["grid"] == number], grids[number], values, variables, timezone, path)


def open_daily_fields(target: Path) -> list[xr.Dataset]:
    """Lazily. Each variable has two coordinates along time.

    `VARIABLE_covered` is the share of the day that had data. `VARIABLE_issued` is the newest run in the day's mean,
    in UTC. It is NaT where the day is unknown, or where its readings name no run.
    """
    return [xr.open_dataset(path, engine="netcdf4", cache=False) for path in sorted(target.glob("grid-*.nc"))]


def _on_the_clock(table: pd.DataFrame, timezone: str) -> pd.DataFrame:
    """Times as seconds, with the mean of a date moved onto that local day."""
    table = _day_by_day(table)
    start, end, issued = (table[key].to_numpy("M8[s]").astype(int) for key in ("start", "end", "issued"))
    daily, date = table["daily"].to_numpy(), (start + end) // 2 // DAY
    start[daily], end[daily] = _midnights(date[daily], timezone), _midnights(date[daily] + 1, timezone)
    # What names no run is an analysis, known at its own time. A date's mean counts as known from that day's noon.
    noon = _midnights(date - table["age"].to_numpy(), timezone) + DAY // 2
    issued = np.where(table["issued"].notna(), issued, np.where(daily, noon, end))
    return table.assign(start=start, end=end, issued=issued, of_run=table["issued"].notna())


def _day_by_day(table: pd.DataFrame) -> pd.DataFrame:
    """A composite becomes the mean of each date that it stands for, with its `age` in days. The newest comes first."""
    if not table["composite"].any():
        return table.assign(age=0)
    day, composites = pd.Timedelta(days=1), table[table["composite"]].sort_values("start", ascending=False)
    dates = composites.loc[composites.index.repeat((composites["end"] - composites["start"]).dt.days)]
    age = dates.groupby(level=0).cumcount().to_numpy()
    dates = dates.assign(age=age, start=dates["start"] + age * day, end=dates["start"] + (age + 1) * day)
    return pd.concat([table[~table["composite"]].assign(age=0), dates], ignore_index=True)


def _midnights(dates: np.ndarray, timezone: str) -> np.ndarray:
    """When local days, counted from 1970, begin. Where clocks change at midnight, a day starts as early as it can."""
    local = pd.DatetimeIndex(dates.astype("M8[D]").astype("M8[s]"))
    return local.tz_localize(timezone, ambiguous=np.ones(len(dates), bool), nonexistent="shift_forward").asi8


def _write(table: pd.DataFrame, grid: Grid, values: BinaryIO, variables: Variables, timezone: str, path: Path) -> None:
    dates = np.arange(table["start"].min() // DAY - 1, table["end"].max() // DAY + 3)
    midnights = _midnights(dates, timezone).tolist()
    # Only days that a reading touches are written, so the months between seasons cost nothing.
    touched = np.zeros(len(dates) + 1, int)
    np.add.at(touched, np.searchsorted(midnights, table["start"], "right") - 1, 1)
    np.add.at(touched, np.searchsorted(midnights, np.maximum(table["start"], table["end"] - 1), "right"), -1)
    days = np.flatnonzero(touched.cumsum()).tolist()
    shape = len(grid[0]), len(grid[1])
    length = 1 + BLOCK_VALUES // (shape[0] * shape[1])  # days held at once
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"Conventions": "CF-1.11", "title": f"Daily means on the local day of {timezone}"})
        for axis, points, units in (
            ("time", dates[days], "days since 1970-01-01"),
            ("lat", grid[0], "degrees_north"),
            ("lon", grid[1], "degrees_east"),
        ):
            file.createDimension(axis, len(points))
            file.createVariable(axis, points.dtype, axis).units = units
            file[axis][:] = points
        for name, readings in table.groupby("variable", observed=True):
            variable = file.createVariable(name, "f4", ("time", "lat", "lon"), fill_value=np.nan)
            variable.setncatts(variables[name].attributes)
            variable.coordinates = f"{name}_covered {name}_issued"
            issued = file.createVariable(f"{name}_issued", "i8", "time", fill_value=NO_RUN)
            issued.setncatts({"long_name": "newest model run used", "units": "seconds since 1970-01-01"})
            covered = file.createVariable(f"{name}_covered", "f4", "time")
            covered.setncatts({"long_name": "share of the day with data", "units": "1"})
            plans = _plans(readings, midnights, days, variables[name].ocean)
            for first in range(0, len(days), length):
                batch = list(islice(plans, length))
                means = np.array([_mean(plan, values, shape) for plan in batch], "f4")
                # Packing error can take a difference of running averages just below zero.
                variable[first : first + len(batch)] = means.clip(0) if name in NEVER_NEGATIVE else means
                covered[first : first + len(batch)] = [plan.covered for plan in batch]
                issued[first : first + len(batch)] = [_newest_run(plan) for plan in batch]


def _newest_run(plan: Plan) -> int:
    return max((piece.issued for piece, _ in plan.weights if piece.of_run), default=NO_RUN)


def _plans(readings: pd.DataFrame, midnights: list[int], days: list[int], ocean: bool) -> Iterator[Plan]:
    """One variable's plan for each of `days`. That of a day too partial has no weights."""
    columns = (readings[key].tolist() for key in ("start", "end", "issued", "offset", "of_run"))
    pieces = [
        Piece(start, end, issued, ((offset, 1),), of_run)
        for start, end, issued, offset, of_run in zip(*columns, strict=True)
    ]
    averages, instants = defaultdict(list), defaultdict(list)
    for piece in undo_running([piece for piece in pieces if piece.end > piece.start]):
        if piece.end - piece.start > LONGEST_PIECE:
            continue
        for day in range(bisect_right(midnights, piece.start) - 1, bisect_left(midnights, piece.end)):
            averages[day].append(piece)
    for piece in pieces:
        if piece.end == piece.start:
            instants[bisect_right(midnights, piece.end) - 1].append(piece)
    for day in days:
        start, end = midnights[day : day + 2]
        plan = plan_averages(averages.pop(day, []), start, end)
        if day in instants:
            plan = min(plan, plan_instants(instants[day], start, end), key=lambda plan: plan.hole)
        usable = plan.hole < (OCEAN_HOLE if ocean else WEATHER_HOLE) or (ocean and _once_a_day(instants, day))
        yield plan if usable else plan._replace(weights=[])


def _once_a_day(instants: dict[int, list[Piece]], day: int) -> bool:
    """Whether the day has a snapshot of a product that gives no more, and not the remnant of a finer series."""
    times = sorted({piece.end for near in (day - 1, day, day + 1) for piece in instants.get(near, ())})
    return day in instants and bool((np.diff(times) >= DAY).all())


def _mean(plan: Plan, values: BinaryIO, shape: tuple[int, int]) -> np.ndarray:
    """A cell that is masked for half of the covered time or more is unknown."""
    if not plan.weights:
        return np.full(shape, np.nan)
    fields = np.zeros((len(plan.weights), shape[0] * shape[1]))
    for field, (piece, _) in zip(fields, plan.weights, strict=True):
        for offset, factor in piece.terms:
            values.seek(offset)
            field += np.multiply(np.frombuffer(values.read(4 * len(field)), "f4"), factor, dtype=float)
    weights, valid = np.array([[weight] for _, weight in plan.weights]), np.isfinite(fields)
    share = (weights * valid).sum(axis=0)
    total = (weights * fields).sum(axis=0, where=valid)
    return (total / np.where(share > 0.501 * weights.sum(), share, np.nan)).reshape(shape)


def _cell_area(grid: Grid) -> float:
    return round(float(np.prod([np.ptp(axis) / (len(axis) - 1) if len(axis) > 1 else 360 for axis in grid])), 7)
