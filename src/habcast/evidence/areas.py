"""What the records say of an area, day by day. An area's forecast and its outcome both come from here."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.evidence.merging import counted_once
from habcast.evidence.records import CONCLUSIVE, PLACED, Placement, Records, among, is_bloom
from habcast.grid.lattice import Box
from habcast.grid.places import Area
from habcast.seasons import day_numbers
from habcast.targets import ANY_REPORT

# Korea's South Sea and its parts bear the name of one of its counties.
SEA_NAMES = re.compile(r"남해(안|[동서중]부)")
LEAST_CREDENCE = 0.5  # of named cells in an area together, from which a day's reports are taken to be about it


class AreaDays(NamedTuple):
    """Each is (day, area)."""

    looked: np.ndarray  # some record of it is conclusive
    present: np.ndarray  # the target was found
    value: np.ndarray  # the highest that was reported; NaN if none was

    def reach(self, level: float) -> np.ndarray:
        """1 or 0, and NaN where the target was found without a count."""
        if level == ANY_REPORT:
            return self.present.astype("f4")
        return np.where(self.present & np.isnan(self.value), np.nan, self.value >= level).astype("f4")


def area_days(
    records: Records, areas: Sequence[Area], region: Box, days: np.ndarray, evidence: Records | None = None
) -> AreaDays:
    """For consecutive day numbers. `evidence` is the records `counted_once`, if the caller has that.

    A report with a text is about the areas whose `bulletin_name` is in that text. Where either is lacking, the report's
    positions decide, or the cells that its text stands for.
    """

    def conclusive(part: Records) -> np.ndarray:
        day = day_numbers(part.date)
        return (day >= days[0]) & (day <= days[-1]) & among(part.finding, CONCLUSIVE)

    def reports(part: Records, rows: np.ndarray | slice) -> tuple[np.ndarray, ...]:
        return day_numbers(part.date[rows]) - days[0], is_bloom(part, ANY_REPORT)[rows], part.value[rows]

    evidence = counted_once(records[conclusive(records)]) if evidence is None else evidence
    placed = evidence[conclusive(evidence) & among(evidence.placement, PLACED)]
    worded = conclusive(records) & (records.report != "")
    text, distinct = pd.factorize(records.report[worded])
    texts = list(map(_plain, distinct))
    placed_day, named = day_numbers(placed.date) - days[0], placed.placement == Placement.NAMED
    placed_reports, worded_reports = reports(placed, slice(None)), reports(records, worded)
    without_text = placed.report == ""
    shape = len(days), len(areas)
    found = AreaDays(np.zeros(shape, bool), np.zeros(shape, bool), np.full(shape, np.nan))
    for number, area in enumerate(areas):
        inside = area.holds(placed.lat, placed.lon, region)
        if name := _plain(area.bulletin_name):
            inside &= without_text
        credence = np.bincount(placed_day[inside & named], placed.credence[inside & named], len(days))
        about = [(placed_reports, inside & (~named | (credence[placed_day] >= LEAST_CREDENCE)))]
        if name:
            about.append((worded_reports, np.array([name in words for words in texts], bool)[text]))
        for (day, present, value), chosen in about:
            found.looked[day[chosen], number] = found.present[day[chosen & present], number] = True
            np.fmax.at(found.value[:, number], day[chosen & present], value[chosen & present])
    return found


@lru_cache(4096)
def _plain(text: str) -> str:
    return SEA_NAMES.sub("", "".join(filter(str.isalnum, text.casefold())))
