"""What happened in each cell, as far as the records show. Training, hindcasts and verification all ask here."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.evidence.doubt import LONG_DOUBT_DAYS, heard
from habcast.evidence.records import CONCLUSIVE, PLACED, Finding, Placement, Records, among
from habcast.grid.cubes import Truth
from habcast.grid.lattice import Box
from habcast.observations.view import Observations
from habcast.seasons import DAY, day_numbers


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
    records = observations.records
    by_names = ~days.isin(records.date[params.rules.is_bloom(records) & ~records.from_text])
    found = truth(params, observations, box, days, by_names)
    return np.where(found.observed, found.bloom, np.nan)


def truth(params: Params, observations: Observations, box: Box, days: pd.DatetimeIndex, by_names: np.ndarray) -> Truth:
    """The truth on `days`, in order. A bloom known by name is an estimate on the days `by_names`, and else unknown."""
    rules, view = params.rules, observations.as_of(days[-1], since=days[0] - (LONG_DOUBT_DAYS + 1) * DAY)
    records = view.evidence
    day, (row, column, inside) = days.get_indexer(records.date), box.locate(records.lat, records.lon)
    here = inside & (day >= 0) & among(records.placement, PLACED)
    here &= (records.placement == Placement.GIVEN) | by_names[day]

    def highest(values: np.ndarray, chosen: np.ndarray, otherwise: float = 0) -> np.ndarray:
        cube, keep = np.full((len(days), *box.shape), otherwise, "f4"), here & chosen
        np.fmax.at(cube, (day[keep], row[keep], column[keep]), values[keep].astype("f4"))
        return cube

    is_bloom, lost, conclusive = rules.is_bloom(records), rules.casts_doubt(records), among(records.finding, CONCLUSIVE)
    bloom, credence = highest(records.confidence, is_bloom), highest(records.credence, is_bloom)
    value = highest(np.nan_to_num(records.value), conclusive & (records.finding != Finding.PRESENT), np.nan)
    observed = highest(conclusive, conclusive) > 0
    if rules.sampled:
        observed &= (highest(lost, lost) == 0) | (bloom > 0)
    else:
        numbers, with_positions = day_numbers(days), [stretch for stretch in view.covered if not stretch.from_text]
        complete = np.where(
            by_names, *(heard(records, feeds, rules, numbers) for feeds in (view.covered, with_positions))
        )
        called_off = records.finding == Finding.CALLED_OFF
        doubted = days.isin(records.date[lost | (called_off & (records.placement == Placement.UNPLACED))])
        doubted |= days.isin(records.date[called_off]) & ~days.isin(records.date[is_bloom])
        doubted |= days.isin(records.date[is_bloom & (records.placement == Placement.NAMED)]) & ~by_names
        observed = (observed | complete[:, None, None]) & ~doubted[:, None, None]
        observed &= (highest(called_off, called_off) == 0) | (bloom > 0)
    observed[~params.study.calendar.in_season(days)] = False
    return Truth(bloom, credence, value, observed)
