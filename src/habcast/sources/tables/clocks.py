"""A table's dates and times, on the local clock."""

import re
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from habcast.sources.tables import dates
from habcast.sources.tables.slips import few

if TYPE_CHECKING:
    from habcast.sources.tables.table import Table


def read_periods(table: Table, timezone: str) -> tuple[pd.Series, pd.Series]:
    """Each row's first and last time, which differ where a date is an interval. A few rows may have none."""
    column, stamps = stamps_of(table, "date")
    intervals = {text: pair for text in stamps.unique() if (pair := dates.ends(text))[0] != text}
    if not intervals:
        return (times := local_times(table, column, stamps, timezone, strays=True)), times
    first, last = (stamps.map({text: pair[end] for text, pair in intervals.items()}) for end in (0, 1))
    return (
        local_times(table, column, first.fillna(stamps), timezone, strays=True),
        local_times(table, column, last.fillna(stamps), timezone, strays=True),
    )


def local_times(table: Table, column: str, stamps: pd.Series, timezone: str, strays: bool) -> pd.Series:
    codes, texts = pd.factorize(stamps)
    options = dates.readings(texts.tolist(), table.layout.date_order)
    times, *others = options.values()
    readable = np.array([time is not None for time in times], bool)
    unreadable = pd.Series(~readable[codes], stamps.index)
    if unreadable.any() and not (strays and few(unreadable)):
        order = f" in {next(iter(options))} order" if re.match(r"\d\d?\D", stamps[unreadable].iloc[0]) else ""
        raise table.error(unreadable, column, f"is not a date{order}. Write it like 2019-08-20 or 2019-08-20 14:00.")
    if others:
        differs = pd.Series((np.array(times) != np.array(others[0]))[codes], stamps.index)
        remedy = f"Write dates like 2019-08-20, or set {table.setting('date_order')} to one of these."
        raise table.error(differs, column, f"is ambiguous: day and month could be {' or '.join(options)}. {remedy}")
    known = [time for time in times if time]
    named = table.layout.timezone
    clock = ZoneInfo(named) if named else dates.ZONES.get(_clock_unit(table, column).upper())
    if any(time.hour or time.minute for time in known):
        local = ZoneInfo(timezone)
        known = [t.replace(tzinfo=t.tzinfo or clock).astimezone(local) if t.tzinfo or clock else t for t in known]
    naive = [time.replace(tzinfo=None) if time.tzinfo else time for time in known]
    found = np.full(len(times), np.datetime64("NaT", "us"))
    found[readable] = pd.DatetimeIndex(naive, dtype="datetime64[us]")
    return pd.Series(found[codes], stamps.index)


def _clock_unit(table: Table, column: str) -> str:
    return table.units[table.found.get("time", column)] or table.units[column]


def stamps_of(table: Table, role: str) -> tuple[str, pd.Series]:
    """Date and time as one text, wherever they are spread over columns."""
    parts = ("year", "month", "day")
    in_parts = role == "date" and table.find("date") in (None, table.find("time")) and all(map(table.find, parts))
    if in_parts and not table.text("day").str.contains(r"\d{4}|[-/]").all():  # else it holds whole dates
        column, stamps = table.column("day"), table.text("year") + "-" + table.text("month") + "-" + table.text("day")
    else:
        role = "day" if role == "date" and not table.find("date") and table.find("day") else role
        column, stamps = table.column(role), table.text(role)
    if role == "date" and table.find("time") not in (None, column):
        clock = table.text("time").str.replace(r"^(\d\d?)(\d\d)$", r"\1:\2", regex=True)
        stamps = stamps.where(stamps.str.contains(":") | (clock == ""), stamps + " " + clock)
    return column, stamps
