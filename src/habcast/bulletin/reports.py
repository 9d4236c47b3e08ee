"""The recent records, as the page tells of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from habcast.bulletin.words import Text, figure, say
from habcast.daily.outlook import Outlook
from habcast.daily.sites import Site
from habcast.evidence.records import CONCLUSIVE, PLACED, Placement
from habcast.grid.lattice import distance_km

# A place name may stand for much of a coast. Its cells count from this share of the day's likeliest one.
LIKELY_SHARE = 0.5


def surveys(outlook: Outlook) -> pd.DataFrame:
    """The records that found something, or nothing, at a given position."""
    recent = outlook.recent
    return recent[(recent.placement == Placement.GIVEN) & recent.finding.isin(CONCLUSIVE)]


def placed_blooms(outlook: Outlook) -> pd.DataFrame:
    blooms = outlook.recent[outlook.recent.bloom & outlook.recent.placement.isin(PLACED)]
    likeliest = blooms.groupby(["date", "placement", "report"], observed=True).credence.transform("max")
    return blooms[blooms.credence >= LIKELY_SHARE * likeliest]


def unplaced_blooms(outlook: Outlook) -> pd.DataFrame:
    return outlook.recent[outlook.recent.bloom & (outlook.recent.placement == Placement.UNPLACED)]


def last_report(outlook: Outlook) -> Text | None:
    placed, unplaced = placed_blooms(outlook).date, unplaced_blooms(outlook).date
    if len(unplaced) and not (placed >= unplaced.max()).any():
        return say("A bloom was last reported on {day}, at an unknown place.", day=unplaced.max())
    return say("A bloom was last reported on {day}.", day=placed.max()) if len(placed) else None


def nearest_reports(outlook: Outlook, sites: Sequence[Site]) -> dict[int, Text]:
    """By the site's row in the user's list. Of the reports that are as near, to the kilometre, the newest counts."""
    blooms = placed_blooms(outlook).sort_values("date", ascending=False).drop_duplicates(["lat", "lon"])
    lat, lon, days = blooms.lat.to_numpy(), blooms.lon.to_numpy(), blooms.date.tolist()
    from_names, found = (blooms.placement == Placement.NAMED).to_numpy(), {}
    for site in sites:
        if len(blooms) and not np.isnan(site.lat):
            km = np.maximum(np.round(distance_km(site.lat, site.lon, lat, lon)), 1)
            words = {"km": figure(int(km[nearest := km.argmin()])), "day": days[nearest]}
            found[site.row] = (
                say("Bloom roughly {km} km away on {day}", **words)
                if from_names[nearest]
                else say("Bloom {km} km away on {day}", **words)
            )
    return found
