"""Readings of one grid as plain arrays, which cost far less per file than a Dataset does."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.variables import VARIABLES

MAX_POINTS = 50_000_000  # of one field; global HYCOM has 19 million
BLOCK_VALUES = 2_000_000
MARGIN = 2.1  # grid steps kept around a region; not a whole number, so that rounding never decides
SECOND, HOUR, DAY = (np.timedelta64(seconds, "s") for seconds in (1, 3600, 86400))
LONGEST_TOTAL = 16 * DAY  # a whole GFS run
NO_MEMBER = -1  # a single forecast, or an ensemble's mean
NEVER_NEGATIVE = [name for name in VARIABLES if name == "precipitation_flux" or "welling" in name]
ROW = np.dtype(
    [
        ("name", "S48"),
        ("time", "M8[s]"),  # the file's own stamp
        ("start", "M8[s]"),
        ("end", "M8[s]"),
        ("issued", "M8[s]"),  # NaT if the file names no run
        ("daily", "?"),  # the mean of a date, whatever the time zone
        ("presumed", "?"),  # daily by its stamp alone, which the source's other files may overrule
        ("total", "?"),  # the file held a sum, which is now a mean rate
        ("member", "i2"),  # of an ensemble
        ("composite", "?"),  # of several days. `start` and `end` are the dates that it stands for, which follow those.
        ("unstated", "?"),  # the file does not say how long a period it covers, but the source's other files may show
    ]
)
Span = tuple[np.datetime64, np.datetime64]  # UTC


class Block(NamedTuple):
    lat: np.ndarray
    lon: np.ndarray
    rows: np.ndarray  # ROW
    values: np.ndarray  # (row, lat, lon), float32

    def write(self, stream: BinaryIO) -> None:
        for array in (np.array(self.values.shape, "i8"), *self):
            stream.write(array.tobytes())


def read_blocks(stream: BinaryIO, span: Span | None) -> Iterator[Block]:
    """What `Block.write` wrote. Values outside `span` are not read."""
    while header := stream.read(24):
        count, height, width = np.frombuffer(header, "i8").tolist()
        lat, lon = np.frombuffer(stream.read(8 * height)), np.frombuffer(stream.read(8 * width))
        rows = np.frombuffer(stream.read(ROW.itemsize * count), ROW)
        wanted, size = overlaps(rows["start"], rows["end"], span), 4 * count * height * width
        if wanted.any():
            values = np.frombuffer(stream.read(size), "f4").reshape(count, height, width)
            yield Block(lat, lon, rows[wanted], values[wanted])
        else:
            stream.seek(size, 1)


def overlaps(start: np.ndarray, end: np.ndarray, span: Span | None) -> np.ndarray:
    return np.ones(len(start), bool) if span is None else (end >= span[0]) & (start <= span[1])


class Cut(NamedTuple):
    """Ascending axes, and where their points are in the file's."""

    lat: np.ndarray
    lon: np.ndarray
    rows: np.ndarray
    columns: np.ndarray


def cut(lat: np.ndarray, lon: np.ndarray, region: Box | None) -> Cut:
    """The part of a grid around `region`, with longitudes in the region's convention."""
    if not (np.isfinite(lon).all() and (np.abs(lat) <= 90.001).all()):
        raise HabcastError("its latitudes and longitudes are not all valid degrees. Correct its coordinates.")
    lon = np.unwrap(lon, period=360)
    lats, rows = np.unique(lat.round(5), return_index=True)
    lons, columns = np.unique((region.unwrap(lon) if region else lon).round(5), return_index=True)
    if region:
        tall, wide = _near(lats, lat, region.south, region.north), _near(lons, lon, region.west, region.east)
        if not (tall.any() and wide.any()):
            raise away(lat, lon, region)
        lats, rows, lons, columns = lats[tall], rows[tall], lons[wide], columns[wide]
    check_size(len(lats) * len(lons))
    return Cut(lats, lons, rows, columns)


def away(lat: np.ndarray, lon: np.ndarray, region: Box) -> HabcastError:
    return HabcastError(
        f"it covers {lat.min():g}..{lat.max():g} N, {lon.min():g}..{lon.max():g} E, away from "
        f"{region.south:g}..{region.north:g} N, {region.west:g}..{region.east:g} E. Use a file of that area."
    )


def check_size(points: int) -> None:
    if points > MAX_POINTS:
        raise HabcastError(f"a field of {points:,} points is over the limit of {MAX_POINTS:,}. Cut it to your coast.")


def _near(points: np.ndarray, axis: np.ndarray, low: float, high: float) -> np.ndarray:
    margin = MARGIN * np.abs(np.diff(axis)).max(initial=0.04)  # a lone point has no step
    return (points >= low - margin) & (points <= high + margin)
