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
from habcast.files import atomic, read_json, write_json
from habcast.sources import cache, forms
from habcast.sources.feeds import Span, Stretch, bulletin_spans, record_spans
from habcast.sources.stations import READINGS
from habcast.workspace import Workspace

RECEIPTS = "sources.json"
# Starting workers costs a few seconds, which reading this much repays.
PARALLEL_BYTES = 100_000_000
BATCH_FILES = 8

Period = tuple[pd.Timestamp, pd.Timestamp]  # the first and last local day
Pool = Callable[[int], Executor | None]  # an executor, if so many bytes of work deserve one


class Receipt(TypedDict):
    kind: str
    counts: dict[str, int]  # files, rows, and what was left out by reason
    covers: list[Span]  # for a feed of bloom records


def ingest(workspace: Workspace, folder: Path, *, period: Period | None = None) -> None:
    compute = workspace.params.compute
    files = {name: source_files(workspace, name) for name in workspace.params.sources}
    with atomic(folder) as scratch, ExitStack() as stack:
        scratch.mkdir()

        @once
        def started() -> Executor:
            from habcast.workers import workers

            return stack.enter_context(workers(compute))

        def pool(size: int) -> Executor | None:
            return started() if compute.scheduler or (size > PARALLEL_BYTES and compute.processes != 1) else None

        receipts = {
            name: ingest_source(workspace, name, paths, scratch, period, pool) for name, paths in files.items() if paths
        }
        write_json(scratch / RECEIPTS, receipts)


def source_files(workspace: Workspace, name: str) -> list[Path]:
    """A source's files in order of name, without hidden files and the lock files that Excel leaves."""
    source, data = workspace.params.sources[name], workspace.data
    patterns = [source.files] if isinstance(source.files, str) else source.files
    positions = getattr(source, "positions", None)
    paths = sorted(
        path
        for path in {path for pattern in patterns for path in data.glob(pattern)}
        if path.is_file()
        and path.relative_to(data).as_posix() != positions
        and not any(part.startswith((".", "~$")) for part in path.relative_to(data).parts)
    )
    if not paths and not source.optional:
        raise HabcastError(
            f"No file in data/ matches {' or '.join(patterns)}. Add the files, correct sources.{name}.files in "
            f"params.yaml, or set sources.{name}.optional to true."
        )
    return paths


def ingest_source(
    workspace: Workspace,
    name: str,
    paths: Sequence[Path],
    folder: Path,
    period: Period | None,
    pool: Pool = lambda size: None,
) -> Receipt:
    kind = workspace.params.sources[name].kind
    receipt = Receipt(kind=kind, counts={"files": len(paths)}, covers=[])
    if kind == "fields":
        from habcast.sources.fields import ingest_fields

        executor = pool(sum(path.stat().st_size for path in paths))
        ingest_fields(workspace, name, paths, folder / name, period=period, executor=executor)
        return receipt
    if kind == "places":
        records = _places(workspace, name, paths, receipt)
    else:
        records = _tables(workspace, name, paths, period, pool, receipt)
    if period:
        days = records["time" if kind == "stations" else "date"].dt.normalize()
        records = records[days.between(*period)]
    records.to_parquet(folder / f"{name}.parquet", index=False)
    return receipt


def covered(receipts: dict[str, Receipt], until: pd.Timestamp = pd.Timestamp.max) -> list[Stretch]:
    """What the feeds of bloom records cover, up to `until`."""
    return [
        Stretch(first, min(last, until), receipt["kind"] == "places")
        for receipt in receipts.values()
        for first, last in map(pd.to_datetime, receipt["covers"])
        if first <= min(last, until)
    ]


def _places(workspace: Workspace, name: str, paths: Sequence[Path], receipt: Receipt) -> pd.DataFrame:
    from habcast.sources.places import read_places

    records = read_places(workspace, name, paths)
    receipt["covers"] = bulletin_spans(records, paths, workspace.params.study.timezone)
    receipt["counts"]["rows"] = len(records.drop_duplicates(["file", "row"]))
    return records


def _tables(
    workspace: Workspace, name: str, paths: Sequence[Path], period: Period | None, pool: Pool, receipt: Receipt
) -> pd.DataFrame:
    entries = cache.entries(workspace, name, paths)
    if stale := [entry for entry in entries if not entry.fresh]:
        executor = pool(sum(entry.path.stat().st_size for entry in stale))
        size = BATCH_FILES if executor else len(stale)
        batches = [stale[start : start + size] for start in range(0, len(stale), size)]
        fill = partial(cache.fill, params=workspace.params, data=workspace.data)
        list((executor.map if executor else map)(fill, batches))

    counts: Counter[str] = Counter()
    parts = []
    for entry in entries:
        notes = read_json(entry.notes)
        counts.update(notes["counts"])
        span = [pd.Timestamp(day) for day in notes["span"]]
        if span and (not period or (span[0] <= period[1] and span[1] >= period[0])):
            parts.append(pq.read_table(entry.records))
    receipt["counts"] |= counts
    stations = receipt["kind"] == "stations"
    if not stations:
        dates = pa.concat_tables(pq.read_table(entry.records, columns=["date"]) for entry in entries)
        receipt["covers"] = record_spans(dates.to_pandas().date)
    if not parts:
        return forms.empty(READINGS if stations else forms.SIGHTINGS)
    return pa.concat_tables(parts, promote_options="permissive").to_pandas()
