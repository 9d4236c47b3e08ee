"""Results that are not plain numbers: non-detects, "less than" and "more than"."""

from enum import StrEnum

import numpy as np
import pandas as pd

from habcast.sources.tables import Table, numbers

WORDS = "mod(ifier)?|(result|value)?(qualifier|sign|operator)|prefix|censor(ed|ing)?|부호"


class Bound(StrEnum):
    EXACT = "exact"
    NON_DETECT = "non-detect"
    UNDER = "under"
    OVER = "over"


SIGNS = {Bound.UNDER: r"[<≤].*|lt|less than", Bound.OVER: r"[>≥].*|gt|(greater|more) than"}


def read_bounded(table: Table, role: str) -> pd.DataFrame:
    """`value` as written, without its sign, and `bound`. The sign may have a column of its own."""
    values = table.numbers(role, _unsigned, strays=True)
    marks = table.text(role)
    if own := table.about(table.column(role), WORDS):
        beside = table.cells[own].str.strip()
        marks = marks.where(beside.isin(["", "="]) | marks.str.match("[<>≤≥]"), beside.replace(["n", "N"], "ND"))
    absent = marks.isin([mark for mark in marks.unique() if numbers.NONE_FOUND.fullmatch(mark)])
    signed = [marks.str.fullmatch(pattern, case=False) for pattern in SIGNS.values()]
    bound = np.select([absent, *signed], [Bound.NON_DETECT, *SIGNS], Bound.EXACT)
    return pd.DataFrame({"value": values.mask(absent, 0), "bound": bound})


def _unsigned(text: str, decimal: str) -> float | None:
    bare = text.lstrip("<≤= ")
    return 0 if numbers.NONE_FOUND.fullmatch(text) else numbers.count(bare, decimal) if bare else None
