"""What the records show of each cell, site and area. Training, hindcasts and verification all ask here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from habcast.config.params import Params
from habcast.evidence.areas import area_days
from habcast.evidence.doubt import LONG_DOUBT_DAYS, heard
from habcast.evidence.records import CONCLUSIVE, PLACED, Finding, Placement, Records, among, is_bloom
from habcast.grid.cubes import Truth
from habcast.grid.lattice import Box
from habcast.grid.places import Area, Sites, in_km
from habcast.observations.view import Observations
from habcast.seasons import DAY, day_numbers
from habcast.targets import ANY_REPORT, LEADS, WINDOWS


class Seasons(NamedTuple):
    """The years of the seasons that have labels."""

    positioned: list[int]  # some record has a given position. Without one, no report does not mean no bloom.
    named: list[int]  # known from place names only, and listed in labels.inferred_years


def labelled_seasons(params: Params, records: Records) -> Seasons:
    calendar, chosen = params.study.calendar, params.study.years

    def years(dates: np.ndarray) -> set[int]:
        found = set(calendar.year_of(dates).tolist())
        return found & set(chosen or found)

    given = records.date[~np.isnan(records.lat) & ~records.from_text & (records.problem == "")]
    positioned = years(given[calendar.in_season(given)])
    named = years(records.date[records.from_text]) & set(params.labels.inferred_years)
    return Seasons(sorted(positioned), sorted(named - positioned))


def reported(params: Params, observations: Observations, box: Box, days: pd.DatetimeIndex) -> np.ndarray:
    """As (day, row, column): 1 for a bloom, 0 for none and NaN if unknown.

    Place names give their confidence, but never on a day on which a feed with positions reports a bloom.
    """
    found = truth(params, observations, box, days, without_positions(params, observations, days))
    return np.where(found.observed, found.bloom, np.nan)


def truth(params: Params, observations: Observations, box: Box, days: pd.DatetimeIndex, by_names: np.ndarray) -> Truth:
    """The truth on `days`, in order. A bloom known by name is an estimate on the days `by_names`, and else unknown."""
    records, day = _placed(observations, days, by_names)
    row, column, inside = box.locate(records.lat, records.lon)
    hits = Hits(records[inside], day[inside], (row * box.columns + column)[inside], (len(days), box.rows * box.columns))
    records, bloom = hits.records, params.rules.is_bloom(hits.records)
    counted = among(records.finding, CONCLUSIVE) & (records.finding != Finding.PRESENT)
    found = (
        hits.highest(records.confidence, bloom),
        hits.highest(records.credence, bloom),
        hits.highest(np.nan_to_num(records.value), counted, np.nan),
        _observed(params, observations, hits, days, by_names),
    )
    return Truth(*(values.reshape(len(days), *box.shape) for values in found))


def site_truth(
    params: Params,
    observations: Observations,
    sites: Sites,
    levels: Sequence[float],
    days: pd.DatetimeIndex,
    by_names: np.ndarray,
) -> np.ndarray:
    """As (day, level, site): whether each level was reached within the radius, and NaN if unknown.

    Place names give an estimate, from the credence of their cells.
    """
    from scipy.spatial import KDTree  # slow to import, and most commands never come here

    region = params.grid.region
    records, day = _placed(observations, days, by_names)
    pairs = KDTree(in_km(records.lat, records.lon, region)).sparse_distance_matrix(
        KDTree(in_km(sites.lat, sites.lon, region)), sites.radius_km, output_type="ndarray"
    )
    hits = Hits(records[pairs["i"]], day[pairs["i"]], pairs["j"], (len(days), len(sites.lat)))
    records, observed = hits.records, _observed(params, observations, hits, days, by_names)
    present, outcomes = is_bloom(records, ANY_REPORT), []
    uncounted = hits.any(present & np.isnan(records.value))
    for level in levels:
        reached = hits.chance(records.credence, present & ((records.value >= level) | (level == ANY_REPORT)))
        known = observed & ((level == ANY_REPORT) | ~uncounted | (reached == 1))
        outcomes.append(np.where(known, reached, np.nan))
    return np.stack(outcomes, axis=1)


def area_truth(
    params: Params, observations: Observations, areas: Sequence[Area], levels: Sequence[float], days: pd.DatetimeIndex
) -> np.ndarray:
    """The same for areas, on consecutive days. A report about an area is no estimate, with or without a position."""
    found = area_days(observations.records, areas, params.grid.region, day_numbers(days))
    known = found.looked
    if not params.rules.sampled:
        complete, doubted = _whole_days(params, observations, days, np.ones(len(days), bool))
        known = (known | complete[:, None]) & ~doubted[:, None]
    known = known & params.study.calendar.in_season(days)[:, None]
    return np.stack([np.where(known, found.reach(level), np.nan) for level in levels], axis=1)


def over_windows(daily: np.ndarray, *, sampled: bool) -> np.ndarray:
    """From (day, level, ...) to (issue day, target, ...), where the first issue day is the one before the first day.

    A window of samples is known if any day of it has one. Otherwise every day must be known, whatever the rest show:
    keeping only the doubtful windows that held a bloom would make blooms seem more common.
    """
    ahead, highest = sliding_window_view(daily, LEADS[-1], axis=0), np.fmax if sampled else np.maximum
    found = np.stack([highest.reduce(ahead[..., :last], axis=-1) for last in WINDOWS], axis=2)
    return found.reshape(len(found), -1, *daily.shape[2:])


def without_positions(params: Params, observations: Observations, days: pd.DatetimeIndex) -> np.ndarray:
    """The days on which no feed with positions reports a bloom, so that place names are the best there is."""
    records = observations.records
    return ~days.isin(records.date[params.rules.is_bloom(records) & ~records.from_text])


class Hits(NamedTuple):
    """Records, each once for every place that it falls in."""

    records: Records
    day: np.ndarray
    place: np.ndarray
    shape: tuple[int, int]  # the numbers of days and places

    def highest(self, values: np.ndarray, chosen: np.ndarray, otherwise: float = 0) -> np.ndarray:
        found = np.full(self.shape, otherwise, "f4")
        np.fmax.at(found, (self.day[chosen], self.place[chosen]), values[chosen].astype("f4"))
        return found

    def any(self, chosen: np.ndarray) -> np.ndarray:
        return self.highest(chosen, chosen) > 0

    def chance(self, chances: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """That any of the chosen holds, were they independent."""
        none = np.ones(self.shape, "f4")
        np.multiply.at(none, (self.day[chosen], self.place[chosen]), 1 - chances[chosen].astype("f4"))
        return 1 - none


def _placed(observations: Observations, days: pd.DatetimeIndex, by_names: np.ndarray) -> tuple[Records, np.ndarray]:
    """The evidence that has a place on these days, and the number of each record's day."""
    records = observations.as_of(days[-1], since=days[0]).evidence
    day = days.get_indexer(records.date)
    kept = (day >= 0) & among(records.placement, PLACED) & ((records.placement == Placement.GIVEN) | by_names[day])
    return records[kept], day[kept]


