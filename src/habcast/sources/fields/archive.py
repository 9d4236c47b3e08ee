"""Ingest a folder of gridded files, decoding each only once."""

import math
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from filelock import FileLock

from habcast.errors import HabcastError
from habcast.files import atomic, fingerprint, read_json, write_json
from habcast.grid.lattice import KM_PER_DEGREE, Box
from habcast.sources.fields.blocks import NAMES, Block, Span, read_blocks
from habcast.sources.fields.grib import FIELDS
from habcast.sources.fields.reader import reading
from habcast.sources.fields.store import write_store
from habcast.workspace import Workspace

CACHE_FORMAT = 1  # raise it when a reader's output changes
SIDECARS = (".idx", ".inv")
FEW_FILES = 16  # fewer are not worth starting workers for
LONG_FILE = 31 * 86400  # seconds; of a longer file, a period reads its own part only
Extent = tuple[int, int] | None  # a file's first and last time in seconds, None if it holds nothing that we use
T = TypeVar("T")


class File(NamedTuple):
    path: Path
    label: str
    key: str  # changes with the file, by the signs that DVC goes by


@dataclass(frozen=True)
class Decoder:
    cache: Path
    region: Box
    variables: tuple[str, ...]

    def entry(self, file: File) -> Path:
        return self.cache / fingerprint(file.key)

    def extent(self, file: File) -> Extent:
        with reading(file.path, file.label) as reader:
            return _extent([reader.read_times(file.path, self.variables)])

    def decode(self, file: File) -> Extent:
        times = []
        with atomic(self.entry(file)) as scratch, scratch.open("wb") as stream:
            for block in self._read(file, None):
                block.write(stream)
                times += [block.rows["start"], block.rows["end"]]
        return _extent(times)

    def blocks(self, files: Sequence[File], span: Span | None) -> Iterator[tuple[str, Block]]:
        for file in files:
            if (entry := self.entry(file)).exists():
                with entry.open("rb") as stream:
                    yield from ((file.label, block) for block in read_blocks(stream, span))
            else:
                yield from ((file.label, block) for block in self._read(file, span))

    def _read(self, file: File, span: Span | None) -> Iterator[Block]:
        with reading(file.path, file.label) as reader:
            yield from reader.read(file.path, self.variables, self.region, span)


def ingest_fields(
    workspace: Workspace,
    name: str,
    paths: Sequence[Path],
    folder: Path,
    *,
    period: tuple[pd.Timestamp, pd.Timestamp] | None = None,
    executor: Executor | None = None,
) -> None:
    """Store the study's inputs from the files of the source `name` in `folder`.

    `period` is a first and a last local day. Readings within a day of it are kept, since its means may need them.
    """
    region, variables = _reach(workspace), tuple(sorted(workspace.params.inputs))
    cache = workspace.cache / "fields" / f"{name}-{fingerprint(CACHE_FORMAT, NAMES, region, variables)}"
    cache.mkdir(parents=True, exist_ok=True)
    decoder, index = Decoder(cache, region, variables), cache / "extents.json"
    files = _files(workspace, paths)
    with FileLock(cache.with_suffix(".lock")):
        known = read_json(index) if index.exists() else {}
        extents = {file.key: known[file.key] for file in files if file.key in known}
        span, cached = None, files
        if period:
            span = _span(period, workspace.params.study.timezone)
            first, last = (edge.astype(int).item() for edge in span)
            extents |= _each(decoder.extent, [file for file in files if file.key not in extents], executor)
            files = [file for file in files if (ends := extents[file.key]) and ends[0] <= last and ends[1] >= first]
            cached = [file for file in files if extents[file.key][1] - extents[file.key][0] <= LONG_FILE]
        else:
            _prune(cache, {index, *map(decoder.entry, files)})
        extents |= _each(decoder.decode, [file for file in cached if not decoder.entry(file).exists()], executor)
        if extents != known:
            write_json(index, extents)
        with atomic(folder) as scratch:
            _check_complete(write_store(decoder.blocks(files, span), scratch), span)


