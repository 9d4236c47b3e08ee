"""One day's forecast for the whole coast: the domains joined into one map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from habcast.daily.bands import rate, rate_one
from habcast.daily.champions import Champion, Fault, Unusable, rules_in_force
from habcast.daily.day import DayOutlook, state_of
from habcast.daily.morning import Morning
from habcast.daily.recent import Recent
from habcast.errors import HabcastError
from habcast.grid.coast import Coast
from habcast.grid.lattice import Box
from habcast.seasons import DAY
from habcast.serving.forecast import NO_DOUBT, Flag, Forecast, Status
from habcast.serving.model import MapModel
from habcast.targets import COAST, LEADS, WINDOWS

NOBODY = -1


@dataclass(frozen=True)
class DomainOutlook:
    """A domain's forecast, or the reason why there is none."""

    domain: str
    box: Box
    champion: Champion[MapModel] | None = None
    forecast: Forecast | None = None
    problem: Unusable | None = None

    @classmethod
    def make(cls, morning: Morning, domain: str, champion: Champion | Unusable) -> DomainOutlook:
        if isinstance(champion, Unusable):
            return cls(domain, morning.params.box(domain), problem=champion)
        about, days = champion.model.about, pd.DatetimeIndex([morning.day])
        try:
            forecast = champion.model.forecast(morning.observations, days, rules_in_force(about, morning.params))
        except HabcastError as error:
            return cls(domain, about.box, champion, problem=Unusable(Fault.DOES_NOT_RUN, str(error)))
        return cls(domain, about.box, champion, forecast)

    @property
    def status(self) -> Status:
        return self.forecast.status[0] if self.forecast else Status.UNKNOWN

    @property
    def flags(self) -> list[Flag]:
        """Gravest first."""
        return self.forecast.flags[0] if self.forecast else []


def enclosing(region: Box, boxes: Sequence[Box]) -> Box:
    """The smallest part of the region's lattice that holds them all."""
    corners = np.array([region.offset(box.south, box.west) for box in boxes])
    first, last = corners.min(axis=0), (corners + np.array([box.shape for box in boxes])).max(axis=0)
    return region.part(*first.tolist(), *(last - first).tolist())


def coast_of(coast: Coast, champions: Mapping[str, Champion | Unusable]) -> Coast:
    """With water in every cell that a model takes for sea."""
    for model in (champion.model for champion in champions.values() if isinstance(champion, Champion)):
        coast = coast.with_water(model.about.box, model.sea)
    return coast


@dataclass(frozen=True)
class Outlook(DayOutlook):
    coast: Coast
    domains: Sequence[DomainOutlook]
    box: Box  # holds every domain
    owner: np.ndarray  # (row, column): the domain that answers for the cell; NOBODY on land and between domains
    probability: np.ndarray  # (lead, row, column); NaN where unknown
    warning: np.ndarray  # whether it reaches the model's own threshold
    doubt: np.ndarray  # (row, column), as in `Forecast`
    peak: np.ndarray  # (row, column): the chance that ranks and bands, for a site at the centre of the cell

    @classmethod
    def make(cls, morning: Morning, coast: Coast, champions: Mapping[str, Champion | Unusable]) -> Outlook:
        domains = [DomainOutlook.make(morning, *pair) for pair in champions.items()]
        return cls.join(morning, coast_of(coast, champions), domains)

    @classmethod
    def join(cls, morning: Morning, coast: Coast, domains: Sequence[DomainOutlook]) -> Outlook:
        """Where domains overlap, the first listed that has a forecast answers, and the whole coast comes last.

        Sites are another matter: one model answers for all of them if it can, so that they are ranked alike.
        """
        box = enclosing(morning.params.grid.region, [part.box for part in domains])
        owner, doubt = np.full(box.shape, NOBODY, "i2"), np.full(box.shape, NO_DOUBT, "i1")
        probability, warning = np.full((len(LEADS), *box.shape), np.nan), np.zeros((len(LEADS), *box.shape), bool)
        peak = np.full(box.shape, np.nan)
        for number, part in sorted(enumerate(domains), key=lambda pair: (pair[1].status != Status.UNKNOWN, -pair[0])):
            window, made = box.window(part.box), part.forecast
            owner[window], doubt[window] = number, made.doubt[0] if made else NO_DOUBT
            probability[:, *window], warning[:, *window] = (
                (made.probability[0], made.warning[0]) if made else (np.nan, False)
            )
            peak[window] = made.peak[0] if made else np.nan
        if (whole := domains[-1]).domain == COAST and whole.forecast:
            peak[box.window(whole.box)] = whole.forecast.peak[0]
        owner[coast.sea_fraction(box) == 0] = NOBODY
        return cls(morning, coast, domains, box, owner, probability, warning, doubt, peak)

    @property
    def leads(self) -> tuple[int, ...]:
        return LEADS

    @cached_property
    def state(self) -> str:
        return state_of({part.status for part in self.domains})

    @cached_property
    def flags(self) -> list[Flag]:
        """Those of any domain."""
        return list(dict.fromkeys(flag for part in self.domains for flag in part.flags))

    @property
    def champions(self) -> list[Champion]:
        return [part.champion for part in self.domains if part.champion]

    @cached_property
    def band(self) -> np.ndarray:
        return rate(self.params.bulletin, self.probability, self.in_season[:, None, None])

    @property
    def whole(self) -> DomainOutlook | None:
        """The whole coast, if it has a forecast."""
        return next((part for part in self.domains if part.domain == COAST and part.forecast), None)

    @property
    def radius_km(self) -> float:
        """How near a bloom must come to count for a site. With 0, a site has its own cell's likeliest day."""
        answering = [self.whole.champion] if self.whole else self.champions
        return min((champion.model.about.design.radius_km for champion in answering if champion), default=0)

    @cached_property
    def from_text(self) -> bool:
        """Whether today's forecast rests on feeds that name places and give no positions."""
        observations, oldest = self.morning.observations, self.day - self.params.bulletin.max_report_age_days * DAY
        blooms = self.recent.blooms
        live = [stretch.from_text for stretch in observations.covered if stretch.last >= oldest]
        return bool(blooms.from_text.all()) if len(blooms) else bool(live) and all(live)

    def rate_peak(self, peak: np.ndarray, last_lead: int = WINDOWS[0]) -> np.ndarray:
        return rate(self.params.bulletin, peak, self.in_season[:last_lead].all())

    def band_of(self, chance: float, last_lead: int = WINDOWS[0]) -> int:
        """As `rate_peak`, and much quicker for a single chance."""
        return rate_one(self._edges, chance, in_season=last_lead <= self._days_in_season)

    @cached_property
    def _edges(self) -> list[float]:
        return [band.at_least for band in self.params.bulletin.bands]

    @cached_property
    def _days_in_season(self) -> int:
        return int(np.cumprod(self.in_season).sum())

    @cached_property
    def recent(self) -> Recent:
        before = self.day - self.params.bulletin.recent_days * DAY
        return Recent.of(self.morning.observations.evidence, before, self.params.rules)
