"""A table of text, whose columns are found by role and read as numbers or times."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from habcast.config.tables import Layout
from habcast.errors import HabcastError
from habcast.sources.tables import dates, headers, numbers

BLANKS = {"", "-", "--", "—", ".", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "결측"}

STRAY_SHARE = 0.1  # more unreadable rows than this show a wrong setting, not a slip

Parser = Callable[[str, str], float | None]


def few(rows: pd.Series) -> bool:
    """Whether the marked rows are slips in a table that is otherwise sound."""
    return not rows.all() and rows.sum() <= max(1, STRAY_SHARE * len(rows))


class UnitError(HabcastError):
    """A column's unit is missing or unfit. The arguments are its role and the message."""

    def __str__(self) -> str:
        return self.args[1]


@dataclass
class Table:
    name: str
    source: str
    layout: Layout
    separator: str  # empty for workbooks and Parquet
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)  # as typed, under their headers, by row number
    units: dict[str, str] = field(default_factory=dict)  # by header
    skipped: Counter[str] = field(default_factory=Counter)  # what was left out, by reason
    found: dict[str, str] = field(default_factory=dict)  # the header of each role that was read
    ragged: list[int] = field(default_factory=list)  # rows whose cells may have slipped to the right

    def setting(self, key: str) -> str:
        return f"sources.{self.source or 'NAME'}.{key} in params.yaml"

    def error(self, rows: pd.Series, column: str, problem: str) -> HabcastError:
        """An error about the first of the marked rows."""
        row = rows.idxmax()
        more = f" ({rows.sum():,} rows in all)" if rows.sum() > 1 else ""
        value = self.cells.loc[row, column][:60]
        return HabcastError(f"{self.name}, row {row}{more}, column {column!r}: {value!r} {problem}")

    def find(self, role: str) -> str | None:
        """The header of the column with this role."""
        given = self.layout.headers(role)
        if role in self.found or given == []:
            return self.found.get(role)
        patterns = [re.escape(headers.squeezed(name)) for name in given] if given else headers.ROLES.get(role, ())
        for pattern in patterns:
            columns = [column for column in self.cells if headers.matches(column, pattern)]
            columns = [column for column in columns if column in (given or ())] or columns
            if len(columns) > 1:
                raise HabcastError(
                    f"{self.name}: {' and '.join(map(repr, columns))} could each be the {role} column. "
                    f"Rename one, or choose in {self.setting(f'columns.{role}')}."
                )
            if columns:
                return columns[0]
        if given:
            raise self.lacks(role, " or ".join(map(repr, given)))
        return None

    def lacks(self, role: str, what: str = "") -> HabcastError:
        if self.cells.columns.empty:
            return HabcastError(f"{self.name} is empty. Remove it, or export it again.")
        return HabcastError(
            f"{self.name} has no {what or role} column among {', '.join(map(repr, self.cells.columns[:30]))}. "
            f"Rename the column, or give its header in {self.setting(f'columns.{role}')}."
        )

    def column(self, role: str) -> str:
        """The header of a column that must be there."""
        if (column := self.find(role)) is None:
            raise self.lacks(role)
        self.found[role] = column
        return column

    def unit(self, role: str) -> str:
        """The unit of a role's column: from the settings, the units row or the header. Empty if none is given."""
        return self.layout.units.get(role) or self.units[self.column(role)]

    def typed(self, role: str) -> pd.Series:
        """A column without outer spaces. Words such as "none" stay."""
        return self.cells[self.column(role)].str.strip()

    def text(self, role: str) -> pd.Series:
        """A column without outer spaces, and empty where a cell marks a missing value."""
        codes, texts = self._distinct(role)
        return pd.Series(pd.array(texts, dtype="str").take(codes), self.cells.index)

    def numbers(self, role: str, parse: Parser = numbers.number, *, strays: bool = False) -> pd.Series:
        """A column as numbers, NaN where missing. With `strays`, a few unreadable cells become infinite."""
        column = self.column(role)
        codes, texts = self._distinct(role)
        decimal = self.layout.decimal or self._decimal(column, texts, parse)
        parsed = [parse(text, decimal) if text else math.nan for text in texts]
        values = pd.Series(np.array([math.inf if v is None else v for v in parsed], float)[codes], self.cells.index)
        values = values.mask(values.isin({numbers.number(mark, "point") for mark in self.layout.markers(role)}))
        unreadable = values == math.inf
        if unreadable.sum() > (values.count() / 2 if strays else 0):
            remedy = f"Correct it or, if it marks a missing value, add it to {self.setting('missing')}."
            raise self.error(unreadable, column, f"is not a number with a decimal {decimal}. {remedy}")
        return values

    def times(self, timezone: str, role: str = "date", *, strays: bool = False) -> pd.Series:
        """Local clock times in `timezone`. Plain dates stay on their day. With `strays`, a few rows may have none."""
        column, stamps = self._stamps(role)
        codes, texts = pd.factorize(stamps)
        options = dates.readings(texts.tolist(), self.layout.date_order)
        times, *others = options.values()
        readable = np.array([time is not None for time in times], bool)
        unreadable = pd.Series(~readable[codes], stamps.index)
        if unreadable.any() and not (strays and few(unreadable)):
            order = f" in {next(iter(options))} order" if re.match(r"\d\d?\D", stamps[unreadable].iloc[0]) else ""
            raise self.error(unreadable, column, f"is not a date{order}. Write it like 2019-08-20 or 2019-08-20 14:00.")
        if others:
            differs = pd.Series((np.array(times) != np.array(others[0]))[codes], stamps.index)
            remedy = f"Write dates like 2019-08-20, or set {self.setting('date_order')} to one of these."
            raise self.error(differs, column, f"is ambiguous: day and month could be {' or '.join(options)}. {remedy}")
        known = [time for time in times if time]
        named = self.layout.timezone
        clock = ZoneInfo(named) if named else dates.ZONES.get(self._clock_unit(column).upper())
        if any(time.hour or time.minute for time in known):
            local = ZoneInfo(timezone)
            known = [t.replace(tzinfo=t.tzinfo or clock).astimezone(local) if t.tzinfo or clock else t for t in known]
        naive = [time.replace(tzinfo=None) if time.tzinfo else time for time in known]
        local_times = np.full(len(times), np.datetime64("NaT", "us"))
        local_times[readable] = pd.DatetimeIndex(naive, dtype="datetime64[us]")
        return pd.Series(local_times[codes], stamps.index)

    def _clock_unit(self, column: str) -> str:
        return self.units[self.found.get("time", column)] or self.units[column]

    def _stamps(self, role: str) -> tuple[str, pd.Series]:
        """Date and time as one text, wherever they are spread over columns."""
        parts = ("year", "month", "day")
        if role == "date" and self.find("date") in (None, self.find("time")) and all(map(self.find, parts)):
            column, stamps = self.column("day"), self.text("year") + "-" + self.text("month") + "-" + self.text("day")
        else:
            role = "day" if role == "date" and not self.find("date") and self.find("day") else role
            column, stamps = self.column(role), self.text(role)
        if role == "date" and self.find("time") not in (None, column):
            clock = self.text("time").str.replace(r"^(\d\d?)(\d\d)$", r"\1:\2", regex=True)
            stamps = stamps.where(stamps.str.contains(":") | (clock == ""), stamps + " " + clock)
        return column, stamps

    def _distinct(self, role: str) -> tuple[np.ndarray, list[str]]:
        """Each cell's place among the column's distinct texts, so that each text is parsed once."""
        codes, texts = pd.factorize(self.cells[self.column(role)])
        blanks = BLANKS | {marker.casefold() for marker in self.layout.markers(role)}
        return codes, ["" if text.casefold() in blanks else text for text in map(headers.plain, texts.tolist())]

    def _decimal(self, column: str, texts: list[str], parse: Parser) -> str:
        """The decimal mark, from the column itself, then the rest of the table. 1,234 alone proves nothing."""
        if self.separator != ";" and not any("," in text for text in texts) and "comma" not in self._marks_shown:
            return "point"
        pairs = [(text, parse(text, "point"), parse(text, "comma")) for text in texts if text]
        doubtful = [text for text, a, b in pairs if a is not None and b is not None and abs(a - b) > 0]
        lead = sum((b is None) - (a is None) for _, a, b in pairs)
        if lead or not doubtful:
            return "comma" if lead < 0 else "point"
        if len(self._marks_shown) == 1:
            return next(iter(self._marks_shown))
        raise self.error(
            self.cells[column].map(headers.plain).isin(doubtful),
            column,
            f"is ambiguous: its mark may part thousands or decimals. Set {self.setting('decimal')} to point or comma.",
        )

    @cached_property
    def _marks_shown(self) -> set[str]:
        return numbers.marks_shown(map(headers.plain, pd.unique(self.cells.head(100).to_numpy().ravel())))
