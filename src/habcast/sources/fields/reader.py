"""Read one gridded file, whatever its format."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from habcast.config.sources import NO_HINTS, Hints
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields import grib, netcdf
from habcast.sources.fields.blocks import ROW, Block, Span
from habcast.sources.fields.formats import parts, plain_format
from habcast.sources.fields.isolation import File, isolated
from habcast.variables import VARIABLES, Variables

MAX_VALUES = 250_000_000  # that `read_fields` holds; ingest streams, and has no such limit
EARLIEST, LATEST = np.datetime64("1800", "s"), np.datetime64("2200", "s")
READERS = {"grib": grib, "netcdf": netcdf}


@dataclass(frozen=True)
class Reader:
    """What to take from files. A damaged one can end the process, so call the methods through `safely`."""

    variables: Variables
    region: Box | None
    hints: Hints

    def times(self, file: File) -> list[np.ndarray]:
        """Every start and end."""
        found = (READERS[kind].read_times(part, self.variables, self.hints) for kind, part in parts(file.path))
        return list(map(_credible, found))

    def blocks(self, file: File, span: Span | None) -> Iterator[Block]:
        for kind, part in parts(file.path):
            for block in READERS[kind].read(part, self.variables, self.region, span, self.hints):
                _credible(np.concatenate([block.rows[key] for key in ("start", "end", "issued")]))
                yield block

    def whole(self, file: File) -> list[Block]:
        blocks, held = [], 0
        for block in self.blocks(file, None):
            if (held := held + block.values.size) > MAX_VALUES:
                raise HabcastError(f"over {MAX_VALUES:,} values are too many to show at once. Choose a position.")
            blocks.append(block)
        return blocks


def safely[T](job: Callable[[File], T], files: Sequence[File]) -> list[T | HabcastError]:
    """The job's result for each file, or the reason why it has none."""
    if any(plain_format(file.path) == "grib" for file in files):
        grib.prepare()
    return isolated(job, files)


def read_fields(
    path: Path,
    *,
    variables: Collection[str] | None = None,
    region: Box | None = None,
    known: Variables = VARIABLES,
    hints: Hints = NO_HINTS,
) -> list[xr.Dataset]:
    """The file's field readings, a Dataset per grid; none if it holds none of `variables`.

    A reading's coordinates are those of `blocks.ROW`. Averages are as the file gives them, still running, and a
    total is given as its mean rate from `start` to `end`.
    """
    reader = Reader({name: known[name] for name in (known if variables is None else variables)}, region, hints)
    (blocks,) = safely(reader.whole, [File(path, str(path))])
    if isinstance(blocks, HabcastError):
        raise HabcastError(f"{path}: {blocks}") from blocks
    grids: dict[tuple[bytes, bytes], list[Block]] = {}
    for block in blocks:
        grids.setdefault((block.lat.tobytes(), block.lon.tobytes()), []).append(block)
    return [_dataset(blocks, str(path)) for blocks in grids.values()]


def _credible(times: np.ndarray) -> np.ndarray:
    if len(wrong := times[(times < EARLIEST) | (times > LATEST)]):
        raise HabcastError(f"it is dated {wrong[0]}, so it is damaged or a climatology. Use a file of real days.")
    return times


def _dataset(blocks: list[Block], file: str) -> xr.Dataset:
    rows = np.concatenate([block.rows for block in blocks])
    coords = {key: rows[key] for key in ROW.names or ()}
    coords |= {"name": rows["name"].astype(str), "file": np.full(len(rows), file)}
    return xr.Dataset(
        {"value": (("reading", "lat", "lon"), np.concatenate([block.values for block in blocks]))},
        {"lat": blocks[0].lat, "lon": blocks[0].lon} | {key: ("reading", values) for key, values in coords.items()},
    )
