"""Readings from GRIB of either edition. `grib_filter` picks the messages, and cfgrib decodes those alone."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from habcast.config.sources import NO_HINTS, Accumulation, Hints
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import totals
from habcast.sources.fields.blocks import BLOCK_VALUES, ROW, Block, Span, check_size, cut
from habcast.sources.fields.curved import Picks, check_not_turned, resample
from habcast.sources.fields.grib_filter import Message, messages
from habcast.sources.fields.grib_groups import first_points
from habcast.sources.fields.grib_tables import BY_NUMBER, ECMWF, FIELDS, GribField

if TYPE_CHECKING:
    import cfgrib

__all__ = ["BY_NUMBER", "FIELDS", "GribField", "Message", "messages", "prepare", "read", "read_times"]

REGULAR, REDUCED, ROTATED = ("regular_ll", "regular_gg"), ("reduced_gg", "reduced_ll"), ("rotated_ll", "rotated_gg")
PROJECTED = ("lambert", "polar_stereographic", "mercator", "lambert_azimuthal_equal_area")
NORTHWARD, OFFSET_ROWS = 0b0100_0000, 0b0000_1111  # in the scanning mode
ROUNDING = 0.002  # degrees; edition 1 keeps three decimals
GRIDS_KEPT = 16


class Layout(NamedTuple):
    """What all messages on one grid share."""

    picks: Picks
    points: int
    lines: tuple[int, ...]  # the shape in which values are stored if alternate lines run backwards, or else empty
    turned: bool  # vectors follow the grid's axes, which are not east and north


_layouts: dict[tuple[bytes, Box | None], Layout] = {}


@cache
def prepare() -> None:
    """Load cfgrib and ecCodes' definitions, which a warm cache never needs, once for all children to inherit."""
    import cfgrib

    cfgrib.Message.from_sample_name("GRIB2")


def read_times(path: Path, variables: Collection[str], hints: Hints = NO_HINTS) -> np.ndarray:
    """Every start and end in the file, without decoding it."""
    return np.array([(message.start, message.end) for message in messages(path, variables)], "M8[s]").ravel()


def read(
    path: Path,
    variables: Collection[str],
    region: Box | None,
    span: Span | None,
    hints: Hints = NO_HINTS,
) -> Iterator[Block]:
    seen = set()
    since_run: dict[str, bool] = {}
    grid: Picks | None = None
    rows: list[tuple] = []
    fields: list[np.ndarray] = []
    for message in messages(path, variables):
        field, issued, start, end, *_ = message
        if _may_be_running(message):
            if field.variable not in since_run:
                since_run[field.variable] = _is_running(path, field, region, hints.accumulation)
            start = issued if since_run[field.variable] else start
        if message[:5] in seen or (span and (end < span[0] or start > span[1])):
            continue
        seen.add(message[:5])
        part, values = _decode(message, region)
        if grid and (part is not grid or len(fields) * values.size > BLOCK_VALUES):
            yield Block(grid.lat, grid.lon, np.array(rows, ROW), np.array(fields, "f4"))
            rows, fields = [], []
        grid = part
        rows.append((field.variable, end, start, end, issued, False, False, field.total, message.member, False, False))
        fields.append(values / (end - start).total_seconds() if field.total else values)
    if grid:
        yield Block(grid.lat, grid.lon, np.array(rows, ROW), np.array(fields, "f4"))


def _may_be_running(message: Message) -> bool:
    """ECMWF's totals run from the start of a forecast, except ERA5's. A header that says otherwise needs support."""
    like_era5 = message.issued.hour in totals.ERA5_RUNS
    return message.field.total and message.centre == ECMWF and message.start > message.issued and not like_era5


def _is_running(path: Path, field: GribField, region: Box | None, accumulation: Accumulation | None) -> bool:
    if accumulation:
        return accumulation in ("since_run", "since_midnight")
    steps = {}
    for message in messages(path, [field.variable]):
        grid, values = _decode(message, region)
        steps[message.issued, message.end] = values[totals.thinned(values.shape[0]), totals.thinned(values.shape[1])]
    if len({values.shape for values in steps.values()}) > 1:
        raise totals.unclear(field.name, "is on several grids")
    runs = np.array([run for run, _ in sorted(steps)], "M8[s]")
    sample = np.array([steps[key].ravel() for key in sorted(steps)])
    return totals.belies_its_steps(
        field.name, totals.trend(sample, runs, field.variable), totals.is_land_grid(grid.lon)
    )


