"""What every issue has, whether its places are cells or stations."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from habcast.bulletin.content import DayContent
from habcast.bulletin.languages import Language
from habcast.daily.archive import MAPS, PLACES, RECORD, add_issue
from habcast.daily.day import DayOutlook
from habcast.evidence.doubt import Doubt
from habcast.files import json_text, lasting_hashes
from habcast.grid.cubes import write_netcdf
from habcast.seasons import DAY
from habcast.sources.place_lists import Places
from habcast.sources.tables.writing import csv_bytes
from habcast.workspace import Workspace

MOST_ROWS = 10  # of the records to blame, that are named
PAGE = "bulletin.html"


class Issued(NamedTuple):
    state: str
    summary: str
    problems: list[str]  # for whoever runs it
    bulletin: Path


class Files(NamedTuple):
    """What one issue holds, apart from its SMS."""

    record: dict[str, Any]
    dataset: xr.Dataset
    sites: pd.DataFrame
    places: pd.DataFrame
    page: str
    others: dict[str, bytes]


def issue(
    workspace: Workspace,
    content: DayContent,
    problems: list[str],
    languages: Sequence[Language],
    files_of: Callable[[int], Files],
) -> Issued:
    """Add to the archive what `files_of` makes for the issue's number."""

    def encoded(number: int) -> dict[str, bytes]:
        files, sms = files_of(number), content.sms
        return {
            RECORD: json_text(files.record).encode(),
            MAPS: _netcdf_bytes(files.dataset),
            "sites.csv": csv_bytes(files.sites),
            PLACES: csv_bytes(files.places),
            **files.others,
            **{f"sms.{language.code}.txt": f"{sms.spoken(language)}\n".encode() for language in languages},
            PAGE: files.page.encode(),
        }

    folder = add_issue(workspace, content.outlook.day, encoded)
    return Issued(content.outlook.state, content.summary, problems, folder / PAGE)


def _netcdf_bytes(dataset: xr.Dataset) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        write_netcdf(dataset, path := Path(scratch) / MAPS)
        return path.read_bytes()


def file_hashes(workspace: Workspace, outlook: DayOutlook, given: Places) -> dict[str, str]:
    files = sorted(map(workspace.root.joinpath, set(outlook.morning.observations.records.file)))
    named = {workspace.label(path): path for path in files if path.is_file()} | given.files
    return dict(zip(named, lasting_hashes(list(named.values()), workspace.cache / "hashes/issued.json"), strict=True))


def records_to_blame(outlook: DayOutlook) -> list[str]:
    """Those that cast doubt though they were read in full. The notes list the rest."""
    if not {flag.kind for flag in outlook.flags} & {Doubt.UNPLACED, Doubt.UNREADABLE}:
        return []
    records = outlook.morning.observations.evidence.to_frame()
    lost = records[outlook.params.rules.casts_doubt(records) & (records.problem == "") & (records.row > 0)]
    lost = lost[
        lost.date > outlook.day - max(champion.model.about.rules.recent_days for champion in outlook.champions) * DAY
    ]
    return [
        f"{file}, row {row}: this may be a bloom, but its species, count or position is missing or unclear. Correct it."
        for file, row in lost[["file", "row"]].drop_duplicates().tail(MOST_ROWS).to_numpy()
    ]
