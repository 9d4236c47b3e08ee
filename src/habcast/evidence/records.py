"""The table of records: a row for each thing that was reported of one place on one day."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import reduce
from operator import or_
from typing import Any, Self

import numpy as np
import pandas as pd


class Placement(StrEnum):
    GIVEN = "given"  # a position in the study's region
    NAMED = "named"  # a cell that a place name may stand for
    UNPLACED = "unplaced"  # no usable position, so it could be anywhere
    ELSEWHERE = "elsewhere"  # beyond the region


class Finding(StrEnum):
    VALUE = "value"  # the target was measured
    PRESENT = "present"  # the target was there. Any value is the highest of its whole report.
    CLEAR = "clear"  # an explicit zero, "none" or non-detect
    OTHER_TAXON = "other taxon"
    UNCOUNTED = "uncounted"  # it shows that the feed is alive, and nothing about the water
    CALLED_OFF = "called off"  # a bulletin without a survey
    UNREADABLE = "unreadable"  # it may have been a bloom
    UNDATED = "undated"  # it may have been a bloom, and its date is guessed from the rows around it


class Bound(StrEnum):
    EXACT = "exact"
    NON_DETECT = "non-detect"  # its value is 0
    UNDER = "under"  # its value is half of what was written
    OVER = "over"


PLACED = (Placement.GIVEN, Placement.NAMED)
NOT_FOUND = (Finding.CLEAR, Finding.OTHER_TAXON)
CONCLUSIVE = (Finding.VALUE, Finding.PRESENT, *NOT_FOUND)
DOUBTFUL = (Finding.UNREADABLE, Finding.UNDATED)

RECORDS = {
    "date": "datetime64[us]",
    "lat": "float64",
    "lon": "float64",
    "placement": pd.CategoricalDtype([member.value for member in Placement]),
    "finding": pd.CategoricalDtype([member.value for member in Finding]),
    "value": "float64",  # of the target, in the study's unit
    "bound": pd.CategoricalDtype([member.value for member in Bound]),
    # Both say how likely a named cell is the one meant, and are 1 for a given position. `confidence` is fitted to
    # reported positions, so forecasts, which are scored on those, use `credence`: a rule on the texts alone.
    "confidence": "float64",
    "credence": "float64",
    "from_text": "bool",  # its feed names places and gives no positions
    "report": "str",  # with the date, it finds the same report in another feed
    "superseded": "bool",  # another feed holds a better version of its report
    "problem": "str",  # why the row was set aside, if it was
    "station": "str",  # its name or code, in a study of stations
    "station_name": "str",  # where the table gives one beside a code
    "host": "str",  # the shellfish that held a toxin
    "file": "str",
    "row": "int64",
}
DEFAULTS = {
    **dict.fromkeys(("lat", "lon", "value"), float("nan")),
    **dict.fromkeys(("confidence", "credence"), 1.0),
    **dict.fromkeys(("from_text", "superseded"), False),
    **dict.fromkeys(("report", "problem", "station", "station_name", "host", "file"), ""),
    "bound": Bound.EXACT.value,
    "row": 0,
}


@dataclass(frozen=True)
class Records:
    """The columns of RECORDS as plain arrays. A request is answered in less time than pandas takes to select rows."""

    date: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    placement: np.ndarray
    finding: np.ndarray
    value: np.ndarray
    bound: np.ndarray
    confidence: np.ndarray
    credence: np.ndarray
    from_text: np.ndarray
    report: np.ndarray
    superseded: np.ndarray
    problem: np.ndarray
    station: np.ndarray
    station_name: np.ndarray
    host: np.ndarray
    file: np.ndarray
    row: np.ndarray

    @classmethod
    def of(cls, columns: Any) -> Self:
        """From a table, or a mapping of columns. Those that are lacking take their defaults."""
        size, arrays = len(columns["date"]), {}
        for name, kind in RECORDS.items():
            plain = object if kind == "str" else str if isinstance(kind, pd.CategoricalDtype) else kind
            arrays[name] = (
                _array(columns[name], plain) if name in columns else np.full(size, np.array(DEFAULTS[name], plain))
            )
        return cls(**arrays)

    def __len__(self) -> int:
        return len(self.date)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.shape == self.date.shape:
            rows = np.flatnonzero(rows)  # once, and not for each column
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: np.concatenate([column, vars(other)[name]]) for name, column in vars(self).items()})

    def assign(self, **columns: np.ndarray) -> Self:
        return replace(self, **columns)

    def to_frame(self) -> pd.DataFrame:
        return as_records(pd.DataFrame(vars(self)))


def _array(column: Any, kind: Any) -> np.ndarray:
    """A table's text repeats itself, so each distinct value is converted once."""
    if kind not in (str, object) or not isinstance(column, pd.Series):
        return np.asarray(column, kind)
    codes, distinct = column.factorize(use_na_sentinel=False)
    return np.asarray(distinct, kind).take(codes)


type AnyRecords = Records | pd.DataFrame  # readers hold tables, and everything after them holds arrays


def among(column: Any, members: Iterable[str]) -> Any:
    return reduce(or_, (column == member for member in members))


def is_bloom(records: AnyRecords, level: float) -> Any:
    measured = (records.finding == Finding.VALUE) & (records.value > 0) & (records.value >= level)
    return measured | (records.finding == Finding.PRESENT)


def may_be_bloom(records: AnyRecords, level: float) -> Any:
    return is_bloom(records, level) | among(records.finding, DOUBTFUL) | (records.value < 0)


def as_records(table: pd.DataFrame | None = None) -> pd.DataFrame:
    """A table in the form of RECORDS, with the defaults for any columns that it lacks."""
    table = pd.DataFrame(columns=list(RECORDS)) if table is None else table.reset_index(drop=True)
    columns = {name: table[name] if name in table else DEFAULTS[name] for name in RECORDS}
    return pd.DataFrame({name: pd.Series(columns[name], table.index, kind) for name, kind in RECORDS.items()})
