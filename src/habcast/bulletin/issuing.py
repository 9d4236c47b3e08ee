"""What every issue has, whether its places are cells or stations."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from habcast.bulletin.languages import Language
from habcast.bulletin.words import Text
from habcast.daily.day import DayOutlook
from habcast.evidence.doubt import Doubt
from habcast.files import file_hash, write_text
from habcast.seasons import DAY
from habcast.sources.place_lists import Places
from habcast.workspace import Workspace

MOST_ROWS = 10  # of the records to blame, that are named


class Issued(NamedTuple):
    state: str
    summary: str
    problems: list[str]  # for whoever runs it
    bulletin: Path


def file_hashes(workspace: Workspace, outlook: DayOutlook, given: Places) -> dict[str, str]:
    files = sorted(map(workspace.root.joinpath, set(outlook.morning.observations.records.file)))
    hashes = {workspace.label(path): file_hash(path) for path in files if path.is_file()}
    return hashes | {name: file_hash(path) for name, path in given.files.items()}


def write_sms(folder: Path, sms: Text, languages: Sequence[Language]) -> None:
    for language in languages:
        write_text(folder / f"sms.{language.code}.txt", sms.spoken(language) + "\n")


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
