"""Hindcasts of any number of domains as one list of observed cell-days."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from habcast.scoring.scores import Counts, average_precision, brier_skill, fraction_sums, ratio, warning_scores

QUIET_DAYS = 14  # a bloom is an onset if its cell had none for this long


@dataclass(frozen=True)
class Cases:
    names: list[str]
    leads: list[int]
    facts: pd.DataFrame  # a row per case: domain, date, bloom, onset
    probability: np.ndarray  # (forecast, lead, case); NaN where that forecast was not made
    warning: np.ndarray
    maps: pd.DataFrame  # a row per domain and day: domain, date
    fractions: np.ndarray  # (forecast, lead, map, 2)

    @classmethod
    def gather(cls, hindcasts: Iterable[tuple[str, xr.Dataset]]) -> "Cases":
        facts, probability, warning, maps, fractions = [], [], [], [], []
        for domain, data in hindcasts:
            known, bloom, days = data.observed.values > 0, data.bloom.values > 0, data.time.values
            columns = {"date": days[np.nonzero(known)[0]], "bloom": bloom[known], "onset": _onsets(bloom, days)[known]}
            facts.append(pd.DataFrame({"domain": domain, **columns}))
            warned = data.warning.values > 0
            probability.append(data.probability.values[:, :, known])
            warning.append(warned[:, :, known])
            maps.append(pd.DataFrame({"domain": domain, "date": days}))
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

    def part(self, *, domain: str | None = None, seasons: Iterable[int] = ()) -> "Cases":
        def chosen(table: pd.DataFrame) -> np.ndarray:
            return np.flatnonzero(table.domain == domain if domain else table.date.dt.year.isin(list(seasons)))

        cases, maps = chosen(self.facts), chosen(self.maps)
        return Cases(
            self.names,
            self.leads,
            self.facts.iloc[cases],
            self.probability[:, :, cases],
            self.warning[:, :, cases],
            self.maps.iloc[maps],
            self.fractions[:, :, maps],
        )

    @property
    def bloom(self) -> np.ndarray:
        return self.facts.bloom.to_numpy()

    @property
    def seasons(self) -> list[int]:
        return sorted(set(self.maps.date.dt.year))

    def at(self, name: str, lead: int) -> tuple[int, int]:
        return self.names.index(name), self.leads.index(lead)

    def scores(self, name: str, lead: int) -> dict[str, float | None]:
        at, reference = self.at(name, lead), self.probability[self.at("climatology", lead)]
        error = ratio(*self.fractions[at].sum(axis=0))
        return {
            "average_precision": average_precision(self.probability[at], self.bloom),
            "brier_skill": brier_skill(self.probability[at], self.bloom, reference=reference),
            **warning_scores(Counts.of(self.warning[at], self.bloom)),
            "fractions_skill": None if error is None else 1 - error,
        }


def _onsets(bloom: np.ndarray, days: np.ndarray) -> np.ndarray:
    day = days.astype("datetime64[D]").astype(int)[:, None, None]
    never = day.min() - QUIET_DAYS - 1
    latest = np.maximum.accumulate(np.where(bloom, day, never), axis=0)
    return bloom & (day - np.concatenate([np.full_like(latest[:1], never), latest[:-1]]) > QUIET_DAYS)
