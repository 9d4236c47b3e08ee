"""Which days to fetch."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from habcast.config.study import Study
from habcast.errors import HabcastError
from habcast.targets import LEADS

DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
DAYS_BEFORE_SEASON = 10
DAYS_BEFORE_ISSUE = 13  # a forecast reads 14 days of forcing
LEAD_DAYS = LEADS[-1]
FIRST_YEAR = 1980


@dataclass(frozen=True)
class Period:
    days: list[date]  # local, ascending, none in the future
    zone: ZoneInfo
    now: datetime
    issue: date | None = None

    def midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    @property
    def as_of(self) -> datetime:
        """Nothing published after this is asked for."""
        return min(self.now, self.midnight(self.issue + DAY)) if self.issue else self.now

    @property
    def horizon(self) -> datetime:
        """The end of the last day forecast."""
        return self.midnight(self.days[-1] + (LEAD_DAYS + 1) * DAY)

    def windows(self, length: timedelta, offset: timedelta = timedelta()) -> list[datetime]:
        """The starts of the UTC windows that touch any of the days."""
        spans = ((self.midnight(day), self.midnight(day + DAY)) for day in self.days)
        return sorted({start for span in spans for start in windows(*span, length, offset)})


@dataclass(frozen=True)
class Needs:
    """The inputs to fetch, and those among them that are also wanted for the days after an issue day."""

    inputs: Collection[str]
    ahead: Collection[str] = ()

    def at(self, time: datetime, period: Period) -> Collection[str]:
        return self.ahead if period.issue and time >= period.midnight(period.issue + DAY) else self.inputs


def windows(start: datetime, end: datetime, length: timedelta, offset: timedelta = timedelta()) -> list[datetime]:
    """The starts of the windows that overlap start..end, where one window starts `offset` after 00 UTC."""
    first = start - (start - datetime(2000, 1, 1, tzinfo=UTC) - offset) % length
    return [first + step * length for step in range(-((first - end) // length))]


def days_between(first: date, last: date) -> list[date]:
    return [first + step * DAY for step in range((last - first).days + 1)]


def seasons(study: Study, first: date | None, last: date | None, now: datetime | None = None) -> Period:
    """The study's seasons, with the days that features look back to and leads reach."""
    zone, now = ZoneInfo(study.timezone), now or datetime.now(UTC)
    today = now.astimezone(zone).date()
    if not study.years and not first:
        raise HabcastError(
            "study.years is empty, so the seasons to fetch are unknown. List them in params.yaml, "
            "or give --from YYYY-MM-DD, or --date for an issue day."
        )
    span = days_between(date(FIRST_YEAR, 1, 1), today + DAYS_BEFORE_SEASON * DAY)
    years = study.years or range(FIRST_YEAR, today.year + 2)
    season = set(study.calendar.days(years).date).intersection(span)
    padded = {day + step * DAY for day in season for step in range(-DAYS_BEFORE_SEASON, LEAD_DAYS + 1)}
    days = sorted(day for day in padded if (first or day) <= day <= min(last or today, today))
    if not days:
        raise HabcastError(
            f"No past day from {first or 'the start'} to {last or today} is in or near a season "
            f"(study.years {study.years}, study.months {study.months}). Change those, or --from and --to."
        )
    return Period(days, zone, now)


def issue_day(study: Study, text: str, now: datetime | None = None) -> Period:
    zone, now = ZoneInfo(study.timezone), now or datetime.now(UTC)
    today = now.astimezone(zone).date()
    try:
        day = today if text == "today" else date.fromisoformat(text)
    except ValueError:
        raise HabcastError(f"--date {text!r} is not a day. Write YYYY-MM-DD or today.") from None
    if day > today or day.year < FIRST_YEAR:
        raise HabcastError(f"--date {day} is not between {FIRST_YEAR} and today, {today} in {study.timezone}.")
    return Period(days_between(day - DAYS_BEFORE_ISSUE * DAY, day), zone, now, day)
