"""The daily run: from the files in data/ to an issue in forecasts/."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.errors import HabcastError
from habcast.files import file_hash, write_json, write_text
from habcast.forecast import bulletin, exports, summary
from habcast.forecast.archive import MAPS, REAL_TIME, RECORD, Archive, open_archive
from habcast.forecast.areas import forecast_area, load_champions
from habcast.forecast.bands import bands
from habcast.forecast.morning import Morning, issue_day
from habcast.forecast.outlook import Outlook
from habcast.forecast.record import hindcast_records, verified_records
from habcast.forecast.sites import rank_sites, sites_table
from habcast.grid.cubes import write_netcdf
from habcast.sources.forms import empty
from habcast.sources.sites import SITES, read_sites
from habcast.sources.tables.writing import write_csv
from habcast.workspace import Workspace

MAX_DAYS = 1000  # in one replay


class Issued(NamedTuple):
    state: str
    summary: str
    problems: list[str]  # for whoever runs it
    bulletin: Path


def run(
    workspace: Workspace, date: datetime | None, through: datetime | None, sites_file: Path | None
) -> Iterator[Issued]:
    first = issue_day(workspace, date)
    days = pd.date_range(first, issue_day(workspace, through) if through else first)
    if not 1 <= len(days) <= MAX_DAYS:
        raise HabcastError(f"--through must be {first.date()} or one of the {MAX_DAYS - 1} days after it. See --date.")
    if sites_file is None and (workspace.data / "sites.csv").exists():
        sites_file = workspace.data / "sites.csv"
    given = read_sites(sites_file, workspace.params.grid.region) if sites_file else empty(SITES)
    sites_hash = {"sites": file_hash(sites_file)} if sites_file else {}
    champions = load_champions(workspace)
    for day in days:
        with open_archive(workspace) as archive:
            morning = Morning.gather(workspace, day)
            areas = [forecast_area(morning, domain, champion) for domain, champion in champions.items()]
            hashes = {name: file_hash(workspace.root / name) for name in sorted(set(morning.daily.sightings.file))}
            issued = _issue(archive, Outlook.join(morning, workspace.coast, areas), given, hashes | sites_hash)
        yield issued


def _issue(archive: Archive, outlook: Outlook, given: pd.DataFrame, hashes: dict[str, str]) -> Issued:
    problems = _problems(outlook)
    before, records = np.full(outlook.box.shape, np.nan), []
    try:
        before = _yesterday(archive, outlook)
        records = verified_records(archive, outlook.day)
    except HabcastError as error:  # damage to old issues must not hold up today's
        problems.append(str(error))
    scale, sites = bands(outlook.params.bulletin), rank_sites(outlook, given, before)
    origins, cautions = list(summary.origin(outlook)), list(summary.cautions(outlook))
    headline, flags = summary.headline(outlook, sites, scale), [caution.flag.en for caution in origins + cautions]
    sms = summary.sms(outlook, headline, origins, cautions)
    with archive.new_issue(outlook.day) as (folder, number):
        record = exports.issue_record(outlook, number, flags, hashes)
        write_json(folder / RECORD, record)
        write_netcdf(exports.maps(outlook, record), folder / MAPS)
        write_text(folder / "cells.geojson", json.dumps(exports.cells(outlook, scale, record), separators=(",", ":")))
        write_csv(folder / "sites.csv", sites_table(outlook, sites, given, scale, flags))
        write_text(folder / "sms.en.txt", sms.en + "\n")
        write_text(folder / "sms.ko.txt", sms.ko + "\n")
        page = bulletin.render(
            outlook,
            sites,
            before,
            bands=scale,
            issue=record,
            origins=origins,
            cautions=cautions,
            headline=headline,
            changes=list(summary.changes(outlook, before, sites, scale)),
            records=records + hindcast_records(outlook),
        )
        write_text(folder / "bulletin.html", page)
    return Issued(outlook.state, sms.en, problems, archive.newest(outlook.day) / "bulletin.html")


def _problems(outlook: Outlook) -> list[str]:
    domains: dict[str, list[str]] = {}
    for area in outlook.areas:
        if area.problem:
            domains.setdefault(str(area.problem), []).append(area.domain)
    lines = [f"Unknown in {', '.join(names)}: {problem}" for problem, names in domains.items()]
    unsaid = {name: why for name, why in outlook.morning.left_out.items() if why not in " ".join(lines)}
    unplaced = outlook.recent[outlook.recent.bloom & (outlook.recent.confidence == 0)].drop_duplicates(["file", "row"])
    lines += [
        f"{file}, row {row}: this bloom has no usable position or count. Correct it; `habcast inspect` may say how."
        for file, row in unplaced[["file", "row"]].tail(10).to_numpy()
    ]
    return lines + [f"Left out {name}: {why}" for name, why in unsaid.items()]


def _yesterday(archive: Archive, outlook: Outlook) -> np.ndarray:
    """The peaks of yesterday's last forecast, on today's cells."""
    issues = archive.issues(outlook.day - pd.Timedelta(days=1))
    if not issues:
        return np.full(outlook.box.shape, np.nan)
    # A morning's readers saw what was issued yesterday, not a replay made since.
    alike = [issue for issue in issues if (issue.kind != REAL_TIME) == outlook.replay]
    probability = (alike or issues)[-1].maps().probability.reindex(lat=outlook.box.lats, lon=outlook.box.lons)
    return outlook.peak_of(probability.values)
