"""Results that are not plain numbers: non-detects, "less than" and "more than"."""

import numpy as np
import pandas as pd

from habcast.evidence.records import Bound
from habcast.sources.flags import flagged
from habcast.sources.tables import Table, numbers

WORDS = "mod(ifier)?|(result|value)?(qualifier|sign|operator)|prefix|censor(ed|ing)?|부호"
FLAGGED = "is flagged as bad or suspect"
OTHER_UNIT = "has a unit that cannot be converted to the study's"
STRADDLES = "has a result that could be above or below the threshold"


CENSORED = dict.fromkeys(("n", "no", "false", "0"), "=") | dict.fromkeys(("y", "yes", "true", "1", "left"), "<")
SIGNS = {Bound.UNDER: r"[<≤].*|lt|less than", Bound.OVER: r"[>≥].*|gt|(greater|more) than"}


def read_bounded(table: Table, role: str) -> pd.DataFrame:
    """`value` as written, without its sign, and `bound`. The sign may have a column of its own.

    `limit` is any number beside a mark of a non-detect.
    """
    values = table.numbers(role, _unsigned, strays=True)
    marks = table.text(role)
    if own := table.about(table.column(role), WORDS):
        beside = table.cells[own].str.strip()
        meanings = CENSORED if "censor" in own.casefold() else {"n": "ND"}
        beside = beside.str.casefold().map(meanings).fillna(beside).astype("str")
        marks = marks.where(beside.isin(["", "="]) | marks.str.match("[<>≤≥]"), beside)
    absent = marks.isin([mark for mark in marks.unique() if numbers.NONE_FOUND.fullmatch(mark)])
    signed = [marks.str.fullmatch(pattern, case=False) for pattern in SIGNS.values()]
    bound = np.select([absent, *signed], [Bound.NON_DETECT, *SIGNS], Bound.EXACT)
    return pd.DataFrame({"value": values.mask(absent, 0), "bound": bound, "limit": values.where(absent)})


def judged_results(
    table: Table, role: str, factor: pd.Series, level: float, *, blank_unit: pd.Series | bool = False
) -> pd.DataFrame:
    """Each row's `value` times its `factor`, and the `problem` that makes it unusable. "Less than" gives half."""
    read = read_bounded(table, role)
    value, under = read.value * factor.mask(blank_unit & (read.value == 0), 1), read.bound == Bound.UNDER
    straddles = ((under & (value > level)) | (read.limit * factor > level)) & bool(level)
    straddles |= (read.bound == Bound.OVER) & (value < level)
    problems = {
        FLAGGED: flagged(table, table.column(role)) & read.value.notna(),
        OTHER_UNIT: read.value.notna() & value.isna(),
        STRADDLES: straddles & np.isfinite(value),
    }
    problem = pd.Series(np.select(list(problems.values()), list(problems), ""), value.index, "str")
    value = value.mask(under, value / 2).where(problem == "")
    return pd.DataFrame({"value": value, "problem": problem, "bound": read.bound})


def _unsigned(text: str, decimal: str) -> float | None:
    bare = text.lstrip("<≤= ")
    return 0 if numbers.NONE_FOUND.fullmatch(text) else numbers.count(bare, decimal) if bare else None
