"""Which seasons have labels, and the labels themselves."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.grid.lattice import Box
from habcast.sources.feeds import Stretch, covers


def season_days(params: Params, years: Iterable[int]) -> pd.DatetimeIndex:
    """A season is the study's months of one calendar year."""
    days = pd.DatetimeIndex([day for year in sorted(years) for day in pd.date_range(f"{year}-01-01", f"{year}-12-31")])
    return days[days.month.isin(params.study.months)].as_unit("us")


def labelled_seasons(params: Params, sightings: pd.DataFrame) -> list[int]:
    """Seasons with a given position on some record. Without one, no report does not mean no bloom."""
    dates = sightings.date[sightings.lat.notna() & ~sightings.inferred]
    return _chosen(params, dates[dates.dt.month.isin(params.study.months)].dt.year)


def inferred_seasons(params: Params, sightings: pd.DataFrame) -> list[int]:
    """Seasons whose labels can only be read from place names."""
    years = set(sightings.date[sightings.inferred].dt.year) & set(params.labels.inferred_years)
    return _chosen(params, years - set(labelled_seasons(params, sightings)))


def _chosen(params: Params, years: Iterable[int]) -> list[int]:
    return sorted(int(year) for year in set(years) if not params.study.years or year in params.study.years)


def best_records(sightings: pd.DataFrame) -> pd.DataFrame:
    """Both kinds describe the same bulletins, so place names stand in only on days that lack their positions."""
    given = sightings[~sightings.inferred]
    blooms = given[given.bloom]
    positioned = set(given.date) - (set(blooms.date) - set(blooms.date[blooms.lat.notna()]))
    by_text = sightings.date.isin(set(sightings.date[sightings.inferred]) - positioned)
    return sightings[sightings.inferred == by_text]


def labels(
    params: Params, sightings: pd.DataFrame, box: Box, days: pd.DatetimeIndex, covered: Iterable[Stretch]
) -> tuple[np.ndarray, np.ndarray]:
    """`bloom` (the confidence; 1 for a given position) and `observed`, as (day, row, column)."""
    day = days.get_indexer(sightings.date)
    row, column, inside = box.locate(sightings.lat, sightings.lon)
    keep = inside & (day >= 0)
    at = day[keep], row[keep], column[keep]
    bloom, observed = np.zeros((len(days), *box.shape), "f4"), np.zeros((len(days), *box.shape), bool)
    np.maximum.at(bloom, at, (sightings.bloom * sightings.confidence).to_numpy("f4")[keep])
    if params.labels.kind == "presence-only":
        # A bloom whose text could not be placed may have been in any cell.
        unplaced = sightings.date[sightings.bloom & (sightings.confidence == 0)]
        observed[covers(covered, days) & ~days.isin(unplaced)] = True
    observed[at] = True
    observed[~days.month.isin(params.study.months)] = False
    return bloom, observed
