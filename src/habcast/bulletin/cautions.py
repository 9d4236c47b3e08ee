"""What a reader must beware of: the models' flags and the morning's losses, in words."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from habcast.bulletin.reasons import REASONS
from habcast.bulletin.waters import domain_name
from habcast.bulletin.words import Text, counted, joined, listed, named, say, span, verbatim
from habcast.daily.bands import LOWEST
from habcast.daily.day import FAILED, DayOutlook
from habcast.daily.outlook import Outlook
from habcast.evidence.doubt import Doubt
from habcast.seasons import DAY
from habcast.serving.forecast import STANDING, Notice, Status

OLD_RUN_DAYS = 3  # an ocean run is up to two days old when all is well
YEARLESS_DAYS = 60  # an older day is given with its year
NOT_CLEAR = say("This does not mean that the water is clear.")
WARNINGS_STAND = say("Higher chances still show. Hatched water is unknown, which does not mean clear.")
NO_RECORDS = say("No usable bloom records")
MOST_INPUTS = 4  # that a caution names


class Caution(NamedTuple):
    flag: Text  # a few words, for the SMS and for files
    text: Text
    grave: bool = True  # the forecast could miss a bloom because of it


def cautions(outlook: Outlook) -> list[Caution]:
    return [*_faults(outlook), *_doubts(outlook), *_notices(outlook), *losses(outlook)]


def _faults(outlook: Outlook) -> Iterator[Caution]:
    """Domains without any forecast, unless a doubt about the whole coast already says why."""
    if outlook.whole and outlook.whole.status != Status.UNKNOWN:  # it answers for their water
        return
    names: dict[Text, list[Text]] = {}
    for part in outlook.domains:
        if part.problem or (part.status == Status.UNKNOWN and part.flags[0].kind == Doubt.UNSAMPLED):
            reason = REASONS[part.problem.fault if part.problem else Doubt.UNSAMPLED]
            names.setdefault(reason, []).append(domain_name(outlook.params, part.domain))
    for reason, found in names.items():
        which = listed(found) if len(found) <= 3 else counted("{number} area", "{number} areas", len(found))
        yield Caution(say("No forecast for {names}", names=which), joined([reason, NOT_CLEAR]))


def _doubts(outlook: Outlook) -> Iterator[Caution]:
    for kind in Doubt:
        if flags := [flag for flag in outlook.flags if flag.kind == kind]:
            day = max((flag.day for flag in flags if flag.day), default=None)
            text = NOT_CLEAR if outlook.state == FAILED else WARNINGS_STAND
            yield Caution(doubt_flag(outlook, kind, day), text, grave=kind != Doubt.UNSAMPLED)


def doubt_flag(outlook: DayOutlook, kind: Doubt, since: pd.Timestamp | None) -> Text:
    if not since and kind not in STANDING:
        return NO_RECORDS
    day = f"{since:%Y-%m-%d}" if since and outlook.day - since > YEARLESS_DAYS * DAY else since
    return {
        Doubt.UNPLACED: say("Bloom of {day} reported at an unknown place", day=day),
        Doubt.UNREADABLE: say("Unreadable record of {day}", day=day),
        Doubt.CALLED_OFF: say("No survey on {day}", day=day),
        Doubt.STALE: say("Bloom records end on {day}", day=day),
        Doubt.SILENCE: say("No survey since the bloom of {day}", day=day),
        Doubt.UNSAMPLED: say("Some waters not sampled lately"),
        Doubt.UNCALIBRATED: say("Research model, not calibrated"),
    }[kind]


def inputs(outlook: DayOutlook) -> Iterator[Caution]:
    def flagged(kind: Notice) -> Text | None:
        names = [named(flag.label) for flag in outlook.flags if flag.kind == kind]
        return listed(names, MOST_INPUTS) if names else None

    if names := flagged(Notice.MISSING_INPUT):
        text = say("There is no recent {names}, so the forecast does without.", names=names)
        yield Caution(say("Missing input"), text, grave=False)
    if names := flagged(Notice.CARRIED_INPUT):
        text = say("An earlier day's {names} stands in for days without any.", names=names)
        yield Caution(say("Old input"), text, grave=False)
    if names := flagged(Notice.UNUSUAL_INPUT):
        text = say("The {names} went far beyond what the model was trained on, so it is less reliable.", names=names)
        yield Caution(say("Unusual conditions"), text)


def _notices(outlook: Outlook) -> Iterator[Caution]:
    flags = {flag.kind: flag for flag in outlook.flags}
    if Notice.LATE in flags and not flags.keys() & {Doubt.STALE, Doubt.SILENCE} and outlook.state != FAILED:
        yield Caution(
            say("Reports up to {day}", day=flags[Notice.LATE].day),
            say("No later report can be used yet, so this looks further ahead than usual and is less sharp."),
        )
    yield from off_season(outlook)
    yield from inputs(outlook)
    used = {name for champion in outlook.champions for name in champion.model.about.uses}
    if old := {name: age for name, age in outlook.morning.run_ages.items() if name in used and age >= OLD_RUN_DAYS}:
        yield Caution(
            say("Old model run"),
            say(
                "The {names} comes from a run that is {days} days old.",
                names=listed([named(outlook.params.variable(name).label) for name in old], MOST_INPUTS),
                days=max(old.values()),
            ),
            grave=False,
        )
    if Notice.FROM_NAMES in flags:
        yield Caution(
            say("Positions from place names"),
            say("Some recent blooms are known only from the text of reports, which makes the forecast less skilful."),
            grave=False,
        )


def off_season(outlook: DayOutlook) -> Iterator[Caution]:
    if len(off := outlook.valid[~outlook.in_season]):
        yield Caution(
            say("Out of season {days}", days=span(off[0], off[-1])),
            say("The model does not cover that time of year, and cannot rule out a bloom."),
        )


def losses(outlook: DayOutlook) -> Iterator[Caution]:
    morning = outlook.morning
    if morning.left_out:
        names = listed([verbatim(name) for name in morning.left_out])
        yield Caution(
            say("Left out: {names}", names=names),
            say("It is missing or fails its checks. The forecast rests on the others."),
            grave=False,
        )
    unused = [counted("{number} row", "{number} rows", len(morning.set_aside))] * bool(morning.set_aside)
    unused += [counted("{number} file", "{number} files", len(morning.skipped))] * bool(morning.skipped)
    if unused:
        yield Caution(
            say("Set aside: {what}", what=listed(unused)),
            say("The notes in issue.json say which, and why."),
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
    words = {"band": named(band.name), "feeds": listed([verbatim(feed) for feed in feeds])}
    sentences = [say("“{band}” rests on these records: {feeds}.", **words)]
    if all(stretch.from_text for stretch in observations.covered if stretch.feed in feeds):
        sentences.append(say("They are text bulletins, which can miss a report."))
    return joined(sentences)


def origins(outlook: DayOutlook) -> Iterator[Caution]:
    """Why this is not a real forecast, if it is not."""
    if outlook.params.study.simulated:
        text = say("Not a record or forecast of any real bloom.")
        yield Caution(say("SIMULATED DATA"), text)
    if outlook.replay:
        texts = [say("Made afterwards, from data dated up to that day.")]
        flag = say("Replay")
        if outlook.trained_on:
            flag = say("Replay of a training day")
            texts.append(say("The model was trained on these days, so it looks better than it would have been."))
        yield Caution(flag, joined(texts))
