"""Checked daily values for one forecast, without Great Expectations' start-up time and without failing as a whole."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from habcast.errors import HabcastError
from habcast.quality.daily import DailyWriter, open_daily
from habcast.sources.feeds import DAY, today
from habcast.sources.forms import Daily
from habcast.sources.ingest import Receipt, covered, ingest_source, source_files
from habcast.workspace import Workspace

LOOKBACK = 30 * DAY  # to see a sensor that stuck before the first day, as training would


def recent_daily(
    workspace: Workspace, first_day: pd.Timestamp, issue_day: pd.Timestamp, last_day: pd.Timestamp
) -> tuple[Daily, dict[str, str]]:
    """What was known at the end of `issue_day`, and the reason for each source that had to be left out.

    Sightings and stations run from `first_day` to `issue_day`, and fields to `last_day`.
    """
    params = workspace.params
    midnight = (issue_day + DAY).tz_localize(params.study.timezone, ambiguous=True, nonexistent="shift_forward")
    issued_by = midnight.tz_convert(None) - pd.Timedelta(seconds=1)
    receipts: dict[str, Receipt] = {}
    left_out = {}
    with tempfile.TemporaryDirectory() as scratch:
        writer = DailyWriter(workspace, Path(scratch), Path(scratch) / ".daily")
        for name, source in params.sources.items():
            start = first_day - LOOKBACK if source.kind == "stations" else first_day
            period = start, last_day if source.kind == "fields" else issue_day
            try:
                if not (paths := source_files(workspace, name)):
                    continue
                receipt = ingest_source(workspace, name, paths, writer.ingested, period)
                readings, screened = writer.screen(name, first_day if start < first_day else pd.Timestamp.min)
                if refusal := screened.refusal(params.quality.max_bad_share):
                    raise HabcastError(refusal)
                if len(readings):
                    writer.add(readings, screened, issued_by)
                if "bloom" in readings:  # a faulty report of a bloom is still a reason not to say "low"
                    strays = readings.loc[screened.strays.index].query("bloom")
                    unplaced = dict.fromkeys(("lat", "lon", "cells_per_litre"), float("nan"))
                    writer.sightings.append(strays.assign(**unplaced, confidence=0.0, weight=0.0))
                receipts[name] = receipt
            except Exception as error:  # a feed can break in any way, and the others must still get through
                left_out[name] = str(error) if isinstance(error, HabcastError | OSError) else repr(error)
        writer.finish(covered(receipts, issue_day))
        daily = open_daily(writer.target)
        fields = [grid.sel(time=slice(first_day, last_day)).load() for grid in daily.fields]
        for grid in daily.fields:
            grid.close()
    return replace(daily, fields=[grid for grid in fields if grid.sizes["time"]]), left_out


def latest_day(workspace: Workspace) -> pd.Timestamp | None:
    """The last day that the readable sightings feeds cover."""
    receipts = {}
    now = today(workspace.params.study.timezone)
    with tempfile.TemporaryDirectory() as scratch:
        for name, source in workspace.params.sources.items():
            with suppress(Exception):
                if source.kind in ("sightings", "places") and (paths := source_files(workspace, name)):
                    receipts[name] = ingest_source(workspace, name, paths, Path(scratch), (now, now))
    return max((stretch.last for stretch in covered(receipts, now)), default=None)
