"""One day's forecast for the whole coast: the domains joined into one map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.forecast.areas import Area
from habcast.forecast.bands import rate
from habcast.forecast.morning import Morning
from habcast.forecast.reports import records_between, unplaced_days
from habcast.grid.coast import Coast
from habcast.grid.lattice import Box
from habcast.model.features import LEADS
from habcast.sources.feeds import today

NOBODY = -1


@dataclass(frozen=True)
class Outlook:
    morning: Morning
    coast: Coast
    areas: Sequence[Area]
    replay: bool
    box: Box  # holds every domain
    owner: np.ndarray  # (row, column): the area that answers for the cell; NOBODY on land and between domains
    probability: np.ndarray  # (lead, row, column); NaN without a forecast
    warning: np.ndarray  # whether it reaches the model's own threshold

    @classmethod
    def join(cls, morning: Morning, coast: Coast, areas: Sequence[Area]) -> "Outlook":
        """Where domains overlap, the first listed answers."""
        region = morning.params.grid.region
        corners = np.array([region.offset(area.box.south, area.box.west) for area in areas])
        first, last = corners.min(axis=0), (corners + np.array([area.box.shape for area in areas])).max(axis=0)
        box = region.part(*first.tolist(), *(last - first).tolist())
        owner = np.full(box.shape, NOBODY, "i2")
        probability, threshold = np.full((2, len(LEADS), *box.shape), np.nan)
        for number, area in reversed(list(enumerate(areas))):
            window = box.window(area.box)
            owner[window] = number
            probability[:, *window] = area.answer.get("probability", np.nan)
            threshold[:, *window] = np.reshape(area.answer.get("warning_threshold", np.nan), (-1, 1, 1))
        land = coast.sea_fraction(box) == 0
        owner[land], probability[:, land] = NOBODY, np.nan
        # After late reports, each valid day takes a longer lead, and the last ones repeat the longest.
        leads = np.minimum(np.arange(len(LEADS)) + (morning.day - morning.known_through).days, len(LEADS) - 1)
        probability, threshold = probability[leads], threshold[leads]
        replay = morning.day < today(morning.params.study.timezone)
        return cls(morning, coast, areas, replay, box, owner, probability, probability >= threshold)

    @property
    def params(self) -> Params:
        return self.morning.params

    @property
    def day(self) -> pd.Timestamp:
        return self.morning.day

    @cached_property
    def valid(self) -> pd.DatetimeIndex:
        return self.day + pd.to_timedelta(list(LEADS), "D")

    @property
    def state(self) -> str:
        made = [not area.problem for area in self.areas]
        return "complete" if all(made) else "partial" if any(made) else "failed"

    @cached_property
    def in_season(self) -> np.ndarray:
        """Per lead, whether every model was trained on that month."""
        months = [area.champion.bundle.about.months for area in self.areas if area.champion]
        return self.valid.month.isin(set(self.params.study.months).intersection(*months))

    @property
    def trained_on(self) -> bool:
        """Whether a model has already been shown the outcome of some of these days."""
        return any(
            day.year in about.seasons + about.inferred_seasons and f"{day:%Y-%m-%d}" <= about.last_day
            for about in (area.champion.bundle.about for area in self.areas if area.champion)
            for day in (self.day, *self.valid)
        )

    @cached_property
    def band(self) -> np.ndarray:
        return rate(self.params.bulletin, self.probability, self.in_season[:, None, None], doubted=bool(self.unplaced))

    def peak_of(self, probability: np.ndarray) -> np.ndarray:
        """The highest of the first `outlook_days` leads, by which places are ranked and days compared."""
        return probability[: self.params.bulletin.outlook_days].max(axis=0)

    @cached_property
    def peak(self) -> np.ndarray:
        return self.peak_of(self.probability)

    def rate_peak(self, peak: np.ndarray) -> np.ndarray:
        in_season = self.in_season[: self.params.bulletin.outlook_days].all()
        return rate(self.params.bulletin, peak, in_season, doubted=bool(self.unplaced))

    def highest(self, values: np.ndarray) -> np.ndarray:
        """A map's highest value in each area, NaN if it has none."""
        found = np.full(len(self.areas), np.nan)
        np.fmax.at(found, self.owner[self.owner != NOBODY], values[self.owner != NOBODY])
        return found

    @cached_property
    def recent(self) -> pd.DataFrame:
        """The records of the last `recent_days` days."""
        first = self.day - pd.Timedelta(days=self.params.bulletin.recent_days - 1)
        return records_between(self.morning.daily.sightings, first, self.day)

    @cached_property
    def unplaced(self) -> list[pd.Timestamp]:
        """Recent days with a bloom that could have been anywhere."""
        return unplaced_days(self.recent)
