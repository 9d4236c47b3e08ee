"""Cut a field with complex packing short, so that ecCodes unpacks it only as far as the last point that is needed.

Such a field is a run of groups of values. Three lists give each group's reference, width in bits and length, and the
values follow. No value depends on a later one. Octet positions follow WMO Manual 306, FM 92 GRIB, templates 5.2, 5.3,
7.2 and 7.3, counted from zero.
"""

import struct
from typing import NamedTuple

import numpy as np

from habcast.sources.fields.grib_frames import (
    BITMAP,
    COMPLEX,
    DATA,
    DIFFERENCED,
    NO_BITMAP,
    PACKING,
    frames,
    whole_bytes,
    wrapped,
)

COUNT, TEMPLATE, GROUPS, LAST_LENGTH = slice(5, 9), slice(9, 11), slice(31, 35), slice(42, 46)  # in the packing
DATA_HEAD = 5  # bytes before the data section's content
WIDEST = 24  # bits of a list's entry; wider ones are left to ecCodes
FEW_POINTS = 50_000  # a smaller field is unpacked sooner than it is cut


class Packing(NamedTuple):
    reference_bits: int
    groups: int
    least_width: int
    width_bits: int
    least_length: int
    length_step: int
    last_length: int
    length_bits: int
    order: int  # of the differences
    octets: int  # of each first value, and of the least difference


def first_points(message: bytes, needed: int) -> bytes | None:
    """A message of one field, with its first `needed` points and a few more. None if it must be unpacked whole.

    That includes a field whose lists do not add up, so damage is found as it would be without this.
    """
    if len(message) < FEW_POINTS or (frame := next(frames(message))).edition != 2:
        return None
    view = memoryview(message)
    sections = {number: view[at] for number, at in frame.sections.items()}
    header, data = bytearray(sections[PACKING]), sections[DATA][DATA_HEAD:]
    if int.from_bytes(header[TEMPLATE]) not in (COMPLEX, DIFFERENCED) or sections[BITMAP][5] != NO_BITMAP:
        return None
    packing = Packing(*struct.unpack_from(">B11xIBBIBIBBB", header.ljust(49, b"\0"), 19))
    entry_bits = packing.reference_bits, packing.width_bits, packing.length_bits
    if not packing.groups or max(entry_bits) > WIDEST:
        return None
    first_values = (packing.order + 1) * packing.octets
    *lists, values = np.cumsum([first_values, *(whole_bytes(packing.groups * bits) for bits in entry_bits)]).tolist()
    if values > len(data):
        return None
    widths = packing.least_width + _entries(data[lists[1] :], packing.groups, packing.width_bits)
    lengths = packing.least_length + packing.length_step * _entries(data[lists[2] :], packing.groups, entry_bits[2])
    lengths[-1] = packing.last_length
    points, bits = lengths.cumsum(), (lengths * widths).cumsum()
    if points[-1] != int.from_bytes(header[COUNT]) or values + whole_bytes(bits[-1]) > len(data):
        return None
    last = int(points.searchsorted(needed))
    for place, number in ((COUNT, points[last]), (GROUPS, last + 1), (LAST_LENGTH, lengths[last])):
        header[place] = int(number).to_bytes(4)
    kept = [
        data[:first_values],
        *(data[start : start + whole_bytes((last + 1) * size)] for start, size in zip(lists, entry_bits, strict=True)),
        data[values : values + whole_bytes(bits[last])],
    ]
    head = struct.pack(">IB", DATA_HEAD + sum(map(len, kept)), DATA)
    before = [header if number == PACKING else sections[number] for number in sorted(sections) if number != DATA]
    return wrapped(frame.discipline, [*before, head, *kept])


def _entries(data: memoryview, count: int, bits: int) -> np.ndarray:
    """`count` numbers of `bits` each. Each is cut from the four bytes that begin with its first."""
    padded = bytes(data[: whole_bytes(count * bits)]) + bytes(4)
    words = np.ndarray(len(padded) - 3, ">u4", padded, strides=1).astype("i8")
    start = np.arange(count) * bits
    return (words[start >> 3] >> (32 - bits - (start & 7))) & ((1 << bits) - 1)
