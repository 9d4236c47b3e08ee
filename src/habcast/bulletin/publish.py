"""Write a day's outlook to forecasts/, as an issue."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from habcast.bulletin import cautions, exports, page, summary
from habcast.bulletin.scale import bands
from habcast.daily.archive import AREAS, MAPS, PLACES, REAL_TIME, RECORD, Archive, open_archive
from habcast.daily.champions import load_champions
from habcast.daily.morning import mornings
from habcast.daily.outlook import Outlook
from habcast.daily.sites import rank_areas, rank_sites
from habcast.daily.track_record import hindcast_records, verified_records
from habcast.errors import HabcastError
from habcast.evidence.doubt import Doubt
from habcast.files import file_hash, write_json, write_text
from habcast.grid.cubes import write_netcdf
from habcast.grid.places import write_areas
from habcast.seasons import DAY
from habcast.serving.forecast import STANDING, Notice, Status
from habcast.sources.place_lists import Places, load_places
from habcast.sources.tables.writing import write_csv
from habcast.targets import WINDOWS, Place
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


class Yesterday(NamedTuple):
    """The peaks of yesterday's last forecast."""

    peak: np.ndarray  # on today's cells
    sites: dict[str, float]
    areas: dict[str, float]


def issue_forecasts(
    workspace: Workspace, first: date | None, last: date | None, sites: Path | None, areas: Path | None
) -> Iterator[Issued]:
    """The morning run, for each day from `first` to `last`."""
    days, given, champions = (
        mornings(workspace, first, last),
        load_places(workspace, sites, areas),
        load_champions(workspace),
    )
    for morning in days:
        yield publish(workspace, Outlook.make(morning, workspace.coast, champions), given)


def publish(workspace: Workspace, outlook: Outlook, given: Places) -> Issued:
    problems, files = (
        list_problems(outlook),
        map(workspace.root.joinpath, set(outlook.morning.observations.records.file)),
    )
    hashes = {workspace.label(path): file_hash(path) for path in sorted(files) if path.is_file()}
    hashes |= {name: file_hash(path) for name, path in given.files.items()}
    with open_archive(workspace) as archive:
        before, records = Yesterday(np.full(outlook.box.shape, np.nan), {}, {}), []
        try:
            before = _yesterday(archive, outlook)
            records = verified_records(archive, outlook)
        except HabcastError as error:  # damage to old issues must not hold up today's
            problems.append(str(error))
        scale, sites = bands(outlook.params.bulletin), rank_sites(outlook, given.sites, before.sites)
        areas = rank_areas(outlook, given.areas, before.areas)
        origins, warnings = list(cautions.origins(outlook)), cautions.cautions(outlook)
        headline, flags = summary.headline(outlook, sites, scale), [caution.flag.en for caution in origins + warnings]
        sms = summary.sms(outlook, headline, origins, warnings)
        with archive.new_issue(outlook.day) as (folder, number):
            record = exports.issue_record(outlook, number, flags, problems, hashes)
            write_json(folder / RECORD, record)
            write_netcdf(exports.maps(outlook, record), folder / MAPS)
            write_text(
                folder / "cells.geojson", json.dumps(exports.cells(outlook, scale, record), separators=(",", ":"))
            )
            write_csv(folder / "sites.csv", exports.sites_table(outlook, sites, given.sites, scale, flags))
            write_csv(folder / PLACES, exports.places_table(outlook, [*sites, *areas], scale))
            if given.areas:
                write_text(folder / AREAS, json.dumps(write_areas(given.areas), ensure_ascii=False))
            write_text(folder / "sms.en.txt", sms.en + "\n")
            write_text(folder / "sms.ko.txt", sms.ko + "\n")
            html = page.render(
                outlook,
                sites,
                before.peak,
                ranked_areas=areas,
                bands=scale,
                issue=record,
                origins=origins,
                cautions=warnings,
                headline=headline,
                changes=list(summary.changes(outlook, before.peak, sites, scale)),
                records=records + hindcast_records(outlook),
            )
            write_text(folder / "bulletin.html", html)
    return Issued(outlook.state, sms.en, problems, archive.newest(outlook.day) / "bulletin.html")


def list_problems(outlook: Outlook) -> list[str]:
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
    return [*lines, *_records_to_blame(outlook), *outlook.morning.notes]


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


def _yesterday(archive: Archive, outlook: Outlook) -> Yesterday:
    """Only a peak that meant what today's does is compared with it."""
    issues = archive.issues(outlook.day - DAY)
    # A morning's readers saw what was issued yesterday, not a replay made since.
    alike = [issue for issue in issues if (issue.kind != REAL_TIME) == outlook.replay] or issues
    if not alike or alike[-1].radius_km != outlook.radius_km or (places := alike[-1].places()) is None:
        return Yesterday(np.full(outlook.box.shape, np.nan), {}, {})
    peak = alike[-1].maps().peak_probability.reindex(lat=outlook.box.lats, lon=outlook.box.lons)
    places = places[(places.level == outlook.params.labels.level) & (places.last_lead == WINDOWS[0])]
    named = (places[places.place == kind].drop_duplicates("site", keep=False) for kind in (Place.SITE, Place.AREA))
    return Yesterday(peak.values, *(table.set_index("site").probability.to_dict() for table in named))
