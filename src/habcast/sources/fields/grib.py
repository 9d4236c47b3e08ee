"""The 13 GFS fields from GRIB2.

ecCodes spends as long opening a message as decoding a small one, and a whole file has hundreds that we do not want.
So `messages` picks by the section headers, and ecCodes decodes the grids and values of the matches alone.
Octet positions follow WMO Manual 306, FM 92 GRIB edition 2.
"""

import mmap
import struct
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields.blocks import BLOCK_VALUES, NAMES, ROW, Block, Cut, Span, check_size, cut


class GribField(NamedTuple):
    name: str  # as index lines spell it
    variable: str
    category: int  # of discipline 0
    numbers: tuple[int, ...]  # NCEP's, then WMO's if it differs
    height: int = 0  # metres above ground; 0 is the surface
    averaged: bool = True
    scale: float = 1  # ours = scale * GFS's + offset
    offset: float = 0

    @property
    def surface(self) -> int:
        """typeOfFirstFixedSurface."""
        return 103 if self.height else 1

    @property
    def level(self) -> str:
        """As index lines spell it."""
        return f"{self.height} m above ground" if self.height else "surface"


FIELDS = (
    GribField("TMP", "air_temperature", 0, (0,), height=2, averaged=False, offset=-273.15),
    GribField("RH", "relative_humidity", 1, (1,), height=2, averaged=False),
    GribField("UGRD", "eastward_wind", 2, (2,), height=10, averaged=False),
    GribField("VGRD", "northward_wind", 2, (3,), height=10, averaged=False),
    GribField("PRATE", "precipitation_flux", 1, (7,)),
    GribField("LHTFL", "surface_upward_latent_heat_flux", 0, (10,)),
    GribField("SHTFL", "surface_upward_sensible_heat_flux", 0, (11,)),
    GribField("UFLX", "surface_downward_eastward_stress", 2, (17,), scale=-1),
    GribField("VFLX", "surface_downward_northward_stress", 2, (18,), scale=-1),
    GribField("DSWRF", "surface_downwelling_shortwave_flux_in_air", 4, (192, 7)),
    GribField("DLWRF", "surface_downwelling_longwave_flux_in_air", 5, (192, 3)),
    GribField("USWRF", "surface_upwelling_shortwave_flux_in_air", 4, (193, 8)),
    GribField("ULWRF", "surface_upwelling_longwave_flux_in_air", 5, (193, 4)),
)
BY_NUMBER = {(field.category, number, field.surface): field for field in FIELDS for number in field.numbers}
# Product templates, plain and ensemble, and where those of a time range describe it.
INSTANTS, RANGES = (0, 1), {8: 46, 11: 49}
SECONDS = {0: 60, 1: 3600, 2: 86400, 10: 10800, 11: 21600, 12: 43200, 13: 1}  # code table 4.4
LONGEST_AVERAGE = timedelta(days=16)  # a whole GFS run
MISSING = 1e30  # ecCodes' default, 9999, could be a value
_cuts: dict[tuple[bytes, Box | None], tuple[Cut, np.ndarray]] = {}


class Message(NamedTuple):
    field: GribField
    issued: datetime  # UTC
    start: datetime
    end: datetime
    grid: bytes
    content: bytes  # a whole GRIB message with this field alone


