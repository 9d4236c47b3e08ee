"""The user's sites and areas, ranked by their chance in the first window."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from habcast.daily.bands import OUT_OF_SEASON, UNKNOWN
from habcast.daily.champions import Fault, rules_in_force
from habcast.daily.outlook import NOBODY, Outlook
from habcast.evidence.doubt import Doubt
from habcast.grid.places import Area, at_sea
from habcast.serving.forecast import DOUBTS, NO_DOUBT
from habcast.serving.place_forecast import PlaceForecast
from habcast.targets import NO_FORECAST, NOT_COVERED, OK, STATUSES, WINDOWS, Place, Target, windows


class Remark(StrEnum):
    NO_POSITION = "no position"
    INLAND = "inland"
    OUTSIDE = "outside"
    OUT_OF_SEASON = "out of season"


Reason = Doubt | Fault | Remark | None


@dataclass(frozen=True)
class Ranked:
    """A place with its chances."""

    name: str
    status: str
    reason: Reason  # why it has no forecast
    chances: dict[Target, float]  # for each level and window; NaN where unknown
    doubted: bool  # if so, only its chances above the lowest band are known
    peak: float  # that of the study's own level in the first window
    peak_band: int

    def chance(self, level: float, last_lead: int) -> float:
        """NaN also if the model does not forecast the level."""
        return _chance(self.chances, level, last_lead)


@dataclass(frozen=True)
class Site(Ranked):
    row: int  # in the user's list
    lat: float
    lon: float
    moved_km: float  # to the nearest cell with sea
    cell: tuple[int, int]  # its row and column, if it has an owner
    owner: int  # the domain that its cell is in
    probability: np.ndarray  # of its own cell, per lead
    band: np.ndarray


@dataclass(frozen=True)
class RankedArea(Ranked):
    area: Area


def rank_sites(outlook: Outlook, given: pd.DataFrame) -> list[Site]:
    """Sites with a forecast from the highest peak down, then the unknown ones, then those not covered."""
    if given.empty:
        return []
    coast, reach_km = outlook.coast, outlook.params.bulletin.site_reach_km
    lat, lon, moved = at_sea(coast.box, coast.sea_fraction(coast.box) > 0, given.lat, given.lon, reach_km)
    rows, columns, inside = outlook.box.locate(lat, lon)
    owner = np.where(inside, outlook.owner[rows, columns], NOBODY)
    probability = np.where(owner != NOBODY, outlook.probability[:, rows, columns], np.nan)
    band = np.where(owner != NOBODY, outlook.band[:, rows, columns], UNKNOWN)
    answering = {
        number: (part, part.champion.model.at_sites(part.forecast, lat, lon))
        for number, part in enumerate(outlook.domains)
        if part.champion and part.forecast and (part is outlook.whole or not outlook.whole)
    }
    sites = []
    for n, (name, *position) in enumerate(zip(given["name"], given.lat, given.lon, strict=True)):
        chances, reason = _unknown(outlook, Place.SITE), _obstacle(outlook, position[0], owner[n], moved[n])
        if not reason:
            _, found = answering[len(outlook.domains) - 1 if outlook.whole else owner[n]]
            chances = dict(zip(found.targets, found.probability[0, :, n].tolist(), strict=True))
            reason = _doubt(found, n)
        facts = _judged(outlook, name, chances, reason)
        cell = int(rows[n]), int(columns[n])
        sites.append(Site(*facts, n, position[0], position[1], moved[n], cell, owner[n], probability[:, n], band[:, n]))
    return sorted(sites, key=_rank)


def rank_areas(outlook: Outlook, areas: list[Area]) -> list[RankedArea]:
    whole = outlook.whole
    if not (areas and whole and whole.champion and whole.forecast):
        unknown = _unknown(outlook, Place.AREA)
        return [RankedArea(*_judged(outlook, area.name, unknown, Fault.NO_MODEL), area) for area in areas]
    model = whole.champion.model
    found = model.at_areas(
        whole.forecast, outlook.morning.observations, areas, rules_in_force(model.about, outlook.params)
    )
    ranked = []
    for n, area in enumerate(areas):
        chances = dict(zip(found.targets, found.probability[0, :, n].tolist(), strict=True))
        reason = _doubt(found, n)
        ranked.append(RankedArea(*_judged(outlook, area.name, chances, reason), area))
    return sorted(ranked, key=_rank)


def _doubt(found: PlaceForecast, place: int) -> Reason:
    if not found.covered[place]:
        return Remark.OUTSIDE
    return None if (doubt := found.doubt[0, place]) == NO_DOUBT else DOUBTS[doubt]


def _unknown(outlook: Outlook, place: Place) -> dict[Target, float]:
    return dict.fromkeys(windows(outlook.params.labels.all_levels, place), np.nan)


def _obstacle(outlook: Outlook, lat: float, owner: int, moved: float) -> Reason:
    """Why no model can answer for a site, if none can."""
    if np.isnan(lat):
        return Remark.NO_POSITION
    if np.isinf(moved):
        return Remark.INLAND
    if owner == NOBODY:
        return Remark.OUTSIDE
    problem = outlook.domains[owner].problem
    return problem.fault if problem and not outlook.whole else None


def _judged(
    outlook: Outlook, name: str, chances: dict[Target, float], reason: Reason
) -> tuple[str, str, Reason, dict[Target, float], bool, float, int]:
    """The fields of `Ranked`. `reason` is the one that holds if the peak is unknown."""
    peak = _chance(chances, outlook.params.labels.level, WINDOWS[0])
    band = outlook.band_of(peak)
    status = NOT_COVERED if reason in (Remark.INLAND, Remark.OUTSIDE) else OK if band >= 0 else NO_FORECAST
    doubted = isinstance(reason, Doubt)
    reason = None if status == OK else Remark.OUT_OF_SEASON if band == OUT_OF_SEASON else reason
    return name, status, reason, chances, doubted, peak, band


def _chance(chances: dict[Target, float], level: float, last_lead: int) -> float:
    found = (chance for target, chance in chances.items() if (target.level, target.last_lead) == (level, last_lead))
    return next(found, np.nan)


def _rank(place: Ranked) -> tuple[int, float]:
    return STATUSES.index(place.status), -place.peak if place.status == OK else 0
