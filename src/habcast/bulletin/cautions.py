"""What a reader must beware of: the models' flags and the morning's losses, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from habcast.bulletin.reasons import REASONS, domain_name
from habcast.bulletin.words import Text, counted, joined, label, listed, say, span
from habcast.daily.bands import LOWEST
from habcast.daily.outlook import FAILED, Outlook
from habcast.evidence.doubt import Doubt
from habcast.seasons import DAY
from habcast.serving.forecast import Notice, Status

OLD_RUN_DAYS = 3  # an ocean run is up to two days old when all is well
YEARLESS_DAYS = 60  # an older day is given with its year
NOT_CLEAR = Text("This does not mean that the water is clear.", "적조가 없다는 뜻이 아닙니다.")
WARNINGS_STAND = Text(
    "Higher chances still show. Hatched water is unknown, which does not mean clear.",
    "가능성이 높은 곳은 그대로 표시합니다. 빗금 친 해역은 알 수 없으며, 안전하다는 뜻이 아닙니다.",
)
DOUBTS = {  # with the day that each flag gives
    Doubt.UNPLACED: Text("Bloom of {day} reported at an unknown place", "{day} 위치 미상 적조 보고"),
    Doubt.UNREADABLE: Text("Unreadable record of {day}", "{day} 자료 판독 불가"),
    Doubt.CALLED_OFF: Text("No survey on {day}", "{day} 예찰 없음"),
    Doubt.STALE: Text("Bloom records end on {day}", "{day} 이후 적조 자료 없음"),
    Doubt.SILENCE: Text("No survey since the bloom of {day}", "{day} 적조 이후 예찰 없음"),
    Doubt.UNSAMPLED: Text("Some waters not sampled lately", "일부 해역 최근 채수 없음"),
    Doubt.UNCALIBRATED: Text("Research model, not calibrated", "보정되지 않은 연구용 모델"),
}
NO_RECORDS = Text("No usable bloom records", "쓸 수 있는 적조 자료 없음")
INPUTS = {
    Notice.MISSING_INPUT: (
        Text("Missing input", "입력 자료 누락"),
        Text("There is no recent {names}, so the forecast does without.", "최근 {names} 자료 없이 예보했습니다."),
    ),
    Notice.CARRIED_INPUT: (
        Text("Old input", "오래된 입력 자료"),
        Text("An earlier day's {names} stands in for days without any.", "{names} 값이 없는 날은 이전 값을 썼습니다."),
    ),
    Notice.UNUSUAL_INPUT: (
        Text("Unusual conditions", "이례적인 환경"),
        Text(
            "The {names} went far beyond what the model was trained on, so it is less reliable.",
            "{names} 값이 학습 범위를 크게 벗어나 예보의 신뢰도가 낮습니다.",
        ),
    ),
}


class Caution(NamedTuple):
    flag: Text  # a few words, for the SMS and for files
    text: Text
    grave: bool = True  # the forecast could miss a bloom because of it


def cautions(outlook: Outlook) -> list[Caution]:
    return [*_faults(outlook), *_doubts(outlook), *_notices(outlook), *_losses(outlook)]


def _faults(outlook: Outlook) -> Iterator[Caution]:
    """Domains without any forecast, unless a doubt about the whole coast already says why."""
    names: dict[Text, list[Text]] = {}
    for part in outlook.domains:
        if part.problem or (part.status == Status.UNKNOWN and part.flags[0].kind == Doubt.UNSAMPLED):
            reason = REASONS[part.problem.fault if part.problem else Doubt.UNSAMPLED]
            names.setdefault(reason, []).append(domain_name(outlook.params, part.domain))
    for reason, found in names.items():
        which = listed(found) if len(found) <= 3 else counted(len(found), "area", "개 해역")
        yield Caution(say("No forecast for {names}", "{names} 예보 불가", names=which), joined([reason, NOT_CLEAR]))


def _doubts(outlook: Outlook) -> Iterator[Caution]:
    for kind, wording in DOUBTS.items():
        if flags := [flag for flag in outlook.flags if flag.kind == kind]:
            day = max((flag.day for flag in flags if flag.day), default=None)
            when = f"{day:%Y-%m-%d}" if day and outlook.day - day > YEARLESS_DAYS * DAY else day
            words = NO_RECORDS if day is None and "{day}" in wording.en else say(wording.en, wording.ko, day=when)
            text = NOT_CLEAR if outlook.state == FAILED else WARNINGS_STAND
            yield Caution(words, text, grave=kind != Doubt.UNSAMPLED)


def _notices(outlook: Outlook) -> Iterator[Caution]:
    flags = {flag.kind: flag for flag in outlook.flags}
    if Notice.LATE in flags and not flags.keys() & {Doubt.STALE, Doubt.SILENCE} and outlook.state != FAILED:
        yield Caution(
            say("Reports up to {day}", "{day}까지의 속보 기준", day=flags[Notice.LATE].day),
            Text(
                "No later report can be used yet, so this looks further ahead than usual and is less sharp.",
                "이후 쓸 수 있는 속보가 없어 평소보다 먼 날을 내다본 예보이며 정확도가 낮습니다.",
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
    for kind, (words, text) in INPUTS.items():
        if names := [label(flag.input) for flag in outlook.flags if flag.kind == kind]:
            yield Caution(words, say(text.en, text.ko, names=listed(names, 4)), grave=kind == Notice.UNUSUAL_INPUT)
    used = {name for champion in outlook.champions for name in champion.model.about.uses}
    if old := {name: age for name, age in outlook.morning.run_ages.items() if name in used and age >= OLD_RUN_DAYS}:
        yield Caution(
            Text("Old model run", "오래된 수치 예보"),
            say(
                "The {names} comes from a run that is {days} days old.",
                "{names} 값은 {days}일 전 수치 예보에서 가져왔습니다.",
                names=listed(list(map(label, old)), 4),
                days=max(old.values()),
            ),
            grave=False,
        )
    if Notice.FROM_NAMES in flags:
        yield Caution(
            Text("Positions from place names", "지명으로 추정한 위치"),
            Text(
                "Some recent blooms are known only from the text of reports, which makes the forecast less skilful.",
                "최근 적조 일부는 속보의 지명으로만 위치를 추정했습니다. 이 경우 예보 정확도가 낮아집니다.",
            ),
            grave=False,
        )


def _losses(outlook: Outlook) -> Iterator[Caution]:
    morning = outlook.morning
    if morning.left_out:
        names = listed([Text(name, name) for name in morning.left_out])
        yield Caution(
            say("Left out: {names}", "제외된 자료: {names}", names=names),
            Text("It is missing or fails its checks. The forecast rests on the others.", "나머지 자료로 예보했습니다."),
            grave=False,
        )
    unused = [counted(len(morning.set_aside), "row", "개 행")] * bool(morning.set_aside)
    unused += [counted(len(morning.skipped), "file", "개 파일")] * bool(morning.skipped)
    if unused:
        yield Caution(
            say("Set aside: {what}", "{what} 제외", what=listed(unused)),
            Text("The notes in issue.json say which, and why.", "자세한 내용은 issue.json에 있습니다."),
            grave=False,
        )


def grounds_for_low(outlook: Outlook) -> Text | None:
    """Which feeds a "low" rests on, if any cell has one."""
    observations = outlook.morning.observations
    oldest = outlook.day - outlook.params.bulletin.max_report_age_days * DAY
    feeds = [feed for feed, last in observations.feeds_through.items() if last >= oldest]
    if not feeds or not (outlook.band == LOWEST).any():
        return None
    band = outlook.params.bulletin.bands[LOWEST]
    words = {"band": Text(band.name, band.korean or band.name), "feeds": listed([Text(feed, feed) for feed in feeds])}
    sentences = [say("“{band}” rests on these records: {feeds}.", "‘{band}’의 근거 자료: {feeds}.", **words)]
    if all(stretch.from_text for stretch in observations.covered if stretch.feed in feeds):
        english = "They are text bulletins, which can miss a report."
        sentences.append(Text(english, "문자 속보에는 누락이 있을 수 있습니다."))
    return joined(sentences)


def origins(outlook: Outlook) -> Iterator[Caution]:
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
