"""Read every source of a study, at its own time resolution.

The folder gets `NAME.parquet` for a table source, `NAME/` for fields, and `sources.json`, which holds a `Receipt` for
each source that has files.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import cache as once
from functools import partial
from pathlib import Path
from typing import TypedDict

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from habcast.errors import HabcastError
from habcast.evidence.records import as_records
from habcast.files import atomic, read_json, write_json
from habcast.progress import tracked
from habcast.sources import cache
from habcast.sources.listing import Listing, list_source
from habcast.sources.stations import READINGS
from habcast.workspace import Workspace

RECEIPTS = "sources.json"
# Starting workers costs a few seconds, which reading this much repays.
PARALLEL_BYTES = 100_000_000
BYTES_PER_FILE = 1_000_000  # that could be read in the time that any file takes, however small
BATCH_FILES = 8

Period = tuple[pd.Timestamp, pd.Timestamp]  # the first and last local day
Hire = Callable[[int], Executor | None]  # an executor, if so many bytes of work deserve one


class Receipt(TypedDict):
    counts: dict[str, int]  # files, rows, and what was left out by reason
    asked: list[tuple[str, str]]  # the first and last day of each reply of an API
    skipped: list[str]  # files that are plainly no data
    unreadable: dict[str, str]  # why, by file


def ingest(workspace: Workspace, folder: Path) -> None:
    """A table that cannot be read stops this, since training on the rest would take its blooms for quiet water."""
    compute = workspace.params.compute
    listings = {name: list_source(workspace, name) for name in workspace.params.sources}
    with atomic(folder) as scratch, ExitStack() as stack:
        scratch.mkdir()

        @once
        def started() -> Executor:
            from habcast.workers import workers

            return stack.enter_context(workers(compute))

        def hire(size: int) -> Executor | None:
            return started() if compute.scheduler or (size > PARALLEL_BYTES and compute.processes != 1) else None

        receipts = {}
        for name, listing in tracked(listings.items(), "Sources read"):
            if listing.paths:
                receipts[name] = receipt = ingest_source(workspace, name, listing, scratch, hire=hire)
                if receipt["unreadable"] and workspace.params.sources[name].kind != "fields":
                    raise HabcastError(next(iter(receipt["unreadable"].values())))
        write_json(scratch / RECEIPTS, receipts)


def ingest_source(
    workspace: Workspace,
    name: str,
    listing: Listing,
    folder: Path,
    *,
    hire: Hire = lambda size: None,
) -> Receipt:
    receipt, table = read_source(workspace, name, listing, folder, hire=hire)
    if table is not None:
        table.to_parquet(folder / f"{name}.parquet", index=False)
    return receipt


def read_source(
    workspace: Workspace,
    name: str,
    listing: Listing,
    folder: Path,
    *,
    period: Period | None = None,
    hire: Hire = lambda size: None,
) -> tuple[Receipt, pd.DataFrame | None]:
    """A table is returned, and fields go to `folder`. A `period` narrows all but bloom records."""
    kind, paths = workspace.params.sources[name].kind, listing.paths
    skipped = list(map(workspace.label, listing.skipped))
    receipt = Receipt(counts={"files": len(paths)}, asked=[], skipped=skipped, unreadable={})
    if kind == "fields":
        from habcast.sources.fields import ingest_fields

        executor = hire(sum(path.stat().st_size + BYTES_PER_FILE for path in paths))
        receipt["unreadable"] = ingest_fields(workspace, name, paths, folder / name, period=period, executor=executor)
        return receipt, None
    if kind == "places":
        table = _places(workspace, name, paths, receipt)
    elif kind == "sightings":
        table = as_records(_tables(workspace, name, paths, None, hire, receipt))
    else:
        found = _tables(workspace, name, paths, period, hire, receipt)
        table = pd.DataFrame(columns=list(READINGS)).astype(READINGS) if found is None else found
        table = table[table.time.dt.normalize().between(*period)] if period else table
    return receipt, table.reset_index(drop=True)


def _places(workspace: Workspace, name: str, paths: Sequence[Path], receipt: Receipt) -> pd.DataFrame:
    from habcast.sources.places import read_places
    from habcast.sources.places.nifs import days_asked

    records, receipt["unreadable"] = read_places(workspace, name, paths)
    whole = [path for path in paths if workspace.label(path) not in receipt["unreadable"]]
    receipt["asked"] = [days for path in whole if (days := days_asked(path.name))]
    receipt["counts"]["rows"] = len(records.drop_duplicates(["file", "row"]))
    return records


def _tables(
    workspace: Workspace, name: str, paths: Sequence[Path], period: Period | None, hire: Hire, receipt: Receipt
) -> pd.DataFrame | None:
    entries = cache.entries(workspace, name, paths)
    if stale := [entry for entry in entries if not entry.fresh]:
        executor = hire(sum(entry.path.stat().st_size + BYTES_PER_FILE for entry in stale))
        size = BATCH_FILES if executor else len(stale)
        batches = [stale[start : start + size] for start in range(0, len(stale), size)]
        fill = partial(cache.fill, params=workspace.params, data=workspace.data)
        for unreadable in (executor.map if executor else map)(fill, batches):
            receipt["unreadable"] |= unreadable

    counts: Counter[str] = Counter()
    parts = []
    for entry in entries:
        if entry.name in receipt["unreadable"]:
            continue
        notes = read_json(entry.notes)
        counts.update(notes["counts"])
        span = [pd.Timestamp(day) for day in notes["span"]]
        if span and (not period or (span[0] <= period[1] and span[1] >= period[0])):
            with pq.ParquetFile(entry.records) as file:  # `read_table` would plan a whole data set for each
                parts.append(file.read())
    receipt["counts"] |= counts
    return pa.concat_tables(parts, promote_options="permissive").to_pandas() if parts else None