def _observed(
    params: Params, observations: Observations, hits: Hits, days: pd.DatetimeIndex, by_names: np.ndarray
) -> np.ndarray:
    rules, records = params.rules, hits.records
    observed, bloom = hits.any(among(records.finding, CONCLUSIVE)), hits.any(rules.is_bloom(records))
    if rules.sampled:
        observed &= ~hits.any(rules.casts_doubt(records)) | bloom
    else:
        complete, doubted = _whole_days(params, observations, days, by_names)
        observed = (observed | complete[:, None]) & ~doubted[:, None]
        observed &= ~hits.any(records.finding == Finding.CALLED_OFF) | bloom
    return observed & params.study.calendar.in_season(days)[:, None]


def _whole_days(
    params: Params, observations: Observations, days: pd.DatetimeIndex, by_names: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """In a presence-only study, the days on which no report means no bloom, and those of which nothing is sure."""
    rules, view = params.rules, observations.as_of(days[-1], since=days[0] - (LONG_DOUBT_DAYS + 1) * DAY)
    records, with_positions = view.evidence, [stretch for stretch in view.covered if not stretch.from_text]
    feeds = view.covered, with_positions
    complete = np.where(by_names, *(heard(records, covered, rules, day_numbers(days)) for covered in feeds))
    bloom, called_off = rules.is_bloom(records), records.finding == Finding.CALLED_OFF
    nowhere = records.placement == Placement.UNPLACED
    doubted = days.isin(records.date[rules.casts_doubt(records) | (called_off & nowhere)])
    doubted |= days.isin(records.date[called_off]) & ~days.isin(records.date[bloom])
    doubted |= days.isin(records.date[bloom & (records.placement == Placement.NAMED)]) & ~by_names
    return complete, doubted
