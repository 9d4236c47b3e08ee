"""Ingest a folder of gridded files, decoding each only once."""

import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from habcast.config.sources import hints_of
from habcast.errors import HabcastError
from habcast.files import atomic, fingerprint, read_json, write_json
from habcast.grid.lattice import KM_PER_DEGREE, Box
from habcast.sources.fields.alike import incomplete, other_members, settle_dates
from habcast.sources.fields.blocks import Block, Span, read_blocks
from habcast.sources.fields.composites import settle_periods
from habcast.sources.fields.isolation import File
from habcast.sources.fields.reader import Reader, safely
from habcast.sources.fields.store import write_table, write_values
from habcast.variables import Variables
from habcast.workspace import Workspace

CACHE_FORMAT = 3  # raise it when a reader's output changes
SIDECARS = (".idx", ".inv")
FEW_FILES = 16  # fewer are not worth starting workers for
BATCHES, LARGEST_BATCH = 8, 200  # each batch costs a child process
LONG_FILE = 31 * 86400  # seconds; of a longer file, a period reads its own part only
Extent = tuple[int, int] | None  # a file's first and last time in seconds, None if it holds none of the inputs


@dataclass(frozen=True)
class Decoder:
    """Decodes files into a folder, whole or not at all."""

    reader: Reader
    known: Variables
    folder: Path
    span: Span | None = None

    def entry(self, file: File) -> Path:
        return self.folder / fingerprint(file.key)

    def extent(self, file: File) -> Extent:
        return _extent(self.reader.times(file)) or self._check_of_use(file)

    def decode(self, file: File) -> Extent:
        times = []
        with atomic(self.entry(file)) as scratch, scratch.open("wb") as stream:
            for block in self.reader.blocks(file, self.span):
                block.write(stream)
                times += [block.rows["start"], block.rows["end"]]
            return _extent(times) or self.extent(file)

    def survey(self, span: Span, file: File) -> Extent:
        """A new file's extent. If `span` needs the file whole, it is decoded now, which saves starting a child."""
        ends = self.extent(file)
        return self.decode(file) if _touches(ends, span) and not _is_long(ends) else ends

    def _check_of_use(self, file: File) -> Extent:
        """A file may hold only variables that this study does without, but one that no study could use is named."""
        if not _extent(replace(self.reader, variables=self.known).times(file)):
            raise HabcastError(
                "it holds none of the variables that habcast uses. Narrow the source's files, or give their `names`."
            )
        return None


def ingest_fields(
    workspace: Workspace,
    name: str,
    paths: Sequence[Path],
    folder: Path,
    *,
    period: tuple[pd.Timestamp, pd.Timestamp] | None = None,
    executor: Executor | None = None,
) -> dict[str, str]:
    """Store the study's inputs from the files of the source `name` in `folder`.

    Returns the reason for each file that was left out or lacks a field, by its path in the workspace.
    `period` is a first and a last local day. Readings within a day of it are kept, since its means may need them.
    """
    params = workspace.params
    reader = Reader(dict(sorted(params.input_variables.items())), _reach(workspace), hints_of(params.sources.get(name)))
    cache = workspace.cache / "fields" / f"{name}-{fingerprint(CACHE_FORMAT, list(params.known_variables), reader)}"
    cache.mkdir(parents=True, exist_ok=True)
    span = _span(period, params.study.timezone) if period else None
    left_out: dict[str, str] = {}
    files, each = _files(workspace, paths), partial(_each, executor=executor, left_out=left_out)
    with FileLock(cache.with_suffix(".lock")), tempfile.TemporaryDirectory() as passing:
        decoder, index = Decoder(reader, params.known_variables, cache), cache / "extents.json"
        excerpts = replace(decoder, folder=Path(passing), span=span)
        known = read_json(index) if index.exists() else {}
        extents = {file.key: known[file.key] for file in files if file.key in known}
        if span:
            extents |= each(partial(decoder.survey, span), [file for file in files if file.key not in extents])
            files = [file for file in files if _touches(extents.get(file.key), span)]
        else:
            _prune(cache, {index, *map(decoder.entry, files)})
        new = [file for file in files if not decoder.entry(file).exists()]
        long = {file for file in new if span and _is_long(extents[file.key])}
        extents |= each(decoder.decode, [file for file in new if file not in long])
        each(excerpts.decode, sorted(long), executor=None)  # a cluster's workers cannot see this temporary folder
        if extents != known:
            write_json(index, extents)
        sound = [file for file in files if file.label not in left_out]
        entries = {file.label: (excerpts if file in long else decoder).entry(file) for file in sound}
        with atomic(folder) as scratch:
            table = write_values(_blocks(entries, span), scratch)
            if members := other_members(table):
                table = table[~table["file"].isin(members)]
            write_table(settle_dates(settle_periods(table)), scratch)
    return dict(sorted((left_out | members | incomplete(table, span)).items()))


def _blocks(entries: dict[str, Path], span: Span | None) -> Iterator[tuple[str, Block]]:
    for label, entry in entries.items():
        with entry.open("rb") as stream:
            yield from ((label, block) for block in read_blocks(stream, span))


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


def _touches(ends: Extent, span: Span) -> bool:
    return ends is not None and ends[0] <= span[1].astype(int) and ends[1] >= span[0].astype(int)


def _is_long(ends: Extent) -> bool:
    return ends is not None and ends[1] - ends[0] > LONG_FILE


def _each(
    job: Callable[[File], Extent], files: list[File], *, executor: Executor | None, left_out: dict[str, str]
) -> dict[str, Extent]:
    """The job's results by file key. Files that fail go into `left_out`, and are tried again by the next ingest."""
    if executor and len(files) >= FEW_FILES:
        size = min(LARGEST_BATCH, 1 + len(files) // BATCHES)
        batches = [files[start : start + size] for start in range(0, len(files), size)]
        results = [result for batch in executor.map(safely, [job] * len(batches), batches) for result in batch]
    else:
        results = safely(job, files)
    extents = {}
    for file, result in zip(files, results, strict=True):
        if isinstance(result, HabcastError):
            left_out[file.label] = str(result)
        else:
            extents[file.key] = result
    return extents


def _prune(cache: Path, keep: set[Path]) -> None:
    """Forget files that have changed or gone, and what a kill left."""
    for path in set(cache.iterdir()) - keep:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
