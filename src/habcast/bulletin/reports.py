"""The recent records, as the page tells of them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from habcast.bulletin.words import Text, figure, remembered, say
from habcast.daily.outlook import Outlook
from habcast.daily.sites import Site
from habcast.evidence.records import Placement, Records
from habcast.grid.lattice import distance_km

RIVAL_KM = 2  # a report that is so much further than the nearest cannot be as near, to the kilometre


def last_report(outlook: Outlook) -> Text | None:
    placed, unplaced = outlook.recent.placed_blooms.date, outlook.recent.unplaced_blooms.date
    if len(unplaced) and not (placed >= unplaced.max()).any():
        return say("A bloom was last reported on {day}, at an unknown place.", day=pd.Timestamp(unplaced.max()))
    return say("A bloom was last reported on {day}.", day=pd.Timestamp(placed.max())) if len(placed) else None


def nearest_reports(outlook: Outlook, sites: Sequence[Site]) -> dict[int, Text]:
    """By the site's row in the user's list. Of the reports that are as near, to the kilometre, the newest counts."""
    placed = outlook.recent.placed_blooms
    newest_first = pd.Series(placed.date).sort_values(ascending=False).index.to_numpy()
    blooms = placed[newest_first[~pd.Index((placed.lat + 1j * placed.lon)[newest_first]).duplicated()]]
    sites = [site for site in sites if not np.isnan(site.lat)]
    if not len(blooms) or not sites:
        return {}

    @cache
    def note(km: int, day: np.datetime64, from_name: bool) -> Text:
        words = {"km": figure(km), "day": pd.Timestamp(day)}
        if from_name:
            return remembered(say("Bloom roughly {km} km away on {day}", **words))
        return remembered(say("Bloom {km} km away on {day}", **words))

    lat, lon = np.array([(site.lat, site.lon) for site in sites]).T
    km = _whole_km(lat, lon, blooms)
    nearest = blooms[km.argmin(axis=1)]
    facts = km.min(axis=1).astype(int).tolist(), nearest.date, nearest.placement == Placement.NAMED
    notes = map(note, *facts, strict=True)
    return {site.row: text for site, text in zip(sites, notes, strict=True)}


def _whole_km(lat: np.ndarray, lon: np.ndarray, blooms: Records) -> np.ndarray:
    """As (site, bloom), and infinite for those that cannot be the nearest. Single precision finds them quickly."""
    rough = distance_km(*(degrees.astype("f4") for degrees in (lat[:, None], lon[:, None], blooms.lat, blooms.lon)))
    site, bloom = np.nonzero(rough <= rough.min(axis=1, keepdims=True) + RIVAL_KM)
    km = np.full(rough.shape, np.inf)
    km[site, bloom] = np.maximum(np.round(distance_km(lat[site], lon[site], blooms.lat[bloom], blooms.lon[bloom])), 1)
    return km
