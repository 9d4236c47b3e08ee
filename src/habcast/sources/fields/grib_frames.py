"""Split a GRIB file into fields by the lengths in its headers, and check that those lengths add up.

Octet positions follow WMO Manual 306, FM 92 GRIB, counted from zero.
"""

import mmap
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from habcast.errors import HabcastError

END = b"7777"
ORIGIN, LOCAL, GRID, PRODUCT, PACKING, BITMAP, DATA = range(1, 8)  # the sections of edition 2
HAS_BITMAP, SAME_BITMAP, NO_BITMAP = 0, 254, 255
SIMPLE, COMPLEX, DIFFERENCED = 0, 2, 3  # packing templates
PADDING = 4  # bytes that an encoder may add to the packed values
LONG_FLAG, LONG_UNIT = 0x800000, 120  # how edition 1 gives a length of over 8 MB

type Bytes = mmap.mmap | bytes


class Frame(NamedTuple):
    """Where one field is. The sections of edition 1 go by the numbers of their counterparts."""

    edition: int
    discipline: int
    whole: slice
    sections: dict[int, slice]


def frames(data: Bytes) -> Iterator[Frame]:
    end = 0
    while (start := data.find(b"GRIB", end)) >= 0:  # real files have stray bytes between messages
        _check_between(data, end, start)
        head = data[start : start + 16]
        edition = int.from_bytes(head[7:8])
        end = start + int.from_bytes(head[4:7] if edition == 1 else head[8:])
        if edition == 1 and end - start > LONG_FLAG and data[end - 4 : end] != END:
            rounded = start + (end - start - LONG_FLAG) * LONG_UNIT
            end = data.rfind(END, rounded - LONG_UNIT, rounded + 4) + 4
        if not start + 20 < end <= len(data) or data[end - 4 : end] != END:
            raise damaged(start, "is truncated")
        if edition == 1:
            yield Frame(1, 0, slice(start, end), _sections_1(data, start, end - 4))
        elif edition == 2:
            yield from (Frame(2, head[6], slice(start, end), found) for found in _sections_2(data, start, end - 4))
        else:
            raise damaged(start, f"claims to be of edition {edition}")
    _check_between(data, end, len(data))
    if data[-3:].endswith((b"G", b"GR", b"GRI")):
        raise damaged(end, "is truncated")


def content(data: Bytes, frame: Frame) -> bytes:
    """A whole message with this field alone."""
    if frame.edition == 1:
        return data[frame.whole]
    _check_packing(data, frame)
    return wrapped(frame.discipline, [data[frame.sections[number]] for number in sorted(frame.sections)])


def wrapped(discipline: int, sections: Sequence[bytes | bytearray | memoryview]) -> bytes:
    """A message of edition 2."""
    return b"".join([b"GRIB\0\0%c\2" % discipline, (sum(map(len, sections)) + 20).to_bytes(8), *sections, END])


def damaged(offset: int, problem: str) -> HabcastError:
    return HabcastError(f"the GRIB message at byte {offset:,} {problem}. Delete the file and download it again.")


def _check_between(data: Bytes, start: int, end: int) -> None:
    """Stray bytes that give their own length as a message would are one whose first letters are damaged."""
    head = data[start : min(end, start + 16)]
    length = int.from_bytes(head[4:7] if head[7:8] == b"\1" else head[8:])
    if len(head) < length <= end - start and data[start + length - 4 : start + length] == END:
        raise damaged(start, "has lost its beginning")


def _sections_1(data: Bytes, start: int, end: int) -> dict[int, slice]:
    grid = start + 8 + int.from_bytes(data[start + 8 : start + 11])
    after = grid + int.from_bytes(data[grid : grid + 3]) * (data[start + 15] >> 7)  # the grid is optional
    if not start + 36 <= grid <= after < end:
        raise damaged(start, "has a broken section")
    return {PRODUCT: slice(start + 8, grid), GRID: slice(grid, after)}


def _sections_2(data: Bytes, start: int, end: int) -> Iterator[dict[int, slice]]:
    """Fields that share a message inherit the sections that they do not repeat."""
    sections, at, number, bitmap = {}, start + 16, 0, None
    while at < end:
        length, number = struct.unpack_from(">IB", data, at)
        if length < 5 or at + length > end or not ORIGIN <= number <= DATA:
            raise damaged(start, "has a broken section")
        sections[number] = slice(at, at + length)
        if number == BITMAP and data[at + 5] == HAS_BITMAP:
            bitmap = sections[BITMAP]
        elif number == BITMAP and data[at + 5] == SAME_BITMAP and bitmap:
            sections[BITMAP] = bitmap
        elif number == DATA:
            if len(sections.keys() - {LOCAL}) < 6:
                raise damaged(start, "lacks a section")
            yield dict(sections)
        at += length
    if number != DATA:
        raise damaged(start, "has no data")


def _check_packing(data: Bytes, frame: Frame) -> None:
    """ecCodes trusts these counts: it allocates what they say, and unpacks noise or aborts where they are wrong."""
    sections, start = frame.sections, frame.whole.start
    packing, size = data[sections[PACKING]].ljust(49, b"\0"), sections[DATA].stop - sections[DATA].start - 5
    points = int.from_bytes(data[sections[GRID]][6:10])
    count, template, bits = struct.unpack_from(">IH8xB", packing, 5)
    if count > points:
        raise damaged(start, "has more values than grid points")
    if count < points and data[sections[BITMAP].start + 5] == NO_BITMAP:
        raise damaged(start, "has fewer values than grid points")
    sound = True
    if template == SIMPLE:
        sound = 0 <= size - whole_bytes(count * bits) <= PADDING
    elif template in (COMPLEX, DIFFERENCED):
        groups, width_bits, length_bits, order, octets = struct.unpack_from(">IxB9xBBB", packing, 31)
        described = sum(whole_bytes(groups * each) for each in (bits, width_bits, length_bits))
        sound = groups <= count and (not groups or not size or described + (order + 1) * octets <= size)
    if not sound:
        raise damaged(start, "is damaged: its packing does not fit its length")


def whole_bytes(bits: int) -> int:
    return -(-bits // 8)
