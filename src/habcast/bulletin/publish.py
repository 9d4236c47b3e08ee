"""Write a day's outlook to forecasts/, as an issue."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from habcast.bulletin import exports, page
from habcast.bulletin.changes import Yesterday
from habcast.bulletin.content import Content
from habcast.bulletin.issuing import Issued, file_hashes, records_to_blame, write_sms
from habcast.bulletin.languages import load_languages
from habcast.bulletin.stations.publish import publish_stations
from habcast.daily.archive import AREAS, MAPS, PLACES, RECORD, open_archive
from habcast.daily.champions import load_champions
from habcast.daily.morning import mornings
from habcast.daily.outlook import Outlook
from habcast.daily.stations import StationOutlook
from habcast.daily.track_record import hindcast_records, verified_records
from habcast.errors import HabcastError
from habcast.evidence.doubt import Doubt
from habcast.files import write_json, write_text
from habcast.grid.cubes import write_netcdf
from habcast.grid.places import write_areas
from habcast.serving.forecast import STANDING, Notice, Status
from habcast.sources.place_lists import Places, load_place_lists
from habcast.sources.tables.writing import write_csv
from habcast.targets import COAST
from habcast.workspace import Workspace

NEWER = "Add newer files to data/, or run `habcast fetch --date today`."
REMEDIES: dict[Doubt | Notice, str] = {
    Doubt.STALE: f"{NEWER} A clear survey at a position speaks for that place alone.",
    Doubt.SILENCE: "Add the later reports. If the water was found clear, add a dated row whose species is `none`.",
    Doubt.UNSAMPLED: "Add newer samples of those waters to data/.",
    Notice.MISSING_INPUT: NEWER,
    Notice.CARRIED_INPUT: NEWER,
}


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
        if workspace.params.labels.at_stations:
            yield publish_stations(workspace, StationOutlook.make(morning, given.sites, champions[COAST]), given)
        else:
            yield publish(workspace, Outlook.make(morning, workspace.coast, champions), given)


def publish(workspace: Workspace, outlook: Outlook, given: Places) -> Issued:
    problems, hashes = list_problems(outlook, given), file_hashes(workspace, outlook, given)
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
            record = exports.map_record(outlook, number, content.flags, problems, hashes)
            write_json(folder / RECORD, record)
            write_netcdf(exports.maps(outlook, record), folder / MAPS)
            cells = exports.cells(outlook, content.bands, record)
            write_text(folder / "cells.geojson", json.dumps(cells, separators=(",", ":")))
            write_csv(folder / "sites.csv", exports.sites_table(content, given.sites, yesterday))
            write_csv(folder / PLACES, exports.places_table(content))
            if given.areas:
                write_text(folder / AREAS, json.dumps(write_areas(given.areas), ensure_ascii=False))
            write_sms(folder, content.sms, languages)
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
    return [*lines, *records_to_blame(outlook), *outlook.morning.notes, *given.problems]