def _reach(workspace: Workspace) -> Box:
    """The study's grid, and as far around it as a coastal cell may look for a sea value."""
    grid = workspace.params.grid
    narrowing = math.cos(math.radians(min(80, max(abs(grid.south), abs(grid.north)))))
    cell_km = KM_PER_DEGREE * min(grid.cell_lat, grid.cell_lon * narrowing)
    return grid.region.grown(math.ceil(grid.sea_reach_km / cell_km))


def _files(workspace: Workspace, paths: Sequence[Path]) -> list[File]:
    files, root = [], f"{workspace.root}{os.sep}"
    for path in paths:
        if not (label := str(path).removeprefix(root).replace(os.sep, "/")).endswith(SIDECARS):
            stat = path.stat()
            files.append(File(path, label, f"{label} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns}"))
    return sorted(files, key=lambda file: file.label)


def _span(period: tuple[pd.Timestamp, pd.Timestamp], timezone: str) -> Span:
    def utc(day: pd.Timestamp, shift: int) -> np.datetime64:
        noon = pd.Timestamp(day.date()).replace(hour=12).tz_localize(timezone)
        return np.datetime64(noon.tz_convert(None) + pd.Timedelta(hours=shift), "s")

    return utc(period[0], -36), utc(period[1], 36)


def _extent(times: list[np.ndarray]) -> Extent:
    seconds = np.concatenate([np.array([], "M8[s]"), *times]).astype(int)
    return (int(seconds.min()), int(seconds.max())) if len(seconds) else None


def _each(job: Callable[[File], T], files: list[File], executor: Executor | None) -> dict[str, T]:
    size = min(100, 1 + len(files) // FEW_FILES)
    batches = [files[start : start + size] for start in range(0, len(files), size)]
    run = executor.map if executor and len(files) >= FEW_FILES else map
    return {key: result for batch in run(_batch, [job] * len(batches), batches) for key, result in batch}


def _batch(job: Callable[[File], T], files: list[File]) -> list[tuple[str, T]]:
    return [(file.key, job(file)) for file in files]


def _prune(cache: Path, keep: set[Path]) -> None:
    """Forget files that have changed or gone, and what a kill left."""
    for path in set(cache.iterdir()) - keep:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _check_complete(table: pd.DataFrame, span: Span | None) -> None:
    """Refuse a forecast file that lacks a field which files otherwise like it have.

    Files of one variable each are not alike. Another file may supply the field for the same run and step.
    """
    fields = {field.variable: field for field in FIELDS}
    steps = table[table["issued"].notna() & table["variable"].isin(fields)]
    if span:  # beyond it, a file is read only in part
        steps = steps[steps["end"].between(*span)]
    codes = steps["variable"].cat.codes.astype(int)
    steps = steps.assign(bit=2**codes, lead=steps["end"] > steps["issued"])

    def held(keys: list[str]) -> pd.Series:
        return steps.drop_duplicates([*keys, "bit"]).groupby(keys, observed=True)["bit"].sum()

    names, own = list(table["variable"].cat.categories), held(["file"])
    averaged = sum(2**code for code, name in enumerate(names) if name in fields and fields[name].averaged)
    kinds = own.unique().tolist()
    alike = {kind: np.bitwise_or.reduce([other for other in kinds if other & kind == kind]) for kind in kinds}
    suspects = steps[steps["file"].isin(own.index[own != own.map(alike)])]
    suspects = suspects.join(held(["issued", "end"]).rename("supplied"), on=["issued", "end"])
    expected = suspects["file"].astype(str).map(own.map(alike).to_dict()).to_numpy(int)
    lacking = expected & ~np.where(suspects["lead"], 0, averaged) & ~suspects["supplied"].to_numpy(int)
    if lacking.any():
        at = lacking.nonzero()[0][0]
        missing = [f"{fields[name].name} ({name})" for code, name in enumerate(names) if lacking[at] >> code & 1]
        others = suspects["file"][lacking > 0].nunique() - 1
        raise HabcastError(
            f"{suspects['file'].iloc[at]} lacks {', '.join(missing)}, which other files of its source have"
            + (f"; {others:,} more lack a field too" if others else "")
            + ". Download it again, delete it, or take the field out of inputs in params.yaml."
        )
