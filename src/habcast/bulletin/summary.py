"""The forecast in a few words: the headline and the SMS."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from habcast.bulletin.cautions import Caution
from habcast.bulletin.meaning import first_window
from habcast.bulletin.scale import Band
from habcast.bulletin.waters import Water, whereabouts
from habcast.bulletin.words import Text, joined, listed, percent, points, say, site_count, verbatim
from habcast.daily.bands import LOWEST, OUT_OF_SEASON, UNKNOWN
from habcast.daily.day import DayOutlook
from habcast.daily.outlook import NOBODY, Outlook
from habcast.daily.sites import Site
from habcast.evidence.doubt import Doubt
from habcast.targets import NO_FORECAST, WINDOWS

MOST_NAMES = 4
ADVICE = say("Go by official reports and your own checks.")


class Headline(NamedTuple):
    band: int
    title: Text
    detail: Text


def headline(outlook: Outlook, waters: Sequence[Water], sites: Sequence[Site], bands: list[Band]) -> Headline:
    top = max((water.band for water in waters), default=UNKNOWN)
    # Without any record, a raised chance is only the water's habit, and "up to 5%" would reassure.
    blind = not len(outlook.morning.observations.evidence) and any(flag.kind == Doubt.STALE for flag in outlook.flags)
    if top < LOWEST or blind:
        return _without_figure(outlook, unknown=blind or all(np.isnan(water.peak) for water in waters))
    band, shown = bands[top].name, top
    if top > LOWEST:
        names = listed(whereabouts(outlook, waters, top), MOST_NAMES)
        title = say("{Band} chance of {bloom}: {names}", band=band, names=names)
    elif np.isnan(outlook.peak[outlook.owner != NOBODY]).any():
        shown = UNKNOWN
        title = say("{Band} chance of {bloom} in some areas, unknown in others", band=band)
    else:
        title = say("{Band} chance of {bloom} in all forecast areas", band=band)
    highest = float(np.nanmax([water.peak for water in waters] + [site.peak for site in sites]))
    return Headline(shown, title, joined(list(_details(outlook, highest, top, sites, bands))))


def _without_figure(outlook: Outlook, *, unknown: bool) -> Headline:
    if any(flag.kind == Doubt.UNPLACED for flag in outlook.flags):
        return Headline(UNKNOWN, say("{Bloom} was reported, but its place is unknown"), ADVICE)
    if unknown and outlook.in_season[: WINDOWS[0]].any():
        return Headline(UNKNOWN, say("No forecast: the chance of {bloom} is unknown"), ADVICE)
    return Headline(OUT_OF_SEASON, say("Out of season: no reliable {bloom} forecast"), ADVICE)


def _details(outlook: Outlook, highest: float, top: int, sites: Sequence[Site], bands: list[Band]) -> Iterator[Text]:
    if points(highest):
        yield say("Up to {chance} on {days}.", chance=percent(highest), days=first_window(outlook))
    else:
        yield say("Under 1% on {days}.", days=first_window(outlook))
    if raised := sum(site.peak_band > LOWEST for site in sites):
        yield say("{count} at {band} or above.", count=site_count(raised), band=bands[LOWEST + 1].name)
    if (later := outlook.band.max(axis=(1, 2))).max() > top:
        yield say("Rising to {band} on {day}.", band=bands[later.max()].name, day=outlook.valid[later.argmax()])
    if unknown := sum(site.status == NO_FORECAST for site in sites):
        yield say("{count} unknown.", count=site_count(unknown))


def sms(outlook: DayOutlook, top: Headline, origins: Sequence[Caution], warnings: Sequence[Caution]) -> Text:
    """It names no site, so that one text suits every recipient."""
    marks = [joined([verbatim("["), caution.flag, verbatim("]")], "") for caution in origins]
    opening = say("{day}. {title}.", day=outlook.day, title=top.title)
    ends = [joined([caution.flag, verbatim(".")], "") for caution in warnings if caution.grave]
    return joined([*marks, opening, top.detail, *ends])
