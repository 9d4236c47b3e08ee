"""Pick our fields from a GRIB file by their headers.

ecCodes spends as long opening a message as decoding a small one, and a whole file has hundreds that we do not want.
Octet positions follow WMO Manual 306, FM 92 GRIB, counted from zero.
"""

import mmap
import struct
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from habcast.errors import HabcastError
from habcast.sources.fields import grib_tables as tables
from habcast.sources.fields.blocks import LONGEST_TOTAL, NO_MEMBER
from habcast.sources.fields.grib_frames import GRID, ORIGIN, PRODUCT, Frame, content, damaged, frames
from habcast.sources.fields.grib_tables import ECMWF, GribField, Step

SECONDS_2 = {0: 60, 1: 3600, 2: 86400, 10: 10800, 11: 21600, 12: 43200, 13: 1}  # code table 4.4
SECONDS_1 = SECONDS_2 | {13: 900, 14: 1800, 254: 1}  # code table 4
# Product templates of edition 2, and where those of a time range describe it.
INSTANTS, RANGES = (0, 1, 2), {8: 46, 11: 49, 12: 48}
MEMBERS, DERIVED = (1, 11), (2, 12)
MEANS = (0, 1)  # of all members, in code table 4.7; the others are spreads, extremes and clusters
ERRORS = (6, 7)  # in code table 4.3: the field is the error of a forecast or an analysis
STEPS_2: dict[int, Step] = {0: "average", 1: "total"}  # code table 4.10
STEPS_1: dict[int, Step] = {0: "instant", 1: "instant", 10: "instant", 3: "average", 4: "total"}  # code table 5
TWO_OCTET_LEAD, FIRST_OF_MANY_RUNS = 10, 51  # in that table
SURFACES_1, ABOVE_GROUND_1 = (1, 102), 105  # code table 3
LOCAL_1 = 40  # where a centre's own part of an edition 1 header starts
# In ECMWF's part: types of data, and the streams of monthly means.
ECMWF_MEMBERS, ECMWF_SPREAD, ECMWF_MONTHLY = (10, 11), 18, (1043, 1071)
# In NCEP's: the mark of an ensemble, the type that is all its members, and the statistics that are values or means.
NCEP_ENSEMBLE, NCEP_ALL, NCEP_VALUES = 1, 5, (1, 2)


class Header(NamedTuple):
    field: GribField
    issued: datetime  # UTC
    start: datetime
    end: datetime
    centre: int
    member: int


class Message(NamedTuple):
    field: GribField
    issued: datetime  # UTC
    start: datetime
    end: datetime
    grid: bytes
    content: bytes  # a whole GRIB message with this field alone
    centre: int = tables.NCEP
    member: int = NO_MEMBER


def messages(path: Path, variables: Collection[str]) -> Iterator[Message]:
    """The file's fields among `variables`, in its order.

    Totals and ensemble members come last, and only where the file has no mean rate or ensemble mean in their place.
    """
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        given, waiting = set(), []
        for frame in frames(data):
            if header := _header(data, frame, variables):
                if header.field.total or header.member != NO_MEMBER:
                    waiting.append((header, frame))
                else:
                    given.add((header.field.variable, header.issued, header.end))
                    yield _message(data, frame, header)
        chosen: dict[tuple, Header] = {}
        for header, frame in sorted(waiting, key=lambda pair: (pair[0].member != NO_MEMBER, pair[0].field.total)):
            if (key := (header.field.variable, header.issued, header.end)) in given:
                continue
            first = chosen.setdefault(key, header)
            if first.member not in (header.member, NO_MEMBER):
                raise HabcastError(
                    f"its {header.field.name} has several ensemble members. Use the ensemble mean, or select one."
                )
            if (first.member, first.field.total) == (header.member, header.field.total):
                yield _message(data, frame, header)


def _message(data: mmap.mmap, frame: Frame, header: Header) -> Message:
    field, issued, start, end, centre, member = header
    tables.check_sign(field, centre)
    # Edition 1 may give a grid by its number alone.
    grid = data[frame.sections[GRID]] or data[frame.sections[PRODUCT]][4:7]
    return Message(field, issued, start, end, grid, content(data, frame), centre, member)


