"""The user's sites, ranked by the forecast in their cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from habcast.forecast.bands import OUT_OF_SEASON, UNKNOWN, Band
from habcast.forecast.outlook import NOBODY, Outlook
from habcast.forecast.words import Text, say
from habcast.grid.coast import Coast
from habcast.grid.lattice import KM_PER_DEGREE
from habcast.model.features import LEADS

OK, NO_FORECAST, NOT_COVERED = "ok", "unknown", "not covered"
NO_NOTE = Text("", "")


@dataclass(frozen=True)
class Site:
    row: int  # in the user's list
    name: str
    lat: float
    lon: float
    status: str
    note: Text
    area: int
    probability: np.ndarray  # per lead
    band: np.ndarray
    peak: float
    peak_band: int
    before: float  # yesterday's peak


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
        status, note = _status(outlook, place[0], owner[n], peak_band[n], moved[n])
        values = probability[:, n], band[:, n], peak[n], peak_band[n], earlier[n]
        sites.append(Site(n, name, place[0], place[1], status, note, owner[n], *values))
    order = OK, NO_FORECAST, NOT_COVERED
    return sorted(sites, key=lambda site: (order.index(site.status), -site.peak if site.status == OK else 0))


def _status(outlook: Outlook, lat: float, owner: int, band: int, moved: float) -> tuple[str, Text]:
    if np.isnan(lat):
        return NO_FORECAST, Text("No position is given.", "위치 정보가 없습니다.")
    if np.isinf(moved):
        return NOT_COVERED, Text("The position is inland.", "내륙에 있는 위치입니다.")
    if owner == NOBODY:
        return NOT_COVERED, Text("Outside the forecast areas.", "예보 해역 밖에 있습니다.")
    if problem := outlook.areas[owner].problem:
        return NO_FORECAST, problem.reason
    if band == OUT_OF_SEASON:
        return NO_FORECAST, Text("Out of the model's season.", "모델의 예보 기간이 아닙니다.")
    if band == UNKNOWN:
        return NO_FORECAST, Text("A bloom was reported at an unknown place.", "위치 미상의 적조 보고가 있습니다.")
    if moved:
        return OK, say("Nearest sea cell, {km:.1f} km away.", "{km:.1f} km 떨어진 바다 격자 기준.", km=moved)
    return OK, NO_NOTE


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


def sites_table(
    outlook: Outlook, sites: list[Site], given: pd.DataFrame, bands: list[Band], flags: list[str]
) -> pd.DataFrame:
    """sites.csv. A column of the user's that has one of our names keeps its values under `your_NAME`."""

    def rated(site: Site, band: int) -> str:
        return NOT_COVERED if site.status == NOT_COVERED else bands[band].name.en

    columns = {
        "rank": [rank if site.status == OK else "" for rank, site in enumerate(sites, 1)],
        "name": [site.name for site in sites],
        "lat": [site.lat for site in sites],
        "lon": [site.lon for site in sites],
        "status": [site.status for site in sites],
        "domain": ["" if site.area == NOBODY else outlook.areas[site.area].domain for site in sites],
        "issue_date": f"{outlook.day:%Y-%m-%d}",
        "peak_probability": [site.peak for site in sites],
        "peak_band": [rated(site, site.peak_band) for site in sites],
        "change_since_yesterday": [round(site.peak - site.before, 7) for site in sites],
    }
    for n, lead in enumerate(LEADS):
        columns[f"probability_day{lead}"] = [site.probability[n] for site in sites]
        columns[f"band_day{lead}"] = [rated(site, site.band[n]) for site in sites]
    columns |= {"note": [site.note.en for site in sites], "flags": "; ".join(flags)}
    if outlook.params.study.simulated:
        columns["simulated_data"] = "yes"
    own = given.iloc[[site.row for site in sites], 3:].reset_index(drop=True)
    own = own.rename(columns=lambda name: f"your_{name}" if name in columns else name)
    table = pd.DataFrame(columns)
    return pd.concat([table.iloc[:, :4], own, table.iloc[:, 4:]], axis="columns")