def messages(path: Path, variables: Collection[str]) -> Iterator[Message]:
    """The file's fields among `variables`, in its order."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for sections in _products(data):
            try:
                found = _identify(data[sections[1]], data[sections[4]])
            except (struct.error, KeyError, ValueError, OverflowError) as error:
                raise _damaged(sections[4].start, "has an unreadable time, or averages over 16 days") from error
            if found and found[0].variable in variables:
                if data[sections[5]][5:9] > data[sections[3]][6:10]:  # ecCodes would allocate whatever it says
                    raise _damaged(sections[5].start, "has more values than grid points")
                body = b"".join(data[sections[number]] for number in sorted(sections))
                yield Message(*found, data[sections[3]], b"GRIB\0\0\0\2%b%b7777" % ((len(body) + 20).to_bytes(8), body))


def read_times(path: Path, variables: Collection[str]) -> np.ndarray:
    """Every start and end in the file, without decoding it."""
    return np.array([(message.start, message.end) for message in messages(path, variables)], "M8[s]").ravel()


def read(path: Path, variables: Collection[str], region: Box | None, span: Span | None) -> Iterator[Block]:
    seen = set()
    grid: Cut | None = None
    rows: list[tuple] = []
    fields: list[np.ndarray] = []
    for message in messages(path, variables):
        field, issued, start, end, *_ = message
        if message[:5] in seen or (span and (end < span[0] or start > span[1])):
            continue
        seen.add(message[:5])
        part, values = _decode(message, region)
        if grid and (part is not grid or len(fields) * values.size > BLOCK_VALUES):
            yield Block(grid.lat, grid.lon, np.array(rows, ROW), np.array(fields, "f4"))
            rows, fields = [], []
        grid = part
        rows.append((NAMES.index(field.variable), end, start, end, issued, False))
        fields.append(values)
    if grid:
        yield Block(grid.lat, grid.lon, np.array(rows, ROW), np.array(fields, "f4"))


def _products(data: mmap.mmap) -> Iterator[dict[int, slice]]:
    """The sections of each meteorological field. Fields that share a message inherit those they do not repeat."""
    end = 0
    while (start := data.find(b"GRIB", end)) >= 0:  # real files have stray bytes between messages
        head = data[start : start + 16]
        if head[7:8] == b"\1":
            raise HabcastError("it is GRIB edition 1. Get the data as GRIB2 or NetCDF.")
        end = start + int.from_bytes(head[8:]) - 4
        if not start + 16 < end < len(data) or data[end : end + 4] != b"7777":
            raise _damaged(start, "is truncated")
        sections, at, number, bitmap = {}, start + 16, 0, None
        while at < end:
            length, number = struct.unpack_from(">IB", data, at)
            if length < 5 or at + length > end or not 1 <= number <= 7:
                raise _damaged(start, "has a broken section")
            sections[number] = slice(at, at + length)
            if number == 6 and data[at + 5] == 0:
                bitmap = sections[6]
            elif number == 6 and data[at + 5] == 254 and bitmap:  # "as before"
                sections[6] = bitmap
            elif number == 7 and len(sections.keys() - {2}) < 6:
                raise _damaged(start, "lacks a section")
            elif number == 7 and head[6] == 0:
                yield sections
            at += length
        if number != 7:
            raise _damaged(start, "has no data")
    if data[-3:].endswith((b"G", b"GR", b"GRI")):
        raise _damaged(end + 4, "is truncated")


def _identify(origin: bytes, product: bytes) -> tuple[GribField, datetime, datetime, datetime] | None:
    template = int.from_bytes(product[7:9])
    if template not in INSTANTS and template not in RANGES:
        return None
    category, number, unit, lead, surface, decimals, level = struct.unpack_from(">BB6xBIBBI", product, 9)
    field = BY_NUMBER.get((category, number, surface))
    if not field or field.averaged != (template in RANGES) or (field.height and level != field.height * 10**decimals):
        return None
    issued = datetime(*struct.unpack_from(">H5B", origin, 12))
    start = issued + timedelta(seconds=lead * SECONDS[unit])
    if not field.averaged:
        return field, issued, start, start
    process, unit, length = struct.unpack_from(">BxBI", product, RANGES[template])
    if (window := timedelta(seconds=length * SECONDS[unit])) > LONGEST_AVERAGE:
        raise ValueError(window)
    return (field, issued, start, start + window) if process == 0 else None


def _decode(message: Message, region: Box | None) -> tuple[Cut, np.ndarray]:
    import eccodes  # a fifth of a second, which a warm cache never pays

    check_size(int.from_bytes(message.grid[6:10]))
    field, key, handle = message.field, (message.grid, region), None
    try:
        handle = eccodes.codes_new_from_message(message.content)
        if (known := _cuts.get(key)) is None:
            if (kind := eccodes.codes_get_string(handle, "gridType")) not in ("regular_ll", "regular_gg"):
                raise HabcastError(f"{field.name} is on a {kind} grid. Regrid it to latitude and longitude.")
            if len(_cuts) > 16:
                _cuts.clear()
            lat, lon = (eccodes.codes_get_double_array(handle, axis) for axis in ("latitudes", "longitudes"))
            known = _cuts[key] = _locate(lat, lon, region)
        eccodes.codes_set_double(handle, "missingValue", MISSING)
        values = eccodes.codes_get_double_array(handle, "values")[known[1]]
    except (eccodes.CodesInternalError, IndexError) as error:
        raise HabcastError(f"{field.name} cannot be decoded ({error}). Download the file again.") from error
    finally:
        if handle:
            eccodes.codes_release(handle)
    values[values == MISSING] = np.nan
    return known[0], values * field.scale + field.offset


def _locate(lat: np.ndarray, lon: np.ndarray, region: Box | None) -> tuple[Cut, np.ndarray]:
    """The cut, and where each of its points is among the values, whichever way they scan."""
    index: np.ndarray = np.arange(len(lat))
    if len(lat) > 1 and lat[0] != lat[1]:
        index = index.reshape(-1, np.count_nonzero(lon == lon[0])).T
    else:
        index = index.reshape(-1, np.count_nonzero(lat == lat[0]))
    part = cut(lat[index[:, 0]], lon[index[0]], region)
    return part, index[np.ix_(part.rows, part.columns)]


def _damaged(offset: int, problem: str) -> HabcastError:
    return HabcastError(f"the GRIB message at byte {offset:,} {problem}. Delete the file and download it again.")
