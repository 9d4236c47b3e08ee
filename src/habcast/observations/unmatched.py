"""Blooms in files of data/ that no source reads. A misnamed file must not leave its water "low"."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from habcast.errors import HabcastError
from habcast.evidence.placement import place
from habcast.evidence.records import Finding, Records, as_records
from habcast.sources.sightings import read_sightings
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
            table = read_table(path, name=workspace.label(path), strays=True)
            if any(map(table.find, ("species", "count", "bloom"))) or table.matching(r".*cells.*"):
                found.append(read_sightings(table, params.labels, params.study.timezone, params.grid.region))
    records = as_records(pd.concat(found))
    copies = pd.MultiIndex.from_frame(records[SAME]).isin(pd.MultiIndex.from_frame(known.to_frame()[SAME]))
    records = records[params.rules.may_be_bloom(records) & ~copies]
    records = records.assign(finding=Finding.UNREADABLE, problem="is in a file that matches no source")
    return place(Records.of(records), params.rules, workspace.coast.shore)
