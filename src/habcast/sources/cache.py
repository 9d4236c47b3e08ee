"""Read each table of sightings or station readings once, and keep the result by content."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from habcast.config.params import Params
from habcast.config.tables import SightingsSource, StationsSource
from habcast.errors import HabcastError
from habcast.files import atomic, file_hash, fingerprint, lasting_hashes, write_json
from habcast.sources.sightings import read_sightings
from habcast.sources.station_places import station_places
from habcast.sources.stations import read_stations
from habcast.sources.tables import read_table
from habcast.workspace import PACKAGE, Workspace

READERS = ("sources/*.py", "sources/tables/*.py", "evidence/*.py", "config/tables.py", "variables.py")


@dataclass(frozen=True)
class Entry:
    """One file of a source, and where its records are kept."""

    path: Path
    name: str  # as messages and records give it
    source: str
    records: Path

    @property
    def notes(self) -> Path:
        """Written last, so it shows that the entry is whole."""
        return self.records.with_suffix(".json")

    @property
    def fresh(self) -> bool:
        return self.notes.exists() and self.records.exists()


def entries(workspace: Workspace, source: str, paths: Sequence[Path]) -> list[Entry]:
    params = workspace.params
    block = params.sources[source]
    settings: list[Any] = [block.model_dump(exclude={"files", "optional"}), params.study.timezone, params.grid.region]
    settings.append(params.input_variables if isinstance(block, StationsSource) else params.labels)
    if isinstance(positions := getattr(block, "positions", None), str):
        if not (workspace.data / positions).is_file():
            raise HabcastError(f"data/{positions} is missing. sources.{source}.positions names it.")
        settings.append(file_hash(workspace.data / positions))
    shared = fingerprint(settings, _reader_code())
    found, hashes = [], lasting_hashes(paths, workspace.cache / "hashes" / f"{fingerprint(source)}.json")
    for path, content in zip(paths, hashes, strict=True):
        name = workspace.label(path)
        folder = workspace.cache / "tables" / fingerprint(source, name)
        found.append(Entry(path, name, source, folder / f"{fingerprint(shared, content)}.parquet"))
    return found


def fill(batch: Sequence[Entry], params: Params, data: Path) -> dict[str, str]:
    """Read files of one source into the cache. Returns the reason for each that cannot be read."""
    block, timezone, region = params.sources[batch[0].source], params.study.timezone, params.grid.region
    assert isinstance(block, SightingsSource | StationsSource)
    stations = isinstance(block, StationsSource)
    places = station_places(block, data, region)
    unreadable = {}
    for entry in batch:
        try:
            table = read_table(entry.path, block, name=entry.name, source=entry.source, strays=not stations)
            if stations:
                records = read_stations(table, params.input_variables, timezone, places, region)
            else:
                records = read_sightings(table, params.labels, timezone, region, places=places)
        except HabcastError as error:
            unreadable[entry.name] = str(error)
            continue
        times = records["time" if stations else "date"]
        for old in entry.records.parent.glob("[!.]*"):
            if old.stem != entry.records.stem:
                old.unlink(missing_ok=True)
        with atomic(entry.records) as scratch:
            records.to_parquet(scratch, index=False)
        span = [f"{time:%Y-%m-%d}" for time in (times.min(), times.max())] if len(times) else []
        write_json(entry.notes, {"counts": {"rows": len(table.cells), **+table.skipped}, "span": span})
    return unreadable


@cache
def _reader_code() -> str:
    return fingerprint([file_hash(path) for pattern in READERS for path in sorted(PACKAGE.glob(pattern))])