def _decode(message: Message, region: Box | None) -> tuple[Picks, np.ndarray]:
    from cfgrib.dataset import get_values_in_order
    from cfgrib.messages import MISSING_VAUE_INDICATOR

    field, key = message.field, (message.grid, region)
    if (layout := _layouts.get(key)) is None:
        if len(_layouts) > GRIDS_KEPT:
            _layouts.clear()
        with _opened(message) as opened:
            layout = _layouts[key] = _layout(opened, field.name, region)
    check_not_turned(field.name, field.variable, turned=layout.turned)
    shorter = None if layout.lines else first_points(message.content, layout.picks.index.max(initial=0) + 1)
    with _opened(message._replace(content=shorter or message.content)) as opened:
        stored = np.atleast_1d(get_values_in_order(opened, layout.lines))
        values = layout.picks.take(stored if shorter else stored.reshape(layout.points))
    values[values == MISSING_VAUE_INDICATOR] = np.nan
    if (np.abs(values) > MISSING_VAUE_INDICATOR).any():
        raise HabcastError(f"{field.name} is damaged: it unpacks to impossible values. Download the file again.")
    return layout.picks, values * field.scale + field.offset


@contextmanager
def _opened(message: Message) -> Iterator[cfgrib.Message]:
    import cfgrib
    import eccodes

    try:
        yield cfgrib.Message(eccodes.codes_new_from_message(message.content), errors="raise")
    except (eccodes.CodesInternalError, KeyError, IndexError, ValueError, MemoryError) as error:
        raise HabcastError(f"{message.field.name} cannot be decoded ({error}). Download the file again.") from error


def _layout(opened: cfgrib.Message, name: str, region: Box | None) -> Layout:
    kind, points = opened["gridType"], opened.get("numberOfDataPoints", 0)
    check_size(points)
    unplaced = HabcastError(
        f"{name} is on a {kind} grid whose points cannot be placed. Regrid it, for example with cdo remapbil."
    )
    if kind not in (*REGULAR, *REDUCED, *ROTATED, *PROJECTED) or opened["scanningMode"] & OFFSET_ROWS:
        raise unplaced
    by_column, alternating = opened["jPointsAreConsecutive"], opened.get("alternativeRowScanning", 0)
    if kind in REDUCED:
        if by_column or alternating:
            raise unplaced
        return Layout(resample(opened["latitudes"], opened["longitudes"], region), points, (), turned=False)
    lines = (opened["Nx"], opened["Ny"]) if by_column else (opened["Ny"], opened["Nx"])
    if lines[0] * lines[1] != points:
        raise ValueError("its rows and columns do not make up its points")
    if alternating:
        _straighten(opened, kind, lines[0])
    # ecCodes places the points of a projection as if they ran east and north, whatever the message says.
    if kind not in REGULAR and opened["scanningMode"] not in ((NORTHWARD,) if kind in PROJECTED else (NORTHWARD, 0)):
        raise unplaced
    lat, lon = (np.reshape(opened[axis], lines) for axis in ("latitudes", "longitudes"))
    if kind in REGULAR:
        index = np.arange(points).reshape(lines)
        lat, lon, index = (lat.T, lon.T, index.T) if by_column else (lat, lon, index)
        _check_steps(opened, lat[:, 0], lon[0])
        part = cut(lat[:, 0], lon[0], region)
        picks = Picks(part.lat, part.lon, index[np.ix_(part.rows, part.columns)], None)
    else:
        picks = resample(lat, lon, region)
    turned = kind not in (*REGULAR, "mercator") and bool(opened.get("uvRelativeToGrid", 1))
    return Layout(picks, points, lines if alternating else (), turned)


def _straighten(opened: cfgrib.Message, kind: str, lines: int) -> None:
    """Describe the grid as it is once cfgrib has reversed every second line.

    After an even number of lines, the last point stored is level with the first, and some encoders name that one.
    """
    opened["alternativeRowScanning"] = 0
    if kind in PROJECTED or lines % 2:
        return
    if opened["jPointsAreConsecutive"]:
        axis, length = "latitude", (opened["Ny"] - 1) * opened["jDirectionIncrementInDegrees"]
        length *= 1 if opened["jScansPositively"] else -1
    else:
        axis, length = "longitude", (opened["Nx"] - 1) * opened["iDirectionIncrementInDegrees"]
        length *= -1 if opened["iScansNegatively"] else 1
    if (first := opened[f"{axis}OfFirstGridPointInDegrees"]) == opened[f"{axis}OfLastGridPointInDegrees"]:
        opened[f"{axis}OfLastGridPointInDegrees"] = first + length if axis == "latitude" else (first + length) % 360


def _check_steps(opened: cfgrib.Message, lat: np.ndarray, lon: np.ndarray) -> None:
    """A grid gives its corners and its steps, so damage to either shows."""
    for letter, axis in (("j", lat), ("i", np.unwrap(lon, period=360))):
        stated = opened.get(f"{letter}DirectionIncrementInDegrees", 0)
        if len(axis) > 1 and 0 < stated < 360 and np.abs(np.abs(np.diff(axis)) - stated).max() > ROUNDING:
            raise ValueError("its grid's corners and steps disagree")
