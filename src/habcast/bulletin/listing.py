"""The page's lists: sites in groups, the columns of chances, and where to survey next."""

import html
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from habcast.bulletin.changes import Move, Yesterday
from habcast.bulletin.chart import Chart
from habcast.bulletin.reasons import site_note
from habcast.bulletin.reports import nearest_reports
from habcast.bulletin.waters import Water, water_at
from habcast.bulletin.words import Text, percent, points
from habcast.daily.bands import LOWEST
from habcast.daily.outlook import NOBODY, Outlook
from habcast.daily.sites import Ranked, Site
from habcast.targets import OK, WINDOWS

MOST_SITES = 500  # in each group; sites.csv has them all


class Row(NamedTuple):
    site: Site
    anchor: str
    water: Text | None  # the name of the one that it lies in
    notes: list[Text]
    move: Move | None
    at: str  # the style that marks it on the map


class Groups(NamedTuple):
    raised: list[Row]  # above the lowest band now, or well above it within the week, in order of rank
    unknown: list[Row]  # the other groups go by name, since their order would mean nothing
    calm: list[Row]
    calm_count: int
    unknown_count: int


class Gap(NamedTuple):
    water: Water | None
    peak: float
    band: int
    lat: float
    lon: float


def shown_levels(outlook: Outlook, places: Sequence[Ranked]) -> list[float]:
    """The study's own level, and the higher ones that the models in service forecast."""
    own = outlook.params.labels.level
    known = {target.level for place in places for target, chance in place.chances.items() if not math.isnan(chance)}
    return sorted({own, *(level for level in known if level > own)})


def chance_cells(outlook: Outlook, place: Ranked, levels: Sequence[float], skipped: int = 0) -> Markup:
    """A table's cells for each level and window. Out of season, a low chance is as unknown as a missing one."""
    cells = []
    for level, days in list(product(levels, WINDOWS))[skipped:]:
        band = outlook.band_of(chance := place.chance(level, days), days)
        look = f'class="n raised" style="--p:{points(chance)}"' if band > LOWEST else 'class="n"'
        cells.append(f"<td {look}>{html.escape(percent(chance)) if band >= LOWEST else '?'}</td>")
    return Markup("".join(cells))


def group_sites(chart: Chart, sites: Sequence[Site], waters: Sequence[Water], yesterday: Yesterday) -> Groups:
    outlook = chart.outlook
    level, bands = outlook.params.labels.level, outlook.params.bulletin.bands
    # Over a week, most of a coast in bloom passes the first step. The second is worth a place in the ranking.
    notable = bands[min(LOWEST + 2, len(bands) - 1)].at_least
    links = list(anchors(site.name for site in sorted(sites, key=lambda site: site.row)))
    raised, unknown, calm = [], [], []
    for site in sites:
        if site.status != OK:
            unknown.append(site)
        elif site.peak_band > LOWEST or site.chance(level, WINDOWS[-1]) >= notable:
            raised.append(site)
        else:
            calm.append(site)

    unknown, calm = (sorted(group, key=lambda site: site.name.casefold()) for group in (unknown, calm))
    groups = [group[:MOST_SITES] for group in (raised, unknown, calm)]
    nearest = nearest_reports(outlook, [site for group in groups for site in group])

    def row(site: Site, at: str) -> Row:
        water = water_at(waters, site.cell) if site.owner != NOBODY else None
        name = water.name if water and water.labelled else None
        notes = [name, nearest.get(site.row), site_note(site) if site.reason or site.moved_km else None]
        return Row(site, links[site.row], name, list(filter(None, notes)), yesterday.of_site(site), at)

    def rows(group: list[Site]) -> list[Row]:
        return list(
            map(row, group, chart.styles([site.lat for site in group], [site.lon for site in group]), strict=True)
        )

    return Groups(rows(groups[0]), rows(groups[1]), rows(groups[2]), len(calm), len(unknown))


def anchors(names: Iterable[str]) -> Iterator[str]:
    """From names, so that a link leads to the same site on any day. Namesakes are numbered in order."""
    seen: Counter[str] = Counter()
    for name in names:
        slug = "-".join(["site", *re.findall(r"\w+", name.casefold())])
        seen[slug] += 1
        yield slug if seen[slug] == 1 else f"{slug}~{seen[slug]}"


def unsurveyed(outlook: Outlook, waters: Sequence[Water], most: int) -> list[Gap]:
    """The likeliest cells above the lowest band with no recent record at a given position."""
    given, box, rated = outlook.recent.surveys, outlook.box, outlook.rate_peak(outlook.peak)
    rows, columns, inside = box.locate(given.lat, given.lon)
    wanted = (rated > LOWEST) & (outlook.owner != NOBODY)
    wanted[rows[inside], columns[inside]] = False
    cells = sorted(((row, column) for row, column in np.argwhere(wanted).tolist()), key=lambda at: -outlook.peak[at])[
        :most
    ]
    return [Gap(water_at(waters, at), outlook.peak[at], rated[at], box.lats[at[0]], box.lons[at[1]]) for at in cells]
