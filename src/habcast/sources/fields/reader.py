"""Read one gridded file, whatever its format."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import numpy as np
import xarray as xr

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import grib, netcdf
from habcast.sources.fields.blocks import NAMES, ROW, Block

MAX_VALUES = 250_000_000  # that `read_fields` holds; ingest streams, and has no such limit
READERS = {b"GRIB": grib, b"\x89HDF": netcdf, b"CDF\1": netcdf, b"CDF\2": netcdf, b"CDF\5": netcdf}


def is_gridded(path: Path) -> bool:
    return _reader(path) is not None


def read_fields(path: Path, *, variables: Collection[str] | None = None, region: Box | None = None) -> list[xr.Dataset]:
    """The file's field readings, a Dataset per grid; none if it holds none of `variables`.

    Beyond the coordinates in `forms`, a reading has `time`, the file's own stamp, and `daily`, true for the mean of
    a date. Averages are as the file gives them, still running.
    """
    grids: dict[tuple[bytes, bytes], list[Block]] = {}
    held = 0
    with reading(path, str(path)) as reader:
        for block in reader.read(path, NAMES if variables is None else variables, region, None):
            if (held := held + block.values.size) > MAX_VALUES:
                raise HabcastError(f"over {MAX_VALUES:,} values are too many to show at once. Choose a position.")
            grids.setdefault((block.lat.tobytes(), block.lon.tobytes()), []).append(block)
    return [_dataset(blocks, str(path)) for blocks in grids.values()]


@contextmanager
def reading(path: Path, label: str) -> Iterator[ModuleType]:
    """The module that reads `path`. Errors inside the block gain the file's name."""
    try:
        if (reader := _reader(path)) is None:
            raise HabcastError(
                "it is neither GRIB nor NetCDF. If a download failed, delete it; otherwise narrow the source's files."
            )
        yield reader
    except HabcastError as error:
        raise HabcastError(f"{label}: {error}") from error


def _reader(path: Path) -> ModuleType | None:
    with path.open("rb") as stream:
        return READERS.get(stream.read(4))


def _dataset(blocks: list[Block], file: str) -> xr.Dataset:
    rows = np.concatenate([block.rows for block in blocks])
    coords = {key: rows[key] for key in ROW.names or ()}
    coords |= {"name": np.array(NAMES)[rows["name"]], "file": np.full(len(rows), file)}
    return xr.Dataset(
        {"value": (("reading", "lat", "lon"), np.concatenate([block.values for block in blocks]))},
        {"lat": blocks[0].lat, "lon": blocks[0].lon} | {key: ("reading", values) for key, values in coords.items()},
    )
