"""The numbers by which a study's records are judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from habcast.evidence.records import CONCLUSIVE, DOUBTFUL, AnyRecords, Placement, Records, among, is_bloom, may_be_bloom
from habcast.grid.lattice import Box
from habcast.seasons import day_numbers

STRONG_VALUE = 100_000  # cells/L, the level of a Korean advisory. A bloom so dense does not end unremarked.
RECENT_DAYS = 7  # a bloom that was lost longer ago would no longer raise a warning
MISSED_VISITS = 2  # a place is unknown once it has gone without a sample for this many usual intervals
WEEKLY_RECENT_DAYS = MISSED_VISITS * 7


@dataclass(frozen=True)
class Rules:
    region: Box
    species: str  # or the quantity that is forecast
    sampled: bool  # otherwise presence-only: on a day that a feed covers, no report means no bloom
    level: float  # the value from which a record is a bloom
    timezone: str = "UTC"
    recent_days: int = RECENT_DAYS  # for how long a sample vouches for its water, and a lost record casts doubt
    max_report_age_days: int = 2
    low_below: float = 0.05  # the chances that doubt takes away

    def is_bloom(self, records: AnyRecords) -> Any:
        return is_bloom(records, self.level)

    def may_be_bloom(self, records: AnyRecords) -> Any:
        return may_be_bloom(records, self.level)

    def casts_doubt(self, records: AnyRecords) -> Any:
        """The records of the region that may be blooms, and that a model cannot see."""
        unplaced = self.is_bloom(records) & (records.placement == Placement.UNPLACED)
        return unplaced | (among(records.finding, DOUBTFUL) & (records.placement != Placement.ELSEWHERE))


def usual_recent_days(records: Records, rules: Rules) -> int:
    """`recent_days` for a programme, from the median interval between the samples of a cell."""
    if not rules.sampled:
        return RECENT_DAYS
    samples = records[(records.placement == Placement.GIVEN) & among(records.finding, CONCLUSIVE)]
    row, column, _ = rules.region.locate(samples.lat, samples.lon)
    visits = np.unique(np.column_stack([row, column, day_numbers(samples.date)]), axis=0)
    steps = np.diff(visits, axis=0)
    intervals = steps[~steps[:, :2].any(axis=1), 2]
    return max(round(MISSED_VISITS * np.median(intervals)), RECENT_DAYS) if len(intervals) else WEEKLY_RECENT_DAYS
