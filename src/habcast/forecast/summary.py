"""The forecast in plain words: the headline, what to beware of, what changed, and the SMS."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from habcast.forecast.bands import OUT_OF_SEASON, UNKNOWN, Band
from habcast.forecast.outlook import Outlook
from habcast.forecast.sites import NO_FORECAST, Site
from habcast.forecast.words import Text, counted, joined, label, listed, percent, say, span

ADVICE = Text("Go by official reports and your own checks.", "공식 속보와 현장 예찰을 따르십시오.")


class Caution(NamedTuple):
    flag: Text  # a few words, for the SMS and for files
    text: Text
    grave: bool = True  # the forecast could miss a bloom because of it


class Headline(NamedTuple):
    band: int
    title: Text
    detail: Text


def cautions(outlook: Outlook) -> Iterator[Caution]:
    recent, reasons = outlook.recent, dict.fromkeys(area.problem.reason for area in outlook.areas if area.problem)
    for reason in reasons:
        names = [area.name for area in outlook.areas if area.problem and area.problem.reason == reason]
        which = listed(names) if len(names) <= 3 else counted(len(names), "area", "개 해역")
        yield Caution(
            say("No forecast for {names}", "{names} 예보 불가", names=which),
            joined([reason, Text("This does not mean that the water is clear.", "적조가 없다는 뜻이 아닙니다.")]),
        )
    if days := outlook.unplaced:
        yield Caution(
            Text("Bloom reported at an unknown place", "위치 미상 적조 보고"),
            say(
                "A report of {day} could not be placed on the map. Near it, the chance may be higher than shown.",
                "{day} 보고의 위치를 확인하지 못했습니다. 그 주변은 표시된 것보다 가능성이 높을 수 있습니다.",
                day=days[-1],
            ),
        )
    if (through := outlook.morning.known_through) < outlook.day and outlook.state != "failed":
        yield Caution(
            say("Reports up to {day}", "{day}까지의 속보 기준", day=through),
            Text(
                "Later reports are not in yet, so this looks further ahead than usual and is less sharp.",
                "이후 속보가 아직 없어 평소보다 먼 날을 내다본 예보이며 정확도가 낮습니다.",
            ),
        )
    if len(off := outlook.valid[~outlook.in_season]):
        yield Caution(
            say("Out of season {days}", "{days} 예보 기간 외", days=span(off[0], off[-1])),
            Text(
                "The model was not trained on this time of year, and cannot rule out a bloom.",
                "모델이 학습하지 않은 시기여서 적조 가능성을 배제할 수 없습니다.",
            ),
        )
    if unusual := {flag["input"] for area in outlook.areas for flag in area.answer.get("flags", ()) if "input" in flag}:
        yield Caution(
            Text("Unusual conditions", "이례적인 환경"),
            say(
                "The {names} went far beyond what the model was trained on, so it is less reliable.",
                "{names} 값이 학습 범위를 크게 벗어나 예보의 신뢰도가 낮습니다.",
                names=listed([label(name) for name in sorted(unusual)], len(unusual)),
            ),
        )
    if (recent.inferred & recent.bloom & recent.lat.notna()).any():
        yield Caution(
            Text("Positions from place names", "지명으로 추정한 위치"),
            Text(
                "Some recent blooms are known only from the text of reports, which makes the forecast less skilful.",
                "최근 적조 일부는 속보의 지명으로만 위치를 추정했습니다. 이 경우 예보 정확도가 낮아집니다.",
            ),
            grave=False,
        )
    if outlook.morning.left_out and not reasons:
        yield Caution(
            say("Feed left out: {names}", "제외된 자료: {names}", names=", ".join(outlook.morning.left_out)),
            Text("It is missing or fails its checks. The forecast rests on the others.", "나머지 자료로 예보했습니다."),
            grave=False,
        )


def origin(outlook: Outlook) -> Iterator[Caution]:
    """Why this is not a real forecast, if it is not."""
    if outlook.params.study.simulated:
        text = Text("Not a record or forecast of any real bloom.", "실제 적조의 기록이나 예보가 아닙니다.")
        yield Caution(Text("SIMULATED DATA", "모의 자료"), text)
    if outlook.replay:
        texts = [
            Text("Made afterwards, from data dated up to that day.", "해당 날짜까지의 자료로 나중에 만든 예보입니다.")
        ]
        flag = Text("Replay", "재현")
        if outlook.trained_on:
            flag = Text("Replay of a training day", "학습 기간 재현")
            english = "The model was trained on these days, so it looks better than it would have been."
            texts.append(Text(english, "모델이 학습한 기간이므로 실제보다 정확해 보입니다."))
        yield Caution(flag, joined(texts))


def headline(outlook: Outlook, sites: Sequence[Site], bands: list[Band]) -> Headline:
    days = outlook.valid[: outlook.params.bulletin.outlook_days]
    peaks = outlook.highest(outlook.peak)
    rated, when = outlook.rate_peak(peaks), span(days[0], days[-1])
    if np.isnan(peaks).all():
        title = Text("No forecast: the chance of red tide is unknown", "예보 불가: 적조 발생 가능성을 알 수 없습니다")
        return Headline(UNKNOWN, title, ADVICE)
    if (top := int(rated.max())) < 0 and outlook.unplaced:
        title = Text("Red tide was reported, but its place is unknown", "적조가 보고되었으나 위치를 알 수 없습니다")
        return Headline(UNKNOWN, title, ADVICE)
    if top < 0:
        title = Text(
            "Out of season: no reliable red tide forecast", "예보 기간 외: 신뢰할 수 있는 적조 예보가 없습니다"
        )
        return Headline(OUT_OF_SEASON, title, ADVICE)
    names = listed([outlook.areas[n].name for n in np.argsort(-peaks) if rated[n] == top])
    name = bands[top].name
    words = {"band": Text(name.en[0].upper() + name.en[1:], name.ko), "names": names}
    title = say("{band} chance of red tide: {names}", "{names} 적조 발생 가능성 ‘{band}’", **words)
    if top == 0 and outlook.state == "complete":
        title = say(
            "{band} chance of red tide in all forecast areas", "모든 예보 해역 적조 발생 가능성 ‘{band}’", **words
        )
    elif top == 0:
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
        places = [*zip((area.name for area in outlook.areas), *areas, strict=True)]
        places += [(Text(site.name, site.name), site.before, site.peak) for site in sites]
        moves = list(_moves(outlook, places, bands))
        yield from moves or [Text("No area or site has changed band.", "등급이 바뀐 해역이나 지점이 없습니다.")]
    blooms = outlook.recent[outlook.recent.bloom & outlook.recent.lat.notna()]
    rows, columns, inside = outlook.params.grid.region.locate(blooms.lat, blooms.lon)
    if inside.any():
        first_seen = blooms.date[inside].groupby([rows[inside], columns[inside]]).min()
        newest = blooms.date[inside].max()
        yield say("A bloom was last reported on {day}.", "마지막 적조 보고는 {day}입니다.", day=newest)
        if new := (first_seen == newest).sum():
            cells = counted(new, "cell", "개")
            yield say("That report added {cells} to the map.", "이 보고로 격자 {cells}가 추가되었습니다.", cells=cells)


def _moves(outlook: Outlook, places: Sequence[tuple[Text, float, float]], bands: list[Band]) -> Iterator[Text]:
    old, new = (outlook.rate_peak(np.array([place[column] for place in places], float)) for column in (1, 2))
    moved = np.flatnonzero((old != new) & (old >= 0) & (new >= 0)).tolist()
    for rose, band in sorted({(new[n] > old[n], new[n]) for n in moved}, reverse=True):
        names = listed([places[n][0] for n in moved if (new[n] > old[n], new[n]) == (rose, band)], 4)
        way = Text("▲ Up", "▲ 상향") if rose else Text("▼ Down", "▼ 하향")
        yield say("{way} to {band}: {names}.", "{way}(‘{band}’): {names}.", way=way, band=bands[band].name, names=names)
