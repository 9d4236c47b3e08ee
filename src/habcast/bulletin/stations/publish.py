"""Write a programme's outlook to forecasts/, as an issue."""

from collections.abc import Sequence
from typing import Any

from habcast.bulletin import page
from habcast.bulletin.exports import issue_record, model_facts
from habcast.bulletin.issuing import Files, Issued, file_hashes, issue, records_to_blame
from habcast.bulletin.languages import Language, load_languages
from habcast.bulletin.listing import anchors
from habcast.bulletin.stations import exports
from habcast.bulletin.stations.charts import SeasonCharts, coast_map
from habcast.bulletin.stations.content import StationContent
from habcast.daily.archive import open_archive
from habcast.daily.stations import StationOutlook
from habcast.daily.track_record import TrackRecord, station_records
from habcast.errors import HabcastError
from habcast.evidence.doubt import Doubt
from habcast.serving.forecast import Notice
from habcast.sources.place_lists import Places
from habcast.targets import COAST, NOT_COVERED, Place
from habcast.workspace import Workspace

FIRST_TO_SAMPLE = 8  # that the page lists


def publish_stations(workspace: Workspace, outlook: StationOutlook, given: Places) -> Issued:
    content, problems = StationContent(outlook), station_problems(outlook)
    languages, untranslated = load_languages(workspace.root, outlook.params.bulletin)
    problems += untranslated
    try:
        with open_archive(workspace) as archive:
            records = station_records(outlook, archive)
    except HabcastError as error:  # damage to old issues must not hold up today's
        records, problems = station_records(outlook), [*problems, str(error)]

    def files_of(number: int) -> Files:
        record = station_record(content, number, problems, file_hashes(workspace, outlook, given))
        tables = exports.sites_table(content), exports.places_table(content)
        html = _render(workspace, content, records, languages, record)
        return Files(record, exports.dataset(outlook, record), *tables, html, {})

    return issue(workspace, content, problems, languages, files_of)


def station_record(content: StationContent, number: int, notes: list[str], files: dict[str, str]) -> dict[str, Any]:
    outlook = content.outlook
    facts = model_facts(outlook.status, outlook.flags, outlook.problem, outlook.champion)
    own = {"places": str(Place.STATION), "unit": outlook.params.labels.unit, "windows": outlook.windows}
    record = issue_record(outlook, outlook.params.grid.region, number, content.flags, notes, files)
    return record | own | {"domains": {COAST: facts}}


def station_problems(outlook: StationOutlook) -> list[str]:
    """What whoever runs the forecast can mend, and how."""
    problems = [str(outlook.problem)] if outlook.problem else []
    for flag in outlook.flags:
        if flag.kind in (Doubt.STALE, Notice.MISSING_INPUT):
            problems.append(f"{flag.message} Add newer files to data/.")
        elif flag.kind in (Doubt.UNPLACED, Doubt.UNREADABLE):
            problems.append(flag.message)
    if outside := [station.name for station in outlook.ranked if station.status == NOT_COVERED]:
        problems.append(
            f"{len(outside)} outside the grid, such as {outside[0]}. Widen grid in params.yaml, and train again."
        )
    return [*problems, *records_to_blame(outlook), *outlook.morning.notes]


def _render(
    workspace: Workspace,
    content: StationContent,
    records: Sequence[TrackRecord],
    languages: Sequence[Language],
    record: dict[str, Any],
) -> str:
    outlook = content.outlook
    names = [station.name for station in outlook.ranked]
    return page.filled(
        "stations.html",
        outlook,
        content=content,
        bands=content.bands,
        languages=languages,
        issue=record,
        records=records,
        anchors=dict(zip(names, anchors(names), strict=True)),
        to_sample=outlook.to_sample[:FIRST_TO_SAMPLE],
        map=coast_map(workspace.coast, outlook.params.grid.region),
        charts=SeasonCharts(outlook),
    )
