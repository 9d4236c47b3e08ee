"""The forecast in plain words: the headline, what changed, and the SMS."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from habcast.bulletin.cautions import Caution
from habcast.bulletin.reasons import domain_name
from habcast.bulletin.scale import Band
from habcast.bulletin.words import Text, counted, joined, listed, percent, say, span
from habcast.daily.bands import LOWEST, OUT_OF_SEASON, UNKNOWN
from habcast.daily.outlook import NOBODY, Outlook
from habcast.daily.sites import Site
from habcast.evidence.doubt import Doubt
from habcast.evidence.records import PLACED
from habcast.targets import NO_FORECAST, WINDOWS

ADVICE = Text("Go by official reports and your own checks.", "공식 속보와 현장 예찰을 따르십시오.")


class Headline(NamedTuple):
    band: int
    title: Text
    detail: Text


def headline(outlook: Outlook, sites: Sequence[Site], bands: list[Band]) -> Headline:
    days = outlook.valid[: WINDOWS[0]]
    peaks = outlook.highest(outlook.peak)
    rated, when = outlook.rate_peak(peaks), span(days[0], days[-1])
    top = int(rated.max())
    if top < LOWEST and any(flag.kind == Doubt.UNPLACED for flag in outlook.flags):
        title = Text("Red tide was reported, but its place is unknown", "적조가 보고되었으나 위치를 알 수 없습니다")
        return Headline(UNKNOWN, title, ADVICE)
    if np.isnan(peaks).all():
        title = Text("No forecast: the chance of red tide is unknown", "예보 불가: 적조 발생 가능성을 알 수 없습니다")
        return Headline(UNKNOWN, title, ADVICE)
    if top < LOWEST:
        title = Text(
            "Out of season: no reliable red tide forecast", "예보 기간 외: 신뢰할 수 있는 적조 예보가 없습니다"
        )
        return Headline(OUT_OF_SEASON, title, ADVICE)
    names = listed([_names(outlook)[n] for n in np.argsort(-peaks) if rated[n] == top])
    name = bands[top].name
    words = {"band": Text(name.en[0].upper() + name.en[1:], name.ko), "names": names}
    title = say("{band} chance of red tide: {names}", "{names} 적조 발생 가능성 ‘{band}’", **words)
    if top == LOWEST and not np.isnan(outlook.peak[outlook.owner != NOBODY]).any():
        title = say(
            "{band} chance of red tide in all forecast areas", "모든 예보 해역 적조 발생 가능성 ‘{band}’", **words
        )
    elif top == LOWEST:
        top = UNKNOWN
        title = say(
            "{band} chance of red tide in some areas, unknown in others",
            "일부 해역 적조 가능성 ‘{band}’, 나머지는 알 수 없음",
            **words,
        )
    highest = percent(np.nanmax(peaks))
    english = "Under 1% on {when}." if highest == percent(0) else "Up to {p} on {when}."
    details = [say(english, "{when} 최고 {p}.", p=highest, when=when)]
    if raised := sum(site.peak_band > 0 for site in sites):
        words = {"sites": counted(raised, "site", "곳"), "band": bands[1].name}
        details.append(say("{sites} at {band} or above.", "‘{band}’ 이상 지점 {sites}.", **words))
    if (later := outlook.band.max(axis=(1, 2))).max() > rated.max():
        words = {"band": bands[later.max()].name, "day": outlook.valid[later.argmax()]}
        details.append(say("Rising to {band} on {day}.", "{day} ‘{band}’까지 상승.", **words))
    if unknown := sum(site.status == NO_FORECAST for site in sites):
        details.append(say("{sites} unknown.", "알 수 없는 지점 {sites}.", sites=counted(unknown, "site", "곳")))
    return Headline(top, title, joined(details))


def sms(outlook: Outlook, top: Headline, origins: Sequence[Caution], warnings: Sequence[Caution]) -> Text:
    """It names no site, so that one text suits every recipient."""
    marks = [say("[{flag}]", "[{flag}]", flag=caution.flag) for caution in origins]
    opening = say("{day}. {title}.", "{day} {title}.", day=outlook.day, title=top.title)
    ends = [say("{flag}.", "{flag}.", flag=caution.flag) for caution in warnings if caution.grave]
    return joined([*marks, opening, top.detail, *ends])


def changes(outlook: Outlook, before: np.ndarray, sites: Sequence[Site], bands: list[Band]) -> Iterator[Text]:
    """Moves between bands since yesterday's forecast, rises first, and then the newest reports."""
    compared = ~np.isnan(before) & ~np.isnan(outlook.peak)
    if np.isnan(before).all():
        yield Text("There is no forecast from yesterday to compare with.", "비교할 어제 예보가 없습니다.")
    elif not compared.any():
        yield Text("There is no forecast today to compare.", "비교할 오늘 예보가 없습니다.")
    else:
        areas = (outlook.highest(np.where(compared, peak, np.nan)) for peak in (before, outlook.peak))
        places = [*zip(_names(outlook), *areas, strict=True)]
        places += [(Text(site.name, site.name), site.before, site.peak) for site in sites]
        moves = list(_moves(outlook, places, bands))
        yield from moves or [Text("No area or site has changed band.", "등급이 바뀐 해역이나 지점이 없습니다.")]
    blooms = outlook.recent[outlook.recent.bloom & outlook.recent.placement.isin(PLACED)]
    rows, columns, inside = outlook.params.grid.region.locate(blooms.lat, blooms.lon)
    if inside.any():
        first_seen = blooms.date[inside].groupby([rows[inside], columns[inside]]).min()
        newest = blooms.date[inside].max()
        yield say("A bloom was last reported on {day}.", "마지막 적조 보고는 {day}입니다.", day=newest)
        if new := (first_seen == newest).sum():
            cells = counted(new, "cell", "개")
            yield say("That report added {cells} to the map.", "이 보고로 격자 {cells}가 추가되었습니다.", cells=cells)


def _names(outlook: Outlook) -> list[Text]:
    return [domain_name(outlook.params, part.domain) for part in outlook.domains]


def _moves(outlook: Outlook, places: Sequence[tuple[Text, float, float]], bands: list[Band]) -> Iterator[Text]:
    old, new = (outlook.rate_peak(np.array([place[column] for place in places], float)) for column in (1, 2))
    moved = np.flatnonzero((old != new) & (old >= 0) & (new >= 0)).tolist()
    for rose, band in sorted({(new[n] > old[n], new[n]) for n in moved}, reverse=True):
        names = listed([places[n][0] for n in moved if (new[n] > old[n], new[n]) == (rose, band)], 4)
        way = Text("▲ Up", "▲ 상향") if rose else Text("▼ Down", "▼ 하향")
        yield say("{way} to {band}: {names}.", "{way}(‘{band}’): {names}.", way=way, band=bands[band].name, names=names)
