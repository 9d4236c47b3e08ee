"""New files for any source, from an address with dates and bounds.

Each calendar period has one file, whatever days were asked for, so no two fetched tables overlap.
"""

import tempfile
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from habcast.config.fetch import Feed, FeedArchive
from habcast.config.params import Params
from habcast.config.sources import Hints, hints_of
from habcast.config.tables import Layout
from habcast.errors import HabcastError
from habcast.sources.download import records
from habcast.sources.download.arcgis import download_layer
from habcast.sources.download.client import Client
from habcast.sources.download.failures import Absent, Empty, Outage, Refused, unreadable
from habcast.sources.download.jobs import DECODING, HELD, Area, Cost, Job
from habcast.sources.download.periods import DAY, Period, days_between
from habcast.sources.fields import read_fields, summarise

FREQUENCIES = {"day": "D", "month": "M", "year": "Y"}
REFETCHED_DAYS = 30
# A server's days may be UTC days, and its `end` may mean the midnight that begins that day.
ASKED_BEFORE, ASKED_AFTER = DAY, 2 * DAY
MAX_BYTES = 500_000_000
GUESSED_BYTES = 100_000
UNESCAPED = "%/:=&?+!$,;'@()*"  # ERDDAP's web server refuses bare brackets, quotes and comparisons


@dataclass(frozen=True, kw_only=True)
class FeedFile(Job):
    feed: Feed
    layout: Layout | None  # None for a source of fields
    hints: Hints
    params: Params
    area: Area
    first: date
    last: date
    today: date
    revised = True

    @property
    def settling(self) -> timedelta:
        return self.feed.settle_days * DAY

    def get(self, client: Client, endpoint: FeedArchive, target: Path) -> str:
        if self.layout is None:
            client.retried(lambda: self._grid(client, endpoint, target))
        else:
            self._table(client, endpoint, self.layout, target)
        first, last = self._days(endpoint)
        if len(self.endpoints) > 1 and (first, last) != (self.first, self.last):
            return f"it holds only {first} to {last}; let the archives' start and end fall between periods"
        return ""

    def _table(self, client: Client, archive: FeedArchive, layout: Layout, target: Path) -> None:
        raw = target.with_name("download")
        first, last = self._days(archive)
        url = self._fill(archive, first - ASKED_BEFORE, min(last + ASKED_AFTER, self.today + DAY))

        def attempt() -> None:
            try:
                client.download(archive, url, raw, limit=MAX_BYTES)
            except Empty:  # how some services say that nothing matches
                raise Absent(records.NO_RECORDS) from None

        if self.feed.reply == "arcgis":
            download_layer(client, archive, url, raw, limit=MAX_BYTES)
        else:
            client.retried(attempt)
        table = records.read_reply(raw, self.feed, layout)
        if self.feed.dated:
            records.keep_days(table, first, last, self.params.study.timezone)
        records.write_merged(table, target.with_name(HELD), target)

    def _grid(self, client: Client, archive: FeedArchive, target: Path) -> None:
        first, last = self._days(archive)
        client.download(archive, self._fill(archive, first, min(last, self.today)), target, limit=MAX_BYTES)
        readings, held = self._readings(target), target.with_name(HELD)
        if not readings:
            raise Outage("the reply holds none of the study's inputs; check the address")
        if held.exists() and not self._readings(held) <= readings:
            raise Refused("the reply lacks times that the stored file has; rename that file to keep both")

    def _readings(self, path: Path) -> set[tuple[str, pd.Timestamp]]:
        try:
            with DECODING:
                grids = read_fields(
                    path, known=self.params.input_variables, region=self.params.grid.region, hints=self.hints
                )
        except HabcastError as error:
            raise unreadable(error, path) from None
        tables = map(summarise, grids)
        return {reading for table in tables for reading in zip(table["variable"], table["time"], strict=True)}

    def _days(self, archive: FeedArchive) -> tuple[date, date]:
        """The part of the period that the archive is to give."""
        first = max(self.first, archive.start.date()) if archive.start else self.first
        return first, min(self.last, archive.end.date()) if archive.end else self.last

    def _fill(self, archive: FeedArchive, start: date, end: date) -> str:
        yyyy, mm, dd = f"{self.first:%Y %m %d}".split()
        bounds = self.area.within(archive.longitudes)._asdict()
        url = archive.url.format(start=start, end=end, yyyy=yyyy, mm=mm, dd=dd, **bounds)
        place, mark, query = url.partition("?")
        return place + mark + quote(query, safe=UNESCAPED)

    def cost(self) -> Cost:
        return Cost(1, GUESSED_BYTES, GUESSED_BYTES, GUESSED_BYTES)


def plan(params: Params, period: Period, name: str) -> list[Job]:
    """A file for each period that touches the days. An issue day also asks again for those that may still change."""
    feed, source = params.fetch.feeds[name], params.sources[name]
    today = period.now.astimezone(period.zone).date()
    days = period.days
    if period.issue:
        days = days_between(period.issue - max(REFETCHED_DAYS, feed.settle_days + 1) * DAY, period.issue)
    spans = pd.PeriodIndex(days if feed.dated else [today], freq=FREQUENCIES[feed.every]).unique()
    jobs: list[Job] = []
    for span in spans:
        first, last = span.start_time.date(), span.end_time.date()
        times = [period.midnight(day) + DAY / 2 for day in days_between(first, min(last, today))]
        if archives := [one for one in feed.archives if any(one.covers(time, period.now) for time in times)]:
            jobs.append(
                FeedFile(
                    path=feed.file.format(period=span),
                    time=period.midnight(last + DAY),
                    endpoints=archives,
                    area=Area.of(params),
                    feed=feed,
                    layout=source if isinstance(source, Layout) else None,
                    hints=hints_of(source),
                    params=params,
                    first=first,
                    last=last,
                    today=today,
                )
            )
    return jobs


def check_settings(params: Params, name: str) -> None:
    """Refuse a feed whose files its source would never read."""
    if name not in params.sources:
        raise HabcastError(
            f"fetch.feeds.{name} in params.yaml names no source. Rename it to one of {', '.join(params.sources)}."
        )
    feed, source = params.fetch.feeds[name], params.sources[name]
    example = feed.file.format(period=pd.Period("2020-01-01", FREQUENCIES[feed.every]))
    patterns = [source.files] if isinstance(source.files, str) else source.files
    with tempfile.TemporaryDirectory() as folder:  # so that patterns match exactly as they do in data/
        path = Path(folder) / example
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        if not any(path in Path(folder).glob(pattern) for pattern in patterns):
            raise HabcastError(
                f"fetch.feeds.{name}.file would store {example}, which does not match {' or '.join(patterns)}. "
                f"Change it or sources.{name}.files in params.yaml."
            )
    if isinstance(source, Layout) and not example.endswith(".csv"):
        raise HabcastError(f"Tables are stored as CSV. End fetch.feeds.{name}.file in params.yaml with .csv.")
