"""Observations straight from data/, for the morning run. No bad row, file or source stops the others."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from habcast.errors import HabcastError
from habcast.files import read_json, write_json
from habcast.fingerprints import CHECK, code_through
from habcast.observations import suites
from habcast.observations.checked import Checker
from habcast.observations.readings import Readings
from habcast.observations.screening import Screened, suite_of
from habcast.observations.unmatched import overlooked_blooms
from habcast.observations.verdicts import forget_others, kept_at
from habcast.observations.view import Observations
from habcast.seasons import DAY
from habcast.sources.ingest import Period
from habcast.sources.listing import Listing, list_source, unmatched_files
from habcast.workspace import Workspace

LOOKBACK = 30 * DAY  # to see a sensor that stuck before the first day, as training would


@dataclass
class Losses:
    """What could not be used."""

    skipped: list[str] = field(default_factory=list)  # files that are plainly no data
    unmatched: list[str] = field(default_factory=list)  # files that no source reads
    unreadable: dict[str, str] = field(default_factory=dict)  # why, by file or by source
    strays: list[pd.DataFrame] = field(default_factory=list)  # rows that were set aside


@dataclass(frozen=True)
class JudgedStations:
    """A source of stations, read and judged once for all the days of a replay."""

    days: pd.DataFrame  # its STATION_DAYS
    losses: Losses
    counts: pd.DataFrame  # by date: the `readings` of each variable, those `set_aside`, and those `long_stuck`
    max_bad_share: float

    @classmethod
    def of(cls, screened: Screened, days: pd.DataFrame, losses: Losses, max_bad_share: float) -> JudgedStations:
        readings = screened.readings
        marks = {
            "readings": 1,
            "set_aside": readings.index.isin(screened.strays.index),
            "long_stuck": screened.batch.days_unchanged > LOOKBACK / DAY,
        }
        by_day = pd.DataFrame(marks, readings.index).groupby([readings.time.dt.normalize(), readings.variable])
        return cls(days, losses, by_day.sum().unstack(fill_value=0), max_bad_share)

    def between(self, first_day: pd.Timestamp, last_day: pd.Timestamp) -> pd.DataFrame | None:
        """None if these days, judged on their own, could be refused or could lose other readings."""
        readings, set_aside, long_stuck = self.counts.loc[first_day:last_day].to_numpy().sum(axis=0).reshape(3, -1)
        if long_stuck.any() or (set_aside / readings.clip(1) > self.max_bad_share).any():
            return None
        return self.days[self.days.date.between(first_day, last_day)]


def gather_records(workspace: Workspace, since: pd.Timestamp | None = None) -> tuple[Observations, Losses]:
    """All bloom records. However many are bad, the sound ones stay, since they may be warnings.

    All are checked, but those older than `since` may then be left out.
    """
    unmatched = unmatched_files(workspace)
    losses = Losses(unmatched=list(map(workspace.label, unmatched)))
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(workspace, Path(scratch), Path(scratch) / ".checked")
        for name in workspace.params.feeds:
            _add(checker, name, losses)
        known = checker.observations(None if unmatched else since)
    if unmatched:
        known = replace(known, records=known.records + overlooked_blooms(workspace, unmatched, known.records))
    return known, losses


def gather_readings(
    workspace: Workspace,
    first_day: pd.Timestamp,
    issue_day: pd.Timestamp,
    last_day: pd.Timestamp,
    judged: Mapping[str, JudgedStations] | None = None,
) -> tuple[Readings, Losses]:
    """The inputs as known at the end of `issue_day`. Stations run to that day, and fields to `last_day`.

    `judged` is what `judge_ahead` gave for a span that holds these days. It saves time and changes nothing.
    """
    params, losses = workspace.params, Losses()
    midnight = (issue_day + DAY).tz_localize(params.study.timezone, ambiguous=True, nonexistent="shift_forward")
    issued_by = midnight.tz_convert(None) - pd.Timedelta(seconds=1)
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(workspace, Path(scratch), Path(scratch) / ".checked")
        for name, source in params.sources.items():
            if judged and name in judged and (days := judged[name].between(first_day, issue_day)) is not None:
                checker.stations.append(days)
                losses.skipped += judged[name].losses.skipped
                losses.unreadable |= judged[name].losses.unreadable
            elif source.kind == "stations":
                _add(checker, name, losses, (first_day - LOOKBACK, issue_day), since=first_day)
            elif source.kind == "fields":
                _add(checker, name, losses, (first_day, last_day), issued_by=issued_by)
        readings = checker.readings()
        fields = [grid.sel(time=slice(first_day, last_day)).load() for grid in readings.fields]
        readings.close()
    return replace(readings, fields=[grid for grid in fields if grid.sizes["time"]]), losses


def judge_ahead(workspace: Workspace, first_day: pd.Timestamp, last_day: pd.Timestamp) -> dict[str, JudgedStations]:
    """Judge the inputs of a whole replay at once, which is far quicker than a day's at a time."""
    params, judged = workspace.params, {}
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(workspace, Path(scratch), Path(scratch) / ".checked")
        for name in params.sources.keys() - params.feeds:
            with suppress(HabcastError, OSError):  # each morning names its own losses
                if not (listing := list_source(workspace, name)).paths:
                    continue
                period = first_day - LOOKBACK, last_day
                receipt = checker.read(name, listing, period)
                screened = checker.screen(name, first_day)
                usable = screened.kind == "stations" and len(screened.readings) and not screened.errors
                if usable and not _failures_of_whole(workspace, name, listing):
                    checker.add(screened, receipt)
                    losses = Losses(skipped=receipt["skipped"], unreadable=receipt["unreadable"])
                    judged[name] = JudgedStations.of(
                        screened, checker.stations[-1], losses, params.quality.max_bad_share
                    )
    return judged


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
        receipt = checker.read(name, listing, period)
        losses.unreadable |= receipt["unreadable"]
        screened = checker.screen(name, since)
        failures = "\n".join([*screened.errors, *_failures_of_whole(workspace, name, listing)])
        if name in workspace.params.feeds:
            losses.strays.append(screened.strays)
            if failures:
                losses.unreadable[name] = f"{failures} Its blooms still count, but no water can be called low."
        elif refusal := failures or screened.refusal(workspace.params.quality.max_bad_share):
            raise HabcastError(refusal)
        checker.add(screened, receipt, issued_by)
    except (HabcastError, OSError) as error:
        losses.unreadable[name] = str(error)


