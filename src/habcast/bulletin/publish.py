"""Write a day's outlook to forecasts/, as an issue."""

import json

from habcast.bulletin import exports, page
from habcast.bulletin.cells import cells_geojson
from habcast.bulletin.changes import Yesterday
from habcast.bulletin.content import Content
from habcast.bulletin.issuing import Files, Issued, file_hashes, issue, records_to_blame
from habcast.bulletin.languages import load_languages
from habcast.daily.archive import AREAS, open_archive
from habcast.daily.outlook import Outlook
from habcast.daily.track_record import hindcast_records, verified_records
from habcast.errors import HabcastError
from habcast.evidence.doubt import Doubt
from habcast.grid.places import write_areas
from habcast.serving.forecast import STANDING, Notice, Status
from habcast.sources.place_lists import Places
from habcast.workspace import Workspace

NEWER = "Add newer files to data/, or run `habcast fetch --date today`."
REMEDIES: dict[Doubt | Notice, str] = {
    Doubt.STALE: f"{NEWER} A clear survey at a position speaks for that place alone.",
    Doubt.SILENCE: "Add the later reports. If the water was found clear, add a dated row whose species is `none`.",
    Doubt.UNSAMPLED: "Add newer samples of those waters to data/.",
    Notice.MISSING_INPUT: NEWER,
    Notice.CARRIED_INPUT: NEWER,
}


def publish(workspace: Workspace, content: Content, given: Places, replayed: Content | None = None) -> Issued:
    """`replayed` is the day before, if the same run issues it."""
    outlook = content.outlook
    languages, untranslated = load_languages(workspace.root, outlook.params.bulletin)
    problems, yesterday, records = list_problems(outlook, given) + untranslated, Yesterday(outlook), []
    try:
        with open_archive(workspace) as archive:
            yesterday = Yesterday.read(archive, outlook, replayed)
            records = verified_records(archive, outlook)
    except HabcastError as error:  # damage to old issues must not hold up today's
        problems.append(str(error))

    def files_of(number: int) -> Files:
        record = exports.map_record(outlook, number, content.flags, problems, file_hashes(workspace, outlook, given))
        tables = exports.sites_table(content, given.sites, yesterday), exports.places_table(content)
        html = page.render(content, yesterday, records + hindcast_records(outlook), languages, record)
        others = {"cells.geojson": cells_geojson(outlook, content.bands, record).encode()}
        if given.areas:
            others[AREAS] = json.dumps(write_areas(given.areas), ensure_ascii=False).encode()
        return Files(record, exports.maps(outlook, record), *tables, html, others)

    return issue(workspace, content, problems, languages, files_of)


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