def _header(data: mmap.mmap, frame: Frame, variables: Collection[str]) -> Header | None:
    product = data[frame.sections[PRODUCT]]
    try:
        if frame.edition == 1:
            header = _header_1(product, variables)
        else:
            header = _header_2(frame.discipline, data[frame.sections[ORIGIN]], product, variables)
    except (struct.error, IndexError, KeyError, ValueError, OverflowError) as error:
        raise damaged(frame.whole.start, "has an unreadable time, or counts it in months") from error
    if header is None or (header.field.total and header.start == header.end):  # a run's first total is of no time
        return None
    if header.end < header.start:
        raise damaged(frame.whole.start, "ends before it starts")
    if header.end - header.start > LONGEST_TOTAL.item():
        raise _too_long(header.field)
    return header


def _header_2(discipline: int, origin: bytes, product: bytes, variables: Collection[str]) -> Header | None:
    template, centre = int.from_bytes(product[7:9]), int.from_bytes(origin[5:7])
    if template not in INSTANTS and template not in RANGES:
        return None
    category, number, process, unit, lead, surface, decimals, level = struct.unpack_from(">BBB5xBIBBI", product, 9)
    field = tables.edition_2(centre, discipline, category, number, surface)
    if not field or field.variable not in variables or process in ERRORS:
        return None
    if field is tables.RAIN and centre == tables.NCEP and template not in (*MEMBERS, *DERIVED):
        return None  # GFS's rain is PRATE. Its ensemble has this total alone.
    if (field.height and level != field.height * 10**decimals) or (template in DERIVED and product[34] not in MEANS):
        return None
    field = tables.with_step(field, STEPS_2.get(product[RANGES[template]]) if template in RANGES else "instant")
    if not field:
        return None
    issued = datetime(*struct.unpack_from(">H5B", origin, 12))
    start = end = issued + timedelta(seconds=lead * SECONDS_2[unit])
    if template in RANGES:
        ranges, unit, length = struct.unpack_from(">B6xBI", product, RANGES[template] - 5)
        if ranges > 1:
            raise _too_long(field)
        end = start + timedelta(seconds=length * SECONDS_2[unit])
    return Header(field, issued, start, end, centre, product[35] if template in MEMBERS else NO_MEMBER)


def _header_1(product: bytes, variables: Collection[str]) -> Header | None:
    table, centre, number, surface, level = struct.unpack_from(">BB3xBBH", product, 3)
    centre = ECMWF if product[25] == ECMWF else centre  # as sub-centre, it lends its tables
    field = tables.edition_1(centre, table, number)
    if not field or field.variable not in variables:
        return None
    at_height = (surface, level) == (ABOVE_GROUND_1, field.height)
    if not at_height and not (surface in SURFACES_1 and (not field.height or table > tables.LAST_WMO_TABLE)):
        return None
    year, month, day, hour, minute, unit, first, last, indicator = product[12:21]
    local = product[LOCAL_1:].ljust(10, b"\0")
    if indicator >= FIRST_OF_MANY_RUNS or (centre == ECMWF and int.from_bytes(local[3:5]) in ECMWF_MONTHLY):
        raise _too_long(field)
    step = STEPS_1.get(indicator)
    if step == "instant":
        first = last = 256 * first + last if indicator == TWO_OCTET_LEAD else first
        if field.total:  # ECMWF's forecasts stamp a total since their start as if it were an instant
            step, first = "total", 0
    if (member := _member_1(centre, local)) is None or not (field := tables.with_step(field, step)):
        return None
    issued = datetime(100 * (product[24] - 1) + year, month, day, hour, minute)
    start, end = (issued + timedelta(seconds=lead * SECONDS_1[unit]) for lead in (first, last))
    return Header(field, issued, start, end, centre, member)


def _member_1(centre: int, local: bytes) -> int | None:
    """None for an ensemble's spread."""
    if centre == ECMWF:
        kind, number = local[2], local[9]
        return None if kind == ECMWF_SPREAD else number if number or kind in ECMWF_MEMBERS else NO_MEMBER
    if centre == tables.NCEP and local[0] == NCEP_ENSEMBLE:
        kind, number, statistic = local[1:4]
        return None if statistic not in NCEP_VALUES else NO_MEMBER if kind == NCEP_ALL else NCEP_ALL * number + kind
    return NO_MEMBER


def _too_long(field: GribField) -> HabcastError:
    return HabcastError(f"its {field.name} is a mean of many runs, or of over 16 days. Use a daily or finer product.")
