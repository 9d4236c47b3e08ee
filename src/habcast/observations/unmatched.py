"""Blooms in files of data/ that no source reads. A misnamed file must not leave its water "low"."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from habcast.config.tables import Located
from habcast.errors import HabcastError
from habcast.evidence.placement import place
from habcast.evidence.records import Finding, Records, as_records
from habcast.sources.sightings import read_sightings
from habcast.sources.station_places import station_places
from habcast.sources.tables import read_table
from habcast.workspace import Workspace

TABLES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods", ".parquet")
MAX_BYTES = 5_000_000  # a larger file is an archive, and too slow to read every morning
SAME = ["date", "lat", "lon"]


def overlooked_blooms(workspace: Workspace, paths: Sequence[Path], known: Records) -> Records:
    """Their possible blooms, as unreadable records. A copy of a record that is read adds nothing."""
    params, found = workspace.params, [as_records()]
    for path in (path for path in paths if path.suffix.lower() in TABLES and path.stat().st_size <= MAX_BYTES):
        with suppress(HabcastError):  # most such files are no bloom records at all
            found.append(_read(workspace, path))
    records = as_records(pd.concat(found))
    copies = pd.MultiIndex.from_frame(records[SAME]).isin(pd.MultiIndex.from_frame(known.to_frame()[SAME]))
    records = records[params.rules.may_be_bloom(records) & ~copies]
    records = records.assign(finding=Finding.UNREADABLE, problem="is in a file that matches no source")
    return place(Records.of(records), params.rules, workspace.shore)


def _read(workspace: Workspace, path: Path) -> pd.DataFrame:
    """A programme of stations has its own headers and positions, so the file is read as its first feed would."""
    params, region = workspace.params, workspace.params.grid.region
    feed = params.sources[params.feeds[0]] if params.labels.at_stations and params.feeds else None
    layout = feed if isinstance(feed, Located) else None
    table = read_table(path, layout, name=workspace.label(path), strays=True)
    if not (layout or any(map(table.find, ("species", "count", "bloom"))) or table.matching(r".*cells.*")):
        return as_records()
    places = station_places(layout, workspace.data, region) if layout else None
    return read_sightings(table, params.labels, params.study.timezone, region, places=places)
