"""Write a day's outlook to forecasts/, as an issue."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from habcast.bulletin import exports, page
from habcast.bulletin.changes import Yesterday
from habcast.bulletin.content import Content
from habcast.bulletin.languages import load_languages
from habcast.daily.archive import AREAS, MAPS, PLACES, RECORD, open_archive
from habcast.daily.champions import load_champions
from habcast.daily.morning import mornings
from habcast.daily.outlook import Outlook
from habcast.daily.track_record import hindcast_records, verified_records
from habcast.errors import HabcastError
from habcast.evidence.doubt import Doubt
from habcast.files import file_hash, write_json, write_text
from habcast.grid.cubes import write_netcdf
from habcast.grid.places import write_areas
from habcast.seasons import DAY
from habcast.serving.forecast import STANDING, Notice, Status
from habcast.sources.place_lists import Places, load_place_lists
from habcast.sources.tables.writing import write_csv
from habcast.workspace import Workspace

MOST_ROWS = 10  # of the records to blame, that are named
NEWER = "Add newer files to data/, or run `habcast fetch --date today`."
REMEDIES: dict[Doubt | Notice, str] = {
    Doubt.STALE: f"{NEWER} A clear survey at a position speaks for that place alone.",
    Doubt.SILENCE: "Add the later reports. If the water was found clear, add a dated row whose species is `none`.",
    Doubt.UNSAMPLED: "Add newer samples of those waters to data/.",
    Notice.MISSING_INPUT: NEWER,
    Notice.CARRIED_INPUT: NEWER,
}


class Issued(NamedTuple):
    state: str
    summary: str
    problems: list[str]  # for whoever runs it
    bulletin: Path


def issue_forecasts(
    workspace: Workspace, first: date | None, last: date | None, sites: Path | None, areas: Path | None
) -> Iterator[Issued]:
    """The morning run, for each day from `first` to `last`."""
    days, given, champions = (
        mornings(workspace, first, last),
        load_place_lists(workspace, sites, areas),
        load_champions(workspace),
    )
    for morning in days:
        yield publish(workspace, Outlook.make(morning, workspace.coast, champions), given)


def publish(workspace: Workspace, outlook: Outlook, given: Places) -> Issued:
    problems, files = (
        list_problems(outlook, given),
        map(workspace.root.joinpath, set(outlook.morning.observations.records.file)),
    )
    hashes = {workspace.label(path): file_hash(path) for path in sorted(files) if path.is_file()}
    hashes |= {name: file_hash(path) for name, path in given.files.items()}
    content = Content.of(outlook, given)
    with open_archive(workspace) as archive:
        languages, untranslated = load_languages(workspace.root, outlook.params.bulletin)
        problems += untranslated
        yesterday, records = Yesterday(outlook), []
        try:
            yesterday = Yesterday.read(archive, outlook)
            records = verified_records(archive, outlook)
        except HabcastError as error:  # damage to old issues must not hold up today's
            problems.append(str(error))
        with archive.new_issue(outlook.day) as (folder, number):
            record = exports.issue_record(outlook, number, content.flags, problems, hashes)
            write_json(folder / RECORD, record)
            write_netcdf(exports.maps(outlook, record), folder / MAPS)
            cells = exports.cells(outlook, content.bands, record)
            write_text(folder / "cells.geojson", json.dumps(cells, separators=(",", ":")))
            write_csv(folder / "sites.csv", exports.sites_table(content, given.sites, yesterday))
            write_csv(folder / PLACES, exports.places_table(content))
            if given.areas:
                write_text(folder / AREAS, json.dumps(write_areas(given.areas), ensure_ascii=False))
            for language in languages:
                write_text(folder / f"sms.{language.code}.txt", content.sms.spoken(language) + "\n")
            html = page.render(content, yesterday, records + hindcast_records(outlook), languages, record)
            write_text(folder / "bulletin.html", html)
    return Issued(outlook.state, content.summary, problems, archive.newest(outlook.day) / "bulletin.html")


def list_problems(outlook: Outlook, given: Places) -> list[str]:
    """What whoever runs the forecast can mend, and how."""
    domains: dict[str, list[str]] = {}
    for part in outlook.domains:
        problems = [str(part.problem)] if part.problem else []
        for flag in part.flags:
            grave = isinstance(flag.kind, Doubt) and (flag.kind not in STANDING or part.status == Status.UNKNOWN)
            if grave or flag.kind in (Notice.MISSING_INPUT, Notice.CARRIED_INPUT):
                problems.append(f"{flag.message} {REMEDIES.get(flag.kind, '')}".strip())
        for problem in problems:
            domains.setdefault(problem, []).append(part.domain)
    lines = [f"In {', '.join(names)}: {problem}" for problem, names in domains.items()]
    return [*lines, *_records_to_blame(outlook), *outlook.morning.notes, *given.problems]


def _records_to_blame(outlook: Outlook) -> list[str]:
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