def _failures_of_whole(workspace: Workspace, name: str, listing: Listing) -> list[str]:
    """What the user's expectations make of all of a source's days, as in training. Kept until a file changes."""
    params, source = workspace.params, workspace.params.sources[name]
    kind, folder = suite_of(source.kind), workspace.expectations
    expectations = [*suites.load(folder, "ranges"), *suites.load(folder, kind)]
    whole = [item for item in expectations if suites.judges_whole(item) and suites.is_critical(item)]
    if not any(suites.is_users_own(item, kind) for item in whole):
        return []
    positions = getattr(source, "positions", None)
    paths = [*listing.paths, *([workspace.data / positions] if isinstance(positions, str) else [])]
    files = [(workspace.label(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    kept = kept_at(workspace.cache / "verdicts" / name, ".json", whole, files, params.model_dump(), code_through(CHECK))
    if not kept.exists():
        with tempfile.TemporaryDirectory() as scratch:
            checker = Checker(workspace, Path(scratch), Path(scratch) / ".checked")
            receipt = checker.read(name, listing)
            screened = checker.screen(name)
        failures = screened.failures(screened.judge_whole(checker.checks)) if len(screened.readings) else []
        if receipt["unreadable"]:  # the file may become readable without changing
            return failures
        write_json(kept, failures)
        forget_others(kept)
    return read_json(kept)
