"""One day's chances for a programme's stations, with the reasons for any that are unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.evidence.doubt import Doubt
from habcast.evidence.stations import Stations
from habcast.serving.forecast import DOUBTS, NO_DOUBT, STANDING, Flag, Notice, Status
from habcast.targets import NO_FORECAST, OK, Place, Target


def spans_of(windows: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """First and last leads: the windows, and then each day alone."""
    days = range(1, max(last for _, last in windows) + 1)
    return list(dict.fromkeys([*windows, *((lead, lead) for lead in days)]))


class Chances(NamedTuple):
    """For forecasts that were asked for."""

    probability: np.ndarray  # (forecast, level), before doubt or the season has taken any away
    doubt: np.ndarray  # the gravest of DOUBTS that holds, or NO_DOUBT
    in_season: np.ndarray
    blamed: dict[Doubt, np.ndarray]  # as from `station_doubts`

    @property
    def trusted(self) -> np.ndarray:
        return (self.doubt == NO_DOUBT) & self.in_season

    def shown(self, low_below: float) -> np.ndarray:
        return without_untrusted_low(self.probability, self.trusted[:, None], low_below)


def without_untrusted_low(probability: np.ndarray, trusted: np.ndarray, low_below: float) -> np.ndarray:
    return np.where(trusted | (probability >= low_below), probability, np.nan)


@dataclass(frozen=True)
class StationForecast:
    day: pd.Timestamp
    stations: Stations
    levels: tuple[float, ...]
    windows: tuple[tuple[int, int], ...]
    daily: np.ndarray  # (station, level, lead from 1), as in `Chances`
    doubt: np.ndarray  # per station
    in_season: np.ndarray  # per lead
    flags: list[Flag]
    low_below: float

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return spans_of(self.windows)

    @cached_property
    def targets(self) -> list[Target]:
        return [Target(level, *span, Place.STATION) for level in self.levels for span in self.spans]

    @cached_property
    def probability(self) -> np.ndarray:
        """As (station, level, span), NaN where unknown. A window's is that of a sample on its likeliest day."""
        days = [slice(first - 1, last) for first, last in self.spans]
        chances = np.stack([self.daily[..., span].max(axis=-1) for span in days], axis=-1)
        trusted = (self.doubt == NO_DOUBT)[:, None, None] & np.array([self.in_season[span].all() for span in days])
        return without_untrusted_low(chances, trusted, self.low_below)

    @cached_property
    def reasons(self) -> list[Doubt | Notice]:
        """Why a station's chance is unknown, if one is."""
        return [Notice.OUT_OF_SEASON if doubt == NO_DOUBT else DOUBTS[doubt] for doubt in self.doubt]

    @property
    def status(self) -> Status:
        doubts = {flag.kind for flag in self.flags if isinstance(flag.kind, Doubt)}
        if np.isnan(self.probability).all():
            return Status.UNKNOWN
        return Status.DOUBTED if doubts.difference(STANDING) else Status.OK

    def rows(self) -> list[dict[str, object]]:
        """A row for each station and target, as a reply gives them."""
        facts = [
            {"place": str(target.place), "level": target.level}
            | {"first_lead": target.first_lead, "last_lead": target.last_lead}
            for target in self.targets
        ]
        chances = self.probability.reshape(len(self.stations), len(facts)).tolist()
        return [
            {"site": name, **target, "probability": chance, "status": OK}
            if chance >= 0
            else {"site": name, **target, "probability": None, "status": NO_FORECAST, "reason": str(reason)}
            for name, own, reason in zip(self.stations.name.tolist(), chances, self.reasons, strict=True)
            for target, chance in zip(facts, own, strict=True)
        ]
