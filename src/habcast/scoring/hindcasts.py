"""Hindcasts: a model's forecasts of held-out days, beside the baselines' and what was then observed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from habcast.scoring.cases import Cases, fraction_sums, ratio
from habcast.seasons import DAY, Calendar, day_numbers
from habcast.targets import LEADS

MODEL, FROM_TEXT = "habcast", "habcast from place names"
CLIMATOLOGY, SEASONAL, PERSISTENCE = "climatology", "seasonal climatology", "persistence"
LOGISTIC, TREES = "logistic", "boosted trees"
BASELINES = CLIMATOLOGY, SEASONAL, PERSISTENCE, LOGISTIC, TREES
SHOWN_LEADS = (1, 3, 7)
PERSISTENCE_DAYS = 14
QUIET_DAYS = 14  # a bloom is an onset if its cell had none for this long


def make_hindcast(
    truth: xr.Dataset, leads: tuple[int, ...], forecasts: Mapping[str, tuple[np.ndarray, np.ndarray]]
) -> xr.Dataset:
    """A domain's hindcast. Each forecast is a probability and a warning, as (lead, valid day, row, column)."""
    dims = "forecast", "lead", "time", "lat", "lon"
    probability, warning = map(np.stack, zip(*forecasts.values(), strict=True))
    table = truth[["bloom", "observed", "sea_fraction"]].assign_coords(forecast=list(forecasts), lead=list(leads))
    return table.assign(probability=(dims, probability.astype("f4")), warning=(dims, warning.astype("i1")))


def by_valid_day(
    values: np.ndarray, issued: pd.DatetimeIndex, days: pd.DatetimeIndex, leads: tuple[int, ...]
) -> np.ndarray:
    """From (issue day, each of LEADS, ...) to (each of `leads`, valid day, ...)."""
    values = np.broadcast_to(values, (len(issued), len(LEADS), *values.shape[2:]))
    return np.stack([values[issued.get_indexer(days - lead * DAY), LEADS.index(lead)] for lead in leads])


def with_doubt(hindcast: xr.Dataset, doubted: Mapping[str, np.ndarray]) -> xr.Dataset:
    """Note where the records of some forecasts were in doubt."""
    never = np.zeros(hindcast.probability.shape[1:], bool)
    marks = np.stack([doubted.get(name, never) for name in hindcast.forecast.values])
    return hindcast.assign(doubted=(hindcast.probability.dims, marks.astype("i1")))


def joined(seasons: Sequence[xr.Dataset], days: str = "time") -> xr.Dataset:
    """Not every season has every forecast."""
    return xr.concat(seasons, days, data_vars="minimal", join="outer", fill_value={"warning": 0, "doubted": 0})


def scorable(hindcast: xr.Dataset) -> xr.Dataset:
    """Without the forecasts made in doubt. Only the high ones of those are known, and would flatter any score."""
    if "doubted" not in hindcast:
        return hindcast
    return hindcast.assign(probability=hindcast.probability.where(hindcast.doubted == 0)).drop_vars("doubted")


def cases_of(hindcast: xr.Dataset, name: str, lead: int, counted: np.ndarray | bool = True) -> Cases:
    """One forecast's cases in a domain: the observed cell-days that the model forecast without doubt."""
    theirs, ours = (scorable(hindcast.sel(forecast=which, lead=lead)) for which in (name, MODEL))
    known = (hindcast.observed.values > 0) & ~np.isnan(ours.probability.values) & counted
    return Cases.of(
        theirs.probability.values, hindcast.bloom.values > 0, weight=known, warning=theirs.warning.values > 0
    )


