"""What is known on an issue day."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.forecast.words import Text, say
from habcast.grid.lattice import Box
from habcast.model.features import LEADS
from habcast.model.history import WINDOW
from habcast.quality.recent import latest_day, recent_daily
from habcast.registry.bundle import Bundle
from habcast.registry.request import request_inputs
from habcast.sources.feeds import DAY, today
from habcast.sources.forms import Daily
from habcast.workspace import Workspace

REPORTS = ("sightings", "places")  # the kinds of source that hold bloom records
SAMPLED_CELLS, SAMPLED_DAYS = 8, 30  # a domain with no sample this near and this recent is unknown
EARLIEST = pd.Timestamp("1900-01-01")


class Unusable(HabcastError):
    """Why a domain has no forecast: `reason` is for the bulletin's readers, and `remedy` for whoever runs it."""

    def __init__(self, reason: Text, remedy: str) -> None:
        super().__init__(f"{reason.en} {remedy}")
        self.reason, self.remedy = reason, remedy


def issue_day(workspace: Workspace, date: datetime | None) -> pd.Timestamp:
    """Without a date it is today."""
    params, now = workspace.params, today(workspace.params.study.timezone)
    day = pd.Timestamp(date or (_simulated_today(workspace) if params.study.simulated else None) or now)
    if not EARLIEST <= day <= now:
        raise HabcastError(
            f"{day.date()} is not between {EARLIEST.date()} and today, {now.date()} in "
            f"{params.study.timezone}. Give the day of issue; the forecast covers the {LEADS[-1]} days after it."
        )
    return day


def _simulated_today(workspace: Workspace) -> pd.Timestamp | None:
    """The data's last day. If its week runs out of season, that season's busiest day whose week does not."""
    months, week = workspace.params.study.months, pd.Timedelta(days=LEADS[-1])
    if (last := latest_day(workspace)) is None or (last + week).month in months:
        return last
    records = bloom_records(workspace, last.replace(month=1, day=1), last)[0].sightings
    days = records.date[records.bloom & (records.date + week).dt.month.isin(months)]
    return days.mode().max() if len(days) else last


def bloom_records(workspace: Workspace, first: pd.Timestamp, last: pd.Timestamp) -> tuple[Daily, dict[str, str]]:
    """`recent_daily` without the time that weather and ocean data take."""
    sources = {name: source for name, source in workspace.params.sources.items() if source.kind in REPORTS}
    params = workspace.params.model_copy(update={"sources": sources})
    return recent_daily(replace(workspace, params=params), first, last, last)


@dataclass(frozen=True)
class Morning:
    params: Params
    day: pd.Timestamp
    daily: Daily
    left_out: dict[str, str]  # why, for each source that could not be used

    @classmethod
    def gather(cls, workspace: Workspace, date: datetime | None) -> "Morning":
        day = issue_day(workspace, date)
        first = day - (WINDOW - 1 + workspace.params.bulletin.max_report_age_days) * DAY
        return cls(workspace.params, day, *recent_daily(workspace, first, day, day + LEADS[-1] * DAY))

    @property
    def known_through(self) -> pd.Timestamp:
        """The day that the models forecast from. Where silence means no bloom, late reports must not look like it."""
        through = self.daily.reported_through
        return through if through and self.params.labels.kind == "presence-only" else self.day

    def inputs(self, bundle: Bundle) -> dict[str, Any]:
        """The model's request. A feed that is down must not pass for a coast without blooms."""
        if bundle.about.recipe == "paper":
            return request_inputs(self.params, self.daily, bundle, self.day)
        self._check_reports()
        if self.params.labels.kind == "sampled":
            self._check_samples(bundle.about.box)
        return request_inputs(self.params, self.daily, bundle, self.known_through)

    def _check_samples(self, box: Box) -> None:
        recent = self.daily.sightings[self.daily.sightings.date > self.day - SAMPLED_DAYS * DAY]
        if not box.grown(SAMPLED_CELLS).locate(recent.lat, recent.lon)[2].any():
            english, korean = "No sample was taken nearby in {days} days.", "최근 {days}일간 인근 채수 자료가 없습니다."
            raise Unusable(say(english, korean, days=SAMPLED_DAYS), "Add newer samples to data/, or remove the domain.")

    def _check_reports(self) -> None:
        for name, problem in self.left_out.items():
            if self.params.sources[name].kind in REPORTS:
                english, korean = "The bloom records of {name} cannot be used.", "적조 자료({name})를 쓸 수 없습니다."
                raise Unusable(say(english, korean, name=name), problem)
        remedy = "Add newer files to data/, or run `habcast fetch --date today`."
        if (through := self.daily.reported_through) is None:
            raise Unusable(Text("No bloom records reach this day.", "이 날짜의 적조 자료가 없습니다."), remedy)
        if (self.day - through).days > self.params.bulletin.max_report_age_days:
            english, korean = "The bloom records end on {day}.", "적조 자료가 {day} 이후 들어오지 않았습니다."
            raise Unusable(say(english, korean, day=through.date()), remedy)
