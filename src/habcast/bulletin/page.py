"""bulletin.html: one file that needs no network and no JavaScript."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from habcast.bulletin import words
from habcast.bulletin.cautions import grounds_for_low
from habcast.bulletin.chart import Chart
from habcast.bulletin.conditions import LOOKBACK_DAYS, conditions
from habcast.bulletin.reasons import domain_name, site_note
from habcast.bulletin.words import Text
from habcast.daily.bands import UNKNOWN
from habcast.daily.outlook import NOBODY, Outlook
from habcast.daily.sites import Site
from habcast.evidence.records import CONCLUSIVE, Placement
from habcast.targets import OK

MOST_SITES = 500  # of each status; sites.csv has them all
MOST_GAPS = 5
NUMBERED = 10  # sites whose rank is on the map

PAGES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
PAGES.globals |= {"t": words.say, "words": words, "isnan": np.isnan, "zip": zip, "site_note": site_note}


class Entry(NamedTuple):
    name: Text
    peak: float
    band: int
    change: float = np.nan
    lat: float = np.nan
    lon: float = np.nan


def render(outlook: Outlook, sites: Sequence[Site], before: np.ndarray, **parts: Any) -> str:
    """`parts` are the page's words and records, which the other files of the issue share."""
    chart, recent = Chart(outlook), outlook.recent
    given, named = _surveys(outlook), recent[(recent.placement == Placement.NAMED) & recent.bloom]
    names = [domain_name(outlook.params, part.domain) for part in outlook.domains]
    ranked, others = [site for site in sites if site.status == OK], [site for site in sites if site.status != OK]
    clear = given[~given.bloom & (outlook.params.labels.kind == "sampled")]
    gaps = _unsurveyed(outlook, names)
    return PAGES.get_template("bulletin.html").render(
        **parts,
        outlook=outlook,
        study=outlook.params.study,
        settings=outlook.params.bulletin,
        chart=chart,
        sites=sites,
        ranked=ranked[:MOST_SITES],
        unranked=others[:MOST_SITES],
        numbered=[site for site in ranked[:NUMBERED] if site.peak_band > 0],
        areas=_areas(outlook, names, before),
        names=names,
        grounds=grounds_for_low(outlook),
        unknown_cells=((outlook.band == UNKNOWN) & (outlook.owner != NOBODY)).any(),
        gaps=gaps[:MOST_GAPS],
        gap_count=len(gaps),
        dots={
            "clear": chart.cell_dots(clear.lat, clear.lon),
            "named": chart.cell_dots(named.lat, named.lon),
            "bloom": chart.cell_dots(given.lat[given.bloom], given.lon[given.bloom]),
            "site": chart.dots([site.lat for site in sites], [site.lon for site in sites]),
        },
        conditions=conditions(outlook),
        lookback=LOOKBACK_DAYS,
    )


def _surveys(outlook: Outlook) -> pd.DataFrame:
    """The recent records that found something, or nothing, at a given position."""
    recent = outlook.recent
    return recent[(recent.placement == Placement.GIVEN) & recent.finding.isin(CONCLUSIVE)]


def _areas(outlook: Outlook, names: list[Text], before: np.ndarray) -> list[Entry]:
    """Those that answer for any cell: from the highest peak down, with the unknown ones above the lowest band."""
    peaks, earlier = outlook.highest(outlook.peak), outlook.highest(before)
    rated = outlook.rate_peak(peaks)
    places = [
        Entry(name, peaks[n], rated[n], peaks[n] - earlier[n])
        for n, name in enumerate(names)
        if (outlook.owner == n).any()
    ]
    return sorted(places, key=lambda place: (place.band <= 0, place.band == 0, -np.nan_to_num(place.peak)))


def _unsurveyed(outlook: Outlook, names: list[Text]) -> list[Entry]:
    """Cells above the lowest band with no recent record at a given position, from the highest peak down."""
    given, box, rated = _surveys(outlook), outlook.box, outlook.rate_peak(outlook.peak)
    rows, columns, inside = box.locate(given.lat, given.lon)
    wanted = rated > 0
    wanted[rows[inside], columns[inside]] = False
    lats, lons = box.lats, box.lons
    places = [
        Entry(names[outlook.owner[at]], outlook.peak[at], rated[at], lat=lats[at[0]], lon=lons[at[1]])
        for at in zip(*np.nonzero(wanted), strict=True)
    ]
    return sorted(places, key=lambda place: -place.peak)
