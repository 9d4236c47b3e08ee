"""Observations straight from data/, for the morning run. No bad row, file or source stops the others."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from habcast.errors import HabcastError
from habcast.observations.checked import Checker
from habcast.observations.readings import Readings
from habcast.observations.unmatched import overlooked_blooms
from habcast.observations.view import Observations
from habcast.seasons import DAY
from habcast.sources.ingest import Period, ingest_source
from habcast.sources.listing import list_source, unmatched_files
from habcast.workspace import Workspace

LOOKBACK = 30 * DAY  # to see a sensor that stuck before the first day, as training would


@dataclass
class Losses:
    """What could not be used."""

    skipped: list[str] = field(default_factory=list)  # files that are plainly no data
    unmatched: list[str] = field(default_factory=list)  # files that no source reads
    unreadable: dict[str, str] = field(default_factory=dict)  # why, by file or by source
    strays: list[pd.DataFrame] = field(default_factory=list)  # rows that were set aside


def gather_records(workspace: Workspace) -> tuple[Observations, Losses]:
    """All bloom records. However many are bad, the sound ones stay, since they may be warnings."""
    unmatched = unmatched_files(workspace)
    losses = Losses(unmatched=list(map(workspace.label, unmatched)))
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(workspace, Path(scratch), Path(scratch) / ".checked")
        for name in workspace.params.feeds:
            _add(checker, name, losses)
        known = checker.observations()
    if unmatched:
        known = replace(known, records=known.records + overlooked_blooms(workspace, unmatched, known.records))
    return known, losses


def gather_readings(
    workspace: Workspace, first_day: pd.Timestamp, issue_day: pd.Timestamp, last_day: pd.Timestamp
) -> tuple[Readings, Losses]:
    """The inputs as known at the end of `issue_day`. Stations run to that day, and fields to `last_day`."""
    params, losses = workspace.params, Losses()
    midnight = (issue_day + DAY).tz_localize(params.study.timezone, ambiguous=True, nonexistent="shift_forward")
    issued_by = midnight.tz_convert(None) - pd.Timedelta(seconds=1)
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(workspace, Path(scratch), Path(scratch) / ".checked")
        for name, source in params.sources.items():
            if source.kind == "stations":
                _add(checker, name, losses, (first_day - LOOKBACK, issue_day), since=first_day)
            elif source.kind == "fields":
                _add(checker, name, losses, (first_day, last_day), issued_by=issued_by)
        readings = checker.readings()
        fields = [grid.sel(time=slice(first_day, last_day)).load() for grid in readings.fields]
        readings.close()
    return replace(readings, fields=[grid for grid in fields if grid.sizes["time"]]), losses


def _add(
    checker: Checker,
    name: str,
    losses: Losses,
    period: Period | None = None,
    since: pd.Timestamp = pd.Timestamp.min,
    issued_by: pd.Timestamp | None = None,
) -> None:
    workspace = checker.workspace
    try:
        listing = list_source(workspace, name)
        losses.skipped += map(workspace.label, listing.skipped)
        if not listing.paths:
            return
        receipt = ingest_source(workspace, name, listing, checker.ingested, period=period)
        losses.unreadable |= receipt["unreadable"]
        screened = checker.screen(name, since)
        if name in workspace.params.feeds:
            losses.strays.append(screened.strays)
        elif refusal := screened.refusal(workspace.params.quality.max_bad_share):
            raise HabcastError(refusal)
        checker.add(screened, receipt, issued_by)
    except (HabcastError, OSError) as error:
        losses.unreadable[name] = str(error)
