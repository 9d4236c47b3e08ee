"""Feeds add up. A report that several hold counts once, in its best version."""

from enum import StrEnum

import numpy as np
import pandas as pd

from habcast.evidence.records import Finding, Placement, Records
from habcast.evidence.rules import Rules


def mark_superseded(records: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """A report's positions replace its place names, and its place names replace a version without any position."""
    shared = records[records.report != ""]
    # Rows about other taxa can share a bloom's text, and must not stand in for it.
    report = shared.groupby(["date", "report"]).ngroup()
    version = 2 * report + rules.may_be_bloom(shared)
    text, located = shared.from_text, shared.placement != Placement.UNPLACED

    by_positions = text & version.isin(version[~text & located])
    by_names = ~text & ~located & version.isin(version[text & located & ~by_positions])
    # A text without a count may be a bloom, unless the feed that maps blooms lists that survey and maps none.
    unmapped = text & shared.value.isna() & report.isin(report[shared.finding == Finding.UNCOUNTED])
    superseded = by_positions | by_names | unmapped
    return records.assign(superseded=superseded.reindex(records.index, fill_value=False))


def counted_once(records: Records) -> Records:
    """The records that bear on the region, in a fixed order. Of those that repeat each other, the highest stays."""
    rows = np.flatnonzero(~records.superseded & (records.placement != Placement.ELSEWHERE))
    lat, lon, value = (np.nan_to_num(column[rows], nan=-np.inf) for column in (records.lat, records.lon, records.value))
    finding, placement = (
        _alphabetical(records.finding, Finding)[rows],
        _alphabetical(records.placement, Placement)[rows],
    )
    same = [records.credence[rows], finding, placement, lon, lat, records.date[rows]]  # the last sorts first
    order = np.lexsort([value, *same])
    last_of_its_kind = np.ones(len(order), bool)
    last_of_its_kind[:-1] = np.any([key[order[:-1]] != key[order[1:]] for key in same], axis=0)
    return records[rows[order[last_of_its_kind]]]


def _alphabetical(column: np.ndarray, states: type[StrEnum]) -> np.ndarray:
    """Numbers that sort as the words do, and many times faster."""
    return np.searchsorted(np.array(sorted(state.value for state in states)), column).astype("i1")
