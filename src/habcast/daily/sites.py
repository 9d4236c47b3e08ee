"""The user's sites, ranked by the forecast in their cells."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from habcast.daily.bands import OUT_OF_SEASON, UNKNOWN
from habcast.daily.champions import Fault
from habcast.daily.outlook import NOBODY, Outlook
from habcast.evidence.doubt import Doubt
from habcast.grid.coast import Coast
from habcast.grid.lattice import KM_PER_DEGREE
from habcast.serving.forecast import DOUBTS
from habcast.sources.sites import SITES, read_sites, sites_from_frame
from habcast.workspace import Workspace

OK, NO_FORECAST, NOT_COVERED = "ok", "unknown", "not covered"


class Remark(StrEnum):
    NO_POSITION = "no position"
    INLAND = "inland"
    OUTSIDE = "outside"
    OUT_OF_SEASON = "out of season"


Reason = Doubt | Fault | Remark | None


class SiteList(NamedTuple):
    table: pd.DataFrame  # SITES, then the user's own columns
    file: Path | None


@dataclass(frozen=True)
class Site:
    row: int  # in the user's list
    name: str
    lat: float
    lon: float
    status: str
    reason: Reason  # why it has no forecast
    moved_km: float  # to the nearest cell with sea
    owner: int
    probability: np.ndarray  # per lead
    band: np.ndarray
    peak: float
    peak_band: int
    before: float  # yesterday's peak


def load_sites(workspace: Workspace, given: Path | pd.DataFrame | None) -> SiteList:
    """By default those of data/sites.csv, if it exists."""
    region = workspace.params.grid.region
    if isinstance(given, pd.DataFrame):
        return SiteList(sites_from_frame(given, region), None)
    file = given or workspace.data / "sites.csv"
    if given is None and not file.exists():
        return SiteList(pd.DataFrame(columns=list(SITES)).astype(SITES), None)
    return SiteList(read_sites(file, region), file)


def rank_sites(outlook: Outlook, given: pd.DataFrame, before: np.ndarray) -> list[Site]:
    """Sites with a forecast from the highest peak down, then the unknown ones, then those not covered."""
    lat, lon, moved = _at_sea(outlook.coast, given, outlook.params.bulletin.site_reach_km)
    rows, columns, inside = outlook.box.locate(lat, lon)
    owner = np.where(inside, outlook.owner[rows, columns], NOBODY)
    covered = owner != NOBODY
    probability = np.where(covered, outlook.probability[:, rows, columns], np.nan)
    band = np.where(covered, outlook.band[:, rows, columns], UNKNOWN)
    peak, earlier = outlook.peak_of(probability), np.where(covered, before[rows, columns], np.nan)
    peak_band = outlook.rate_peak(peak)
    sites = []
    for n, (name, *place) in enumerate(zip(given["name"], given.lat, given.lon, strict=True)):
        status, reason = _status(
            outlook, place[0], owner[n], peak_band[n], moved[n], outlook.doubt[rows[n], columns[n]]
        )
        values = probability[:, n], band[:, n], peak[n], peak_band[n], earlier[n]
        sites.append(Site(n, name, place[0], place[1], status, reason, moved[n], owner[n], *values))
    order = OK, NO_FORECAST, NOT_COVERED
    return sorted(sites, key=lambda site: (order.index(site.status), -site.peak if site.status == OK else 0))


def _status(outlook: Outlook, lat: float, owner: int, band: int, moved: float, doubt: int) -> tuple[str, Reason]:
    if np.isnan(lat):
        return NO_FORECAST, Remark.NO_POSITION
    if np.isinf(moved):
        return NOT_COVERED, Remark.INLAND
    if owner == NOBODY:
        return NOT_COVERED, Remark.OUTSIDE
    if problem := outlook.domains[owner].problem:
        return NO_FORECAST, problem.fault
    if band == OUT_OF_SEASON:
        return NO_FORECAST, Remark.OUT_OF_SEASON
    return (NO_FORECAST, DOUBTS[doubt]) if band == UNKNOWN else (OK, None)


def _at_sea(coast: Coast, given: pd.DataFrame, reach_km: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions moved from cells without any sea to the nearest with some, and how far: infinite if out of reach."""
    box, sea = coast.box, coast.sea_fraction(coast.box) > 0
    points = np.column_stack([given.lat, box.unwrap(given.lon)])
    rows, columns, inside = box.locate(*points.T)
    ashore, moved = np.flatnonzero(inside & ~sea[rows, columns]), np.zeros(len(points))
    rows, columns = np.nonzero(sea)
    centres = np.column_stack([box.lats[rows], box.lons[columns]])
    km = KM_PER_DEGREE * np.array([1, np.cos(np.radians(box.lats.mean()))])
    moved[ashore], nearest = KDTree(centres * km).query(points[ashore] * km, distance_upper_bound=reach_km)
    near = np.isfinite(moved[ashore])
    points[ashore[near]] = centres[nearest[near]]
    return points[:, 0], points[:, 1], moved
