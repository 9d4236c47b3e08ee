"""When and where the records are too weak for "low". Doubt takes away "low", and never takes away a warning.

All days here are day numbers, and nothing that is said of a day depends on a later record.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from habcast.evidence.coverage import Stretch, covers
from habcast.evidence.records import CONCLUSIVE, NOT_FOUND, PLACED, Finding, Placement, Records, among
from habcast.evidence.rules import STRONG_VALUE, Rules
from habcast.grid.lattice import Box, distance_km
from habcast.seasons import day_numbers
from habcast.targets import LEADS

LONG_DOUBT_DAYS = 30  # after a strong bloom that nobody followed up, or a possible bloom without a date
BLOOM_REACH_KM = 30  # how far from itself a bloom can raise a warning
SAMPLE_REACH_KM = 15  # how far a sample vouches for the water
MAX_LAG = LEADS[-1] - 1  # the longest lead must still reach tomorrow
NEVER = -(10**6)  # the day of something that has not happened


class Doubt(StrEnum):
    """Gravest first."""

    UNPLACED = "unplaced bloom"
    UNREADABLE = "unreadable record"
    CALLED_OFF = "surveys called off"
    STALE = "stale records"
    SILENCE = "no report since a bloom"
    SAME_SPOT = "high result at the same spot"  # of a station alone
    UNSAMPLED = "no recent sample"
    UNCALIBRATED = "uncalibrated model"
    PARTLY_OUTSIDE = "partly outside the grid"  # of an area alone


class Extent(NamedTuple):
    cells: np.ndarray  # broadcasts to (issue day, row, column)
    since: np.ndarray  # per issue day, the day of the record to blame, or of the last good one


@dataclass(frozen=True)
class Assessment:
    lag: np.ndarray  # per issue day, how many days earlier the last usable reports are
    doubts: dict[Doubt, Extent]
    uncounted: np.ndarray  # (issue day, row, column): where only the higher levels are in doubt


def assess(
    records: Records,
    covered: Sequence[Stretch],
    rules: Rules,
    box: Box,
    days: np.ndarray,
    age: np.ndarray | None = None,
) -> Assessment:
    """What the records leave in doubt on each issue day. `age` is their `report_age`, if the caller has that."""
    lost = records[rules.casts_doubt(records)]
    nowhere = lost.placement == Placement.UNPLACED
    unplaced = nowhere & rules.is_bloom(lost)
    doubts = {
        Doubt.UNPLACED: _around(lost[unplaced], rules, box, days),
        Doubt.UNREADABLE: _around(lost[~unplaced], rules, box, days),
    }
    age = report_age(records, covered, rules, days) if age is None else age
    lag = np.minimum(age, MAX_LAG)
    last_covered = _last_covered(covered, days)
    stale = days - last_covered > rules.max_report_age_days
    surveys = records[among(records.placement, PLACED) & among(records.finding, CONCLUSIVE)]
    if rules.sampled:
        sampled = _near(surveys, rules.region, box, days, SAMPLE_REACH_KM, rules.recent_days)
        doubts[Doubt.STALE] = Extent(stale[:, None, None], last_covered)
        doubts[Doubt.UNSAMPLED] = Extent(~sampled & ~stale[:, None, None], np.full(len(days), NEVER))
        return Assessment(lag, doubts, np.zeros_like(sampled))  # a sample without a count is unreadable

    silent = (age > rules.max_report_age_days) & ~stale
    unsurveyed = records[records.finding == Finding.CALLED_OFF]
    # Beside reports of blooms, named waters without a survey put only their own surroundings in doubt.
    called_off = np.isin(days, day_numbers(unsurveyed.date)) & (age > 0)
    called_off |= np.isin(days, _days_of(unsurveyed, unsurveyed.placement == Placement.UNPLACED))
    passed_over = _near(unsurveyed[among(unsurveyed.placement, PLACED)], rules.region, box, days, SAMPLE_REACH_KM, 1)
    explained = called_off | np.isin(days, _days_of(lost, nowhere))
    surveys = surveys[surveys.placement == Placement.GIVEN] if stale.any() else surveys[:0]
    surveyed = _near(surveys, rules.region, box, days, SAMPLE_REACH_KM, rules.max_report_age_days + 1)
    last_bloom = _latest(_days_of(records, rules.is_bloom(records)), days)
    doubts[Doubt.CALLED_OFF] = Extent(called_off[:, None, None] | passed_over, days)
    doubts[Doubt.STALE] = Extent(stale[:, None, None] & ~surveyed, last_covered)
    doubts[Doubt.SILENCE] = Extent((silent & ~explained)[:, None, None], last_bloom)
    return Assessment(lag, doubts, _near_uncounted(records, rules, box, days))


def _near_uncounted(records: Records, rules: Rules, box: Box, days: np.ndarray) -> np.ndarray:
    """As (day, row, column), around recent blooms without a count. They may be at any level."""
    chosen = rules.is_bloom(records) & among(records.placement, PLACED) & np.isnan(records.value)
    return _near(records[chosen], rules.region, box, days, BLOOM_REACH_KM, rules.recent_days)


def report_age(records: Records, covered: Sequence[Stretch], rules: Rules, days: np.ndarray) -> np.ndarray:
    """Days since the last one that was `heard`. A sampled study records its zeros, so silence misleads no model."""
    if rules.sampled:
        return np.zeros(len(days), int)
    past = np.arange(days.min() - max(rules.max_report_age_days, MAX_LAG), days.max() + 1)
    return days - _latest(past[heard(records, covered, rules, past)], days)


def heard(records: Records, covered: Sequence[Stretch], rules: Rules, days: np.ndarray) -> np.ndarray:
    """In a presence-only study, the days whose reports, or whose silence, can be taken at their word."""
    blooms = records[rules.is_bloom(records) & among(records.placement, PLACED)]
    lost = rules.casts_doubt(records) & (records.placement == Placement.UNPLACED)
    failed = np.isin(days, _days_of(records, lost | (records.finding == Finding.CALLED_OFF)))
    quiet = covers(covered, days) & ~failed & ~_unanswered(records, blooms, rules, days)
    return quiet | np.isin(days, day_numbers(blooms.date))


def _unanswered(records: Records, blooms: Records, rules: Rules, days: np.ndarray) -> np.ndarray:
    """The days after a strong bloom, until the next bloom, a clear survey near it, or "none" for the whole coast."""
    bloom_day, lat, lon = day_numbers(blooms.date), blooms.lat, blooms.lon
    mapped_without_count = np.isnan(blooms.value) & (blooms.placement == Placement.GIVEN)
    strong = set(bloom_day[(blooms.value >= STRONG_VALUE) | mapped_without_count])
    all_clear = _days_of(records, (records.finding == Finding.CLEAR) & (records.placement == Placement.UNPLACED))
    clear = records[among(records.finding, NOT_FOUND) & among(records.placement, PLACED)]
    clear_day = day_numbers(clear.date)
    unanswered = np.zeros(len(days), bool)
    for day, next_bloom in pairwise([*np.unique(bloom_day), days.max() + 1]):
        end = min(next_bloom, day + LONG_DOUBT_DAYS + 1, *all_clear[all_clear > day][:1])
        if day not in strong or end <= max(day + 1, days.min()):
            continue
        later = (clear_day > day) & (clear_day < end)
        bloom_lat, bloom_lon, _ = _cells(lat[bloom_day == day], lon[bloom_day == day], rules.region)
        clear_lat, clear_lon, cell = _cells(clear.lat[later], clear.lon[later], rules.region)
        near = distance_km(clear_lat[:, None], clear_lon[:, None], bloom_lat, bloom_lon).min(axis=1) <= SAMPLE_REACH_KM
        unanswered |= (days > day) & (days < clear_day[later][near[cell]].min(initial=end))
    return unanswered


def _around(lost: Records, rules: Rules, box: Box, days: np.ndarray) -> Extent:
    """Where lost records could have raised a warning: around each, or everywhere if it has no place."""
    cells = np.zeros((len(days), *box.shape), bool)
    undated = lost.finding == Finding.UNDATED
    for part, lasting in (
        (lost[~undated], rules.recent_days),
        (lost[undated], max(LONG_DOUBT_DAYS, rules.recent_days)),
    ):
        nowhere = part.placement == Placement.UNPLACED
        cells |= (days - _latest(_days_of(part, nowhere), days) < lasting)[:, None, None]
        cells |= _near(part[~nowhere], rules.region, box, days, BLOOM_REACH_KM, lasting)
    return Extent(cells, _latest(day_numbers(lost.date), days))


def _near(records: Records, region: Box, box: Box, days: np.ndarray, km: float, lasting: int) -> np.ndarray:
    """As (day, row, column), whether a record lies within `km` and is less than `lasting` days old."""
    day = day_numbers(records.date)
    current = (day > days.min() - lasting) & (day <= days.max())
    if not current.any():
        return np.zeros((len(days), *box.shape), bool)
    lat, lon, cell = _cells(records.lat[current], records.lon[current], region)
    visited = np.zeros((days.max() - days.min() + lasting, len(lat)), "i4")
    visited[day[current] - days.min() + lasting - 1, cell] = 1
    total = np.concatenate([np.zeros_like(visited[:1]), visited.cumsum(axis=0)])
    recent = total[days - days.min() + lasting] - total[days - days.min()]
    close = distance_km(lat[:, None, None], lon[:, None, None], box.lats[:, None], box.lons) <= km
    return np.tensordot(recent.astype("f4"), close.astype("f4"), axes=1) > 0


def _cells(lat: np.ndarray, lon: np.ndarray, region: Box) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The latitudes and longitudes of the cells that hold points, and each point's place among them."""
    row, column, _ = region.locate(lat, lon)
    numbers, cell = np.unique(row * region.columns + column, return_inverse=True)
    return region.lats[numbers // region.columns], region.lons[numbers % region.columns], cell


def _days_of(records: Records, chosen: np.ndarray) -> np.ndarray:
    return np.unique(day_numbers(records.date[chosen]))


def _latest(events: np.ndarray, days: np.ndarray) -> np.ndarray:
    """For each day, the last of the events that is not after it."""
    events = np.concatenate([[NEVER], np.unique(events)])
    return events[np.searchsorted(events, days, side="right") - 1]


def _last_covered(covered: Sequence[Stretch], days: np.ndarray) -> np.ndarray:
    ends = _latest(day_numbers([stretch.last for stretch in covered]), days)
    return np.where(covers(covered, days), days, ends)
