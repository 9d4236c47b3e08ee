"""What a day's bulletin for stations says. The page, the SMS, the files and the Python interface take it from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from habcast.bulletin import cautions
from habcast.bulletin.cautions import NOT_CLEAR, Caution
from habcast.bulletin.content import DayContent
from habcast.bulletin.reasons import REASONS
from habcast.bulletin.summary import ADVICE, Headline
from habcast.bulletin.words import (
    Text,
    density,
    figure,
    joined,
    listed,
    named,
    percent,
    say,
    site_count,
    span,
    verbatim,
)
from habcast.daily.bands import LOWEST, OUT_OF_SEASON, UNKNOWN
from habcast.daily.stations import Result, Station, StationOutlook
from habcast.evidence.doubt import Doubt
from habcast.evidence.records import Bound
from habcast.serving.forecast import STANDING
from habcast.targets import NO_FORECAST, OK

DIGITS = 3  # significant ones, of a result


@dataclass(frozen=True)
class StationContent(DayContent):
    outlook: StationOutlook

    @cached_property
    def active(self) -> list[Station]:
        return [station for station in self.outlook.ranked if not station.dormant]

    @cached_property
    def cautions(self) -> list[Caution]:
        outlook = self.outlook
        return [*self._doubts(), *cautions.off_season(outlook), *cautions.inputs(outlook), *cautions.losses(outlook)]

    @cached_property
    def headline(self) -> Headline:
        labels, rated = self.outlook.params.labels, [station for station in self.active if station.status == OK]
        event = say("{target} at {level} or more", target=named(labels.target), level=self.amount(labels.level))
        detail = joined(list(self._details(rated)))
        if not rated:
            off = bool(self.active) and all(station.peak_band == OUT_OF_SEASON for station in self.active)
            title = say("No forecast: the chance of {event} is unknown", event=event)
            return Headline(OUT_OF_SEASON if off else UNKNOWN, title, joined([detail, ADVICE]))
        top = rated[0].peak_band
        names = [verbatim(station.long_name or station.name) for station in rated if station.peak_band == top]
        where = listed(names, 2) if top > LOWEST else say("{count} with a recent result", count=site_count(len(rated)))
        return Headline(
            top, say("{Band} chance of {event}: {where}", band=self.bands[top].name, event=event, where=where), detail
        )

    def days(self, window: tuple[int, int]) -> Text:
        return span(*(self.outlook.valid[lead - 1] for lead in window))

    def amount(self, value: float) -> Text:
        params = self.outlook.params
        if params.labels.species:
            return density(params.bulletin, value)
        return joined([figure(value), named(params.labels.unit)]) if params.labels.unit else figure(value)

    def result(self, result: Result) -> Text:
        if result.bound == Bound.NON_DETECT:
            return say("not detected")
        if result.bound != Bound.EXACT:
            sign, limit = ("<", 2 * result.value) if result.bound == Bound.UNDER else (">", result.value)
            return joined([verbatim(sign), self.amount(limit)], "")
        shown = round(result.value) if result.value >= 10**DIGITS else float(f"{result.value:.{DIGITS}g}")
        # Rounding must not carry a result across a level.
        crossed = any((shown >= level) != (result.value >= level) for level in self.outlook.levels)
        return self.amount(result.value if crossed else shown)

    def note(self, station: Station) -> Text:
        if station.reason in (Doubt.UNSAMPLED, Doubt.STALE) or (station.doubted and station.dormant):
            return say("It has no recent result.")
        if (
            self.outlook.forecast
            and station.number >= 0
            and self.outlook.forecast.reasons[station.number] == Doubt.SAME_SPOT
        ):
            return REASONS[Doubt.SAME_SPOT]
        if station.status == OK and station.doubted:
            return say("Its records are old or in doubt, so this is less sure.")
        return REASONS[station.reason] if station.reason else verbatim("")

    def _details(self, rated: list[Station]) -> Iterator[Text]:
        outlook = self.outlook
        if raised := sum(station.peak_band > LOWEST for station in rated):
            yield say("Up to {chance} on {days}.", chance=percent(rated[0].peak), days=self.days(outlook.windows[0]))
            yield say("{count} at {band} or above.", count=site_count(raised), band=self.bands[LOWEST + 1].name)
        top = max((station.peak_band for station in rated), default=LOWEST)
        for window in outlook.windows[1:]:
            chances = [outlook.chance(station, outlook.params.labels.level, window) for station in self.active]
            if (later := max(map(outlook.band, chances), default=UNKNOWN)) > top:
                top = later
                yield say("Rising to {band} on {day}.", band=self.bands[top].name, day=self.days(window))
        if idle := [station.peak for station in outlook.ranked if station.dormant and station.peak_band > LOWEST]:
            yield say(
                "Up to {chance} at {count} not sampled for over a year.",
                chance=percent(max(idle)),
                count=site_count(len(idle)),
            )
        if over := sum(map(outlook.is_over, self.active)):
            yield say("{count} at or over the level when last sampled.", count=site_count(over))
        if unknown := sum(station.status == NO_FORECAST for station in self.active):
            yield say("{count} unknown.", count=site_count(unknown))

    def _doubts(self) -> Iterator[Caution]:
        """A doubt that is no fault of the records stands beside its station."""
        if problem := self.outlook.problem:
            yield Caution(say("No forecast"), joined([REASONS[problem.fault], NOT_CLEAR]))
        stand = say("Higher chances still show. Unknown does not mean safe.")
        for flag in self.outlook.flags:
            if isinstance(flag.kind, Doubt) and flag.kind not in STANDING:
                yield Caution(cautions.doubt_flag(self.outlook, flag.kind, flag.day), stand)
