"""Regional cuts of GFS files, as ordinary GRIB2."""

import threading
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

import numpy as np

from habcast.grid.lattice import Box
from habcast.sources.download.client import Refused
from habcast.sources.download.jobs import Area
from habcast.sources.fields import grib
from habcast.sources.fields.blocks import NAMES

BITS = 24  # finer than GFS packs any of these fields
MAY_BE_FLAT = ("PRATE", "DSWRF", "USWRF")  # on a dry day, and at night
_eccodes = threading.Lock()  # not every build is safe for threads


def cut_fields(path: Path, variables: Collection[str], area: Area, cycle: datetime, end: datetime) -> dict[str, bytes]:
    """A message for each variable that the file holds for this cycle and valid time, unless it is flat or has holes."""
    box = Box(area.south, area.west, area.north - area.south, area.east - area.west, 1, 1)
    originals = {
        (message.field.variable, message.start): message
        for message in grib.messages(path, variables)
        if (message.issued, message.end) == (cycle, end)
    }
    cuts: dict[str, bytes] = {}
    with _eccodes:
        for block in grib.read(path, variables, box, None):
            for row, values in zip(block.rows, block.values, strict=True):
                message = originals.get((NAMES[row["name"]], row["start"].item()))
                if not message or (row["issued"].item(), row["end"].item()) != (cycle, end):
                    continue
                if np.isfinite(values).all() and (np.ptp(values) > 0 or message.field.name in MAY_BE_FLAT):
                    cuts.setdefault(message.field.variable, _encode(message, block.lat, block.lon, values))
    return cuts


def _encode(message: grib.Message, lat: np.ndarray, lon: np.ndarray, values: np.ndarray) -> bytes:
    """The message's own headers, around the values of a smaller grid, back in GFS's units and signs."""
    import eccodes

    if any(len(axis) < 2 or np.ptp(np.diff(axis)) > 1e-4 for axis in (lat, lon)):
        raise Refused("the file is not on an even grid around the study")
    keys = {
        "Ni": len(lon),
        "Nj": len(lat),
        "scanningMode": 0b0100_0000,  # west to east, south to north
        "latitudeOfFirstGridPointInDegrees": float(lat[0]),
        "latitudeOfLastGridPointInDegrees": float(lat[-1]),
        "longitudeOfFirstGridPointInDegrees": float(lon[0] % 360),
        "longitudeOfLastGridPointInDegrees": float(lon[-1] % 360),
        "bitmapPresent": 0,
        "packingType": "grid_simple",
        "decimalScaleFactor": 0,
        "bitsPerValue": BITS,
    }
    original = eccodes.codes_new_from_message(message.content)
    handle = eccodes.codes_clone(original, headers_only=True)
    try:
        for key, value in keys.items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set_values(handle, (values.astype(float).ravel() - message.field.offset) / message.field.scale)
        return eccodes.codes_get_message(handle)
    finally:
        eccodes.codes_release(handle)
        eccodes.codes_release(original)
