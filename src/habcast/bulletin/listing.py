"""The page's lists: sites in groups, the columns of chances, and where to survey next."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from habcast.bulletin.changes import Move, Yesterday
from habcast.bulletin.reasons import site_note
from habcast.bulletin.reports import nearest_reports, surveys
from habcast.bulletin.waters import Water, water_at
from habcast.bulletin.words import Text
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
    known = {target.level for place in places for target, chance in place.chances.items() if not np.isnan(chance)}
    return sorted({own, *(level for level in known if level > own)})


def group_sites(outlook: Outlook, sites: Sequence[Site], waters: Sequence[Water], yesterday: Yesterday) -> Groups:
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

    def rows(group: list[Site]) -> list[Row]:
        nearest, found = nearest_reports(outlook, group[:MOST_SITES]), []
        for site in group[:MOST_SITES]:
            water = water_at(waters, site.cell) if site.owner != NOBODY else None
            name = water.name if water and water.labelled else None
            notes = [
                name,
                nearest.get(site.row),
                site_note(site) if site.reason or site.moved_km else None,
            ]
            found.append(Row(site, links[site.row], name, list(filter(None, notes)), yesterday.of_site(site)))
        return found

    unknown, calm = (sorted(group, key=lambda site: site.name.casefold()) for group in (unknown, calm))
    return Groups(rows(raised), rows(unknown), rows(calm), len(calm), len(unknown))


def anchors(names: Iterable[str]) -> Iterator[str]:
    """From names, so that a link leads to the same site on any day. Namesakes are numbered in order."""
    seen: Counter[str] = Counter()
    for name in names:
        slug = "-".join(["site", *re.findall(r"\w+", name.casefold())])
        seen[slug] += 1
        yield slug if seen[slug] == 1 else f"{slug}~{seen[slug]}"


def unsurveyed(outlook: Outlook, waters: Sequence[Water], most: int) -> list[Gap]:
    """The likeliest cells above the lowest band with no recent record at a given position."""
    given, box, rated = surveys(outlook), outlook.box, outlook.rate_peak(outlook.peak)
    rows, columns, inside = box.locate(given.lat, given.lon)
    wanted = (rated > LOWEST) & (outlook.owner != NOBODY)
    wanted[rows[inside], columns[inside]] = False
    cells = sorted(((row, column) for row, column in np.argwhere(wanted).tolist()), key=lambda at: -outlook.peak[at])[
        :most
    ]
    return [Gap(water_at(waters, at), outlook.peak[at], rated[at], box.lats[at[0]], box.lons[at[1]]) for at in cells]
