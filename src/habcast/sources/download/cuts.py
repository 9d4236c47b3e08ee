"""Regional cuts of GFS files, as ordinary GRIB2."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path

import numpy as np

from habcast.grid.lattice import Box
from habcast.sources.download.failures import Refused
from habcast.sources.download.jobs import DECODING, Area
from habcast.sources.fields import grib

BITS = 24  # finer than GFS packs any of these fields
MAY_BE_FLAT = ("PRATE", "DSWRF", "USWRF")  # on a dry day, and at night
NCEP, FORECAST, INSTANT_TEMPLATE, AVERAGE_TEMPLATE, MEAN = 7, 1, 0, 8, 0  # entries of GRIB2's code tables


def cut_fields(path: Path, variables: Collection[str], area: Area, cycle: datetime, end: datetime) -> dict[str, bytes]:
    """A message for each variable that the file holds for this cycle and valid time, unless it is flat or has holes."""
    box = Box(area.south, area.west, area.north - area.south, area.east - area.west, 1, 1)
    originals = {
        (message.field.variable, message.start): message
        for message in grib.messages(path, variables)
        if (message.issued, message.end) == (cycle, end)
    }
    cuts: dict[str, bytes] = {}
    with DECODING:
        for block in grib.read(path, variables, box, None):
            for row, values in zip(block.rows, block.values, strict=True):
                message = originals.get((row["name"].decode(), row["start"].item()))
                if not message or (row["issued"].item(), row["end"].item()) != (cycle, end):
                    continue
                if is_usable(message.field, values):
                    as_gfs = (values.astype(float) - message.field.offset) / message.field.scale
                    cuts.setdefault(message.field.variable, _encode(message.content, block.lat, block.lon, as_gfs))
    return cuts


def is_usable(field: grib.GribField, values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (np.ptp(values) > 0 or field.name in MAY_BE_FLAT))


def encode_field(
    field: grib.GribField, cycle: datetime, hours: tuple[int, int], lat: np.ndarray, lon: np.ndarray, values: np.ndarray
) -> bytes:
    """A message as NCEP would have written it, for values that came in another format."""
    import eccodes

    keys = {
        "centre": NCEP,
        "dataDate": int(f"{cycle:%Y%m%d}"),
        "dataTime": 100 * cycle.hour,
        "typeOfProcessedData": FORECAST,
        "productDefinitionTemplateNumber": AVERAGE_TEMPLATE if field.averaged else INSTANT_TEMPLATE,
        "parameterCategory": field.category,
        "parameterNumber": field.numbers[0],
        "typeOfFirstFixedSurface": field.surface,
        "scaleFactorOfFirstFixedSurface": 0,
        "scaledValueOfFirstFixedSurface": field.height,
        **({"typeOfStatisticalProcessing": MEAN} if field.averaged else {}),
        "stepRange": f"{hours[0]}-{hours[1]}" if field.averaged else str(hours[1]),
    }
    with DECODING:
        handle = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
        try:
            for key, value in keys.items():
                eccodes.codes_set(handle, key, value)
            return _encode(eccodes.codes_get_message(handle), lat, lon, values)
        finally:
            eccodes.codes_release(handle)


def _encode(message: bytes, lat: np.ndarray, lon: np.ndarray, values: np.ndarray) -> bytes:
    """The message's own headers, around the values of a smaller grid in GFS's units and signs."""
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
        "iDirectionIncrementInDegrees": float(lon[1] - lon[0]),
        "jDirectionIncrementInDegrees": float(lat[1] - lat[0]),
        "bitmapPresent": 0,
        "packingType": "grid_simple",
        "decimalScaleFactor": 0,
        "bitsPerValue": BITS,
    }
    original = eccodes.codes_new_from_message(message)
    handle = eccodes.codes_clone(original, headers_only=True)
    try:
        for key, value in keys.items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set_values(handle, values.astype(float).ravel())
        return eccodes.codes_get_message(handle)
    finally:
        eccodes.codes_release(handle)
        eccodes.codes_release(original)
