"""A feed's table as the CSV file that is stored: its own days, and whatever an earlier reply had that it lacks."""

from contextlib import suppress
from datetime import date
from pathlib import Path

import pandas as pd

from habcast.config.fetch import Feed
from habcast.config.tables import Layout
from habcast.errors import HabcastError
from habcast.sources.download.failures import Absent, Refused, unreadable
from habcast.sources.tables import Table, headers, read_table

# Two rows that agree in these are versions of one record.
IDENTITY = ("date", "time", "year", "month", "day", "station", "lat", "lon", "place", "species")
ISO_CLOCK = r"^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d.*"
NO_RECORDS = "the server has no records for these days"


def read_reply(path: Path, feed: Feed, layout: Layout) -> Table:
    """The reply under the headers that the source reads."""
    if not path.read_bytes().strip():
        raise Absent(NO_RECORDS)
    try:
        table = read_table(path, layout, name=path.name)
        if unknown := [header for header in feed.rename if header not in table.cells]:
            raise Refused(f"the reply has no column {unknown[0]!r}; check the feed's address and rename")
        table.cells = table.cells.rename(columns=feed.rename)
        for old, new in feed.rename.items():
            unit = table.units.pop(old)
            table.units[new] = headers.split(new)[1] or (unit if table.skipped["units rows"] else "")
        column = table.column("day" if table.find("day") and not table.find("date") else "date")
    except HabcastError as error:
        raise unreadable(error, path) from None
    if feed.dates_only:
        table.cells[column] = table.cells[column].str.replace(ISO_CLOCK, r"\1", regex=True)
    return table


def keep_days(table: Table, first: date, last: date, timezone: str) -> None:
    """Drop the rows of other periods. If a date is unreadable all stay, for validation to judge."""
    with suppress(HabcastError):
        days = table.times(timezone).dt.normalize() if len(table.cells) else pd.Series([], dtype="datetime64[us]")
        table.cells = table.cells[~((days < pd.Timestamp(first)) | (days > pd.Timestamp(last)))]


def write_merged(table: Table, held: Path, target: Path) -> None:
    """A record in the reply replaces its earlier version. One that the reply has dropped is kept."""
    rows = table.cells
    if rows.empty:
        raise Absent(NO_RECORDS)
    if held.exists():
        try:
            earlier = read_table(held, table.layout, name="the stored file")
            keys = list(dict.fromkeys(filter(None, map(table.find, IDENTITY))))
        except HabcastError as error:
            raise Refused(str(error)) from None
        if not set(earlier.cells) <= set(rows) or not earlier.units.items() <= table.units.items():
            raise Refused("the reply's columns or units differ from the stored file's; rename that file to keep both")
        before = earlier.cells.reindex(columns=rows.columns, fill_value="")
        replaced = pd.MultiIndex.from_frame(before[keys]).isin(pd.MultiIndex.from_frame(rows[keys]))
        rows = pd.concat([before[~replaced], rows])
    if table.skipped["units rows"]:
        rows = pd.concat([pd.DataFrame([table.units], columns=rows.columns), rows])
    rows.to_csv(target, index=False, sep=";" if table.separator == ";" else ",", lineterminator="\n")
