"""The evidence of the last few days, sorted into the kinds that a bulletin shows."""

from typing import NamedTuple

import pandas as pd

from habcast.evidence.records import CONCLUSIVE, PLACED, Placement, Records, among
from habcast.evidence.rules import Rules

# A place name may stand for much of a coast. Its cells count from this share of the day's likeliest one.
LIKELY_SHARE = 0.5


class Recent(NamedTuple):
    blooms: Records
    placed_blooms: Records
    unplaced_blooms: Records
    surveys: Records  # those that found something, or nothing, at a given position

    @classmethod
    def of(cls, evidence: Records, after: pd.Timestamp, rules: Rules) -> Recent:
        records = evidence[evidence.date > after.to_datetime64()]
        blooms = records[rules.is_bloom(records)]
        placed = blooms[among(blooms.placement, PLACED)]
        report = [placed.date, placed.placement == Placement.NAMED, placed.report]
        likeliest = pd.Series(placed.credence).groupby(report, sort=False).transform("max").to_numpy()
        return cls(
            blooms,
            placed[placed.credence >= LIKELY_SHARE * likeliest],
            blooms[blooms.placement == Placement.UNPLACED],
            records[(records.placement == Placement.GIVEN) & among(records.finding, CONCLUSIVE)],
        )
