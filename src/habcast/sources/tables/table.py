"""A table of text, whose columns are found by role and read as numbers or times."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from habcast.config.tables import Layout
from habcast.errors import HabcastError
from habcast.sources.tables import clocks, headers, numbers

BLANKS = {"", "-", "--", "—", ".", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "결측"}


COMPANIONS = 2  # a value is followed by at most its unit and its flag
ANGLE_PART = "|".join(headers.ANGLE_PARTS.values())

Parser = Callable[[str, str], float | None]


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
    consulted: set[str] = field(default_factory=set)  # other headers that were read, such as units and flags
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
        patterns = [re.escape(headers.squeezed(name)) for name in given] if given else headers.usual(role)
        for pattern in patterns:
            columns = [column for column in self.cells if headers.matches(column, pattern)]
            if role in ("lat", "lon") and not given:
                columns = [column for column in columns if not re.fullmatch(ANGLE_PART, self.units[column].lower())]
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

    def matching(self, pattern: str) -> list[str]:
        return [column for column in self.cells if headers.matches(column, pattern)]

    def about(self, column: str, words: str) -> str | None:
        """The column that says more about another: its name joined to `words`, a word of it, or those words alone."""
        names = {other: headers.squeezed(headers.split(other)[0]) for other in self.cells}
        own = re.findall(r"[^\W_]{3,}", headers.plain(headers.split(column)[0]).casefold())
        short = "|".join(word for word in (*own, "value", "result") if word not in names.values()) or names[column]
        for pattern in (*(f"(?:{name})(?:{words})|(?:{words})(?:{name})" for name in (names[column], short)), words):
            others = [other for other in self.matching(pattern) if other != column]
            if len(others) > 1:  # a header that repeats belongs to the column on its left
                following = list(names)[list(names).index(column) + 1 :][:COMPANIONS]
                others = [other for other in others if other in following] or (others if pattern != words else [])
            if others:
                self.consulted.add(others[0])
                return others[0]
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

    def row_units(self, role: str) -> pd.Series:
        """Each row's unit, where units have a column of their own. A setting overrides it unless it holds several."""
        column, unit = self.column(role), self.unit(role)
        own = self.about(column, headers.UNITS)
        if own is None or (self.units[column] and headers.matches(own, headers.UNITS)):
            return pd.Series(unit, self.cells.index, "str")
        units = self.cells[own].str.strip()
        blank = units.str.casefold().isin(BLANKS)
        return units.mask(blank | (role in self.layout.units and units[~blank].nunique() == 1), unit)

    def with_role(self, role: str, column: str) -> Table:
        """The same table, with this column in the role."""
        return replace(self, found=self.found | {role: column})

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
        return clocks.local_times(self, *clocks.stamps_of(self, role), timezone, strays)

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
