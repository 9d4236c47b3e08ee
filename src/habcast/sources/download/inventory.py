"""Byte ranges from a GRIB index, whose lines are `record:offset:d=YYYYMMDDHH:NAME:level:time:`."""

import re
from collections.abc import Sequence
from itertools import pairwise

from habcast.sources.fields.grib import GribField

LINE = re.compile(rb"^[0-9.]+:([0-9]{1,15}):d=[0-9]+:([^:\n]*):([^:\n]*):([^:\n]*)", re.MULTILINE)


def byte_ranges(index: bytes, fields: Sequence[GribField]) -> list[str] | None:
    """HTTP ranges that hold the fields, with neighbours joined. None unless the index lists them all."""
    wanted = {(field.name.encode(), field.level.encode(), field.averaged) for field in fields}
    offsets: set[int] = set()
    starts: dict[tuple[bytes, bytes, bool], int] = {}
    for offset, name, level, step in LINE.findall(index):
        offsets.add(int(offset))
        if (key := (name, level, b" ave" in step)) in wanted:
            starts.setdefault(key, int(offset))
    if len(starts) < len(wanted):
        return None
    following = dict(pairwise(sorted(offsets)))  # records that share a message share an offset
    spans: list[tuple[int, int | None]] = []
    for start in sorted(set(starts.values())):
        first = spans.pop()[0] if spans and spans[-1][1] == start else start
        spans.append((first, following.get(start)))
    return [f"{first}-{end - 1 if end else ''}" for first, end in spans]