def persistence(bloom: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Over consecutive days, each cell's latest observed state if that is at most PERSISTENCE_DAYS old."""
    day = np.arange(len(bloom))[:, None, None]
    latest = np.maximum.accumulate(np.where(observed, day, -PERSISTENCE_DAYS - 1), axis=0)
    return np.take_along_axis(bloom, latest.clip(0), axis=0) * (day - latest <= PERSISTENCE_DAYS)


@dataclass(frozen=True)
class Hindcasts:
    """The hindcasts of any number of domains, as one list of observed cell-days."""

    names: list[str]
    leads: list[int]
    facts: pd.DataFrame  # a row per cell-day: domain, season, date, bloom, onset
    probability: np.ndarray  # (forecast, lead, cell-day); NaN where unknown, or where that forecast was not made
    warning: np.ndarray
    maps: pd.DataFrame  # a row per domain and day: domain, season
    fractions: np.ndarray  # (forecast, lead, map, 2)

    @classmethod
    def gather(cls, hindcasts: Iterable[tuple[str, xr.Dataset]], calendar: Calendar) -> Hindcasts:
        facts, probability, warning, maps, fractions = [], [], [], [], []
        for domain, data in hindcasts:
            bloom, days = data.bloom.values > 0, data.time.values
            known = (data.observed.values > 0) & (data.sea_fraction.values > 0)
            day, seasons = np.nonzero(known)[0], calendar.year_of(days)
            columns = {"date": days[day], "bloom": bloom[known], "onset": _onsets(bloom, days)[known]}
            facts.append(pd.DataFrame({"domain": domain, "season": seasons[day], **columns}))
            warned = data.warning.values > 0
            probability.append(scorable(data).probability.values[:, :, known])
            warning.append(warned[:, :, known])
            maps.append(pd.DataFrame({"domain": domain, "season": seasons}))
            fractions.append(np.stack([fraction_sums(forecast, bloom, known) for forecast in warned]))
        return cls(
            data.forecast.values.tolist(),
            data.lead.values.tolist(),
            pd.concat(facts, ignore_index=True).astype({"domain": "category"}),
            np.concatenate(probability, axis=2),
            np.concatenate(warning, axis=2),
            pd.concat(maps, ignore_index=True),
            np.concatenate(fractions, axis=2),
        )

    def part(self, column: str, values: Iterable[str | int]) -> Hindcasts:
        """Those of some domains, or of some seasons."""
        values = list(values)
        rows, maps = (np.flatnonzero(table[column].isin(values)) for table in (self.facts, self.maps))
        probability, warning, fractions = (
            self.probability[:, :, rows],
            self.warning[:, :, rows],
            self.fractions[:, :, maps],
        )
        return Hindcasts(
            self.names, self.leads, self.facts.iloc[rows], probability, warning, self.maps.iloc[maps], fractions
        )

    @property
    def seasons(self) -> list[int]:
        return sorted(set(self.maps.season))

    def at(self, name: str, lead: int) -> tuple[int, int]:
        return self.names.index(name), self.leads.index(lead)

    def scored(self, lead: int) -> np.ndarray:
        """The cell-days that the model forecast without doubt. Every forecast is scored on these."""
        return ~np.isnan(self.probability[self.at(MODEL, lead)])

    def cases(self, name: str, lead: int) -> Cases:
        at, bloom = self.at(name, lead), self.facts.bloom.to_numpy()
        return Cases.of(self.probability[at], bloom, weight=self.scored(lead), warning=self.warning[at])

    def scores(self, name: str, lead: int) -> dict[str, float | None]:
        cases, reference = self.cases(name, lead), self.cases(CLIMATOLOGY, lead)
        error = ratio(*self.fractions[self.at(name, lead)].sum(axis=0))
        return {
            **cases.tally(),
            "average_precision": cases.average_precision(),
            "brier_skill": cases.brier_skill(reference),
            **cases.counts().warning_scores(),
            "fractions_skill": None if error is None else 1 - error,
        }


def _onsets(bloom: np.ndarray, days: np.ndarray) -> np.ndarray:
    day = day_numbers(days)[:, None, None]
    never = day.min() - QUIET_DAYS - 1
    latest = np.maximum.accumulate(np.where(bloom, day, never), axis=0)
    return bloom & (day - np.concatenate([np.full_like(latest[:1], never), latest[:-1]]) > QUIET_DAYS)
