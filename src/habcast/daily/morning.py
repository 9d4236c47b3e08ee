"""What is known on an issue day."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.evidence.records import Finding, Placement, Records
from habcast.observations.checked import FUTURE
from habcast.observations.gather import JudgedStations, Losses, gather_readings, gather_records, judge_ahead
from habcast.observations.strays import describe
from habcast.observations.view import LONG_AGO, Observations
from habcast.seasons import DAY, days_from, today
from habcast.serving.inputs import HISTORY
from habcast.serving.station_features import INPUT_DAYS
from habcast.targets import LEADS
from habcast.workspace import Workspace

EARLIEST = pd.Timestamp("1900-01-01")
MAX_DAYS = 1000  # in one replay
LONGEST_SEASON = 366 * DAY  # an undated bloom casts doubt until its season ends; no other record lasts as long
MOST_ROWS = 10  # that the notes name


@dataclass(frozen=True)
class Morning:
    params: Params
    day: pd.Timestamp
    observations: Observations  # as of the day
    left_out: dict[str, str]  # why, for each file or source that could not be used
    skipped: list[str]  # files that are plainly no data
    set_aside: list[str]  # a sentence for each recent row
    run_ages: dict[str, int] = field(default_factory=dict)  # in days, of the inputs that come from forecasts
    unmatched: list[str] = field(default_factory=list)  # files that no source reads

    @property
    def notes(self) -> list[str]:
        """For whoever runs the forecast."""
        more = [f"{len(self.set_aside) - MOST_ROWS:,} more rows were set aside."] * (len(self.set_aside) > MOST_ROWS)
        return [
            *(f"Left out {name}: {why}" for name, why in self.left_out.items()),
            *(f"Skipped {name}, which is no data file." for name in self.skipped),
            *(f"Did not read {name}, which matches no source in params.yaml." for name in self.unmatched[:MOST_ROWS]),
            *(f"Set aside {row}" for row in self.set_aside[-MOST_ROWS:]),
            *more,
        ]


@dataclass(frozen=True)
class Mornings:
    """Consecutive issue days, and the data that was read once for all of them."""

    workspace: Workspace
    days: pd.DatetimeIndex
    observations: Observations
    losses: Losses
    judged: Mapping[str, JudgedStations]

    def __iter__(self) -> Iterator[Morning]:
        return map(self.on, self.days)

    def on(self, day: pd.Timestamp) -> Morning:
        workspace, observations, losses = self.workspace, self.observations, self.losses
        # No model looks further back than one of stations does, and nor does the bulletin's table of conditions.
        readings, missed = gather_readings(workspace, day - INPUT_DAYS * DAY, day, day + LEADS[-1] * DAY, self.judged)
        # A station stays listed, with its last result, however long ago that was.
        known = observations.as_of(day, since=LONG_AGO if workspace.params.labels.at_stations else day - HISTORY)
        if losses.unreadable:  # whatever they hold could be a bloom, anywhere and today
            lost = {"date": day, "placement": Placement.UNPLACED, "finding": Finding.UNREADABLE}
            files = Records.of(pd.DataFrame({"file": list(losses.unreadable), **lost}))
            known = replace(known, records=known.records + files)
        if len(undated := _perhaps_today(workspace.params, day, observations)):
            known = replace(known, records=known.records + undated)
        return Morning(
            workspace.params,
            day,
            replace(known, inputs=readings),
            losses.unreadable | missed.unreadable,
            losses.skipped + missed.skipped,
            _set_aside(day, observations, losses),
            readings.run_ages(day),
            losses.unmatched,
        )


def mornings(workspace: Workspace, first: date | None = None, last: date | None = None) -> Mornings:
    """Each day from `first`, by default today, to `last`."""
    params = workspace.params
    # Stations are listed however old their last result is, and simulated data has a today of its own.
    needs_all = params.labels.at_stations or (params.study.simulated and not first)
    observations, losses = gather_records(workspace, None if needs_all else _issue_day(params, first) - LONGEST_SEASON)
    start = _issue_day(params, first or (_simulated_today(params, observations) if params.study.simulated else None))
    days = days_from(start, _issue_day(params, last) if last else start)
    if not 1 <= len(days) <= MAX_DAYS:
        raise HabcastError(f"--through must be {start.date()} or one of the {MAX_DAYS - 1} days after it. See --date.")
    judged = judge_ahead(workspace, days[0] - INPUT_DAYS * DAY, days[-1] + LEADS[-1] * DAY) if len(days) > 1 else {}
    return Mornings(workspace, days, observations, losses, judged)


def _perhaps_today(params: Params, day: pd.Timestamp, observations: Observations) -> Records:
    """This season's possible blooms that lack a date, and that no later row of their file bounds."""
    records, calendar = observations.records, params.study.calendar
    undated = records[(records.finding == Finding.UNDATED) & (records.date < day.to_datetime64())]
    last = np.array([records.date[records.file == file].max() for file in undated.file], records.date.dtype)
    open_ended = undated[(undated.date == last) & (calendar.year_of(undated.date) == calendar.year_of([day])[0])]
    return open_ended.assign(date=np.full_like(open_ended.date, day.to_datetime64()))


def _set_aside(day: pd.Timestamp, observations: Observations, losses: Losses) -> list[str]:
    rows = []
    for strays in filter(len, losses.strays):
        current = strays.time.between(day - HISTORY, day) | (strays.problem == FUTURE)
        rows += [describe(stray) for _, stray in strays[current].drop_duplicates(["file", "row"]).iterrows()]
    later = observations.records.date > day.to_datetime64()
    dates = observations.records.date[later]
    # One later day alone looks like a mistyped date, unless it is a whole round of stations.
    if len(dates) and dates.min() == dates.max() and len(set(observations.records.station[later])) == 1:
        once = observations.records[later].to_frame().drop_duplicates(["file", "row"])
        listed = once[["file", "row", "date"]].itertuples(index=False)
        rows += [
            f"{file}, row {row}, {when.date()}: the record is dated after the issue day." for file, row, when in listed
        ]
    return rows


def _issue_day(params: Params, given: date | None) -> pd.Timestamp:
    now = today(params.study.timezone)
    day = pd.Timestamp(given).normalize() if given else now
    if not EARLIEST <= day <= now:
        raise HabcastError(
            f"{day.date()} is not between {EARLIEST.date()} and today, {now.date()} in "
            f"{params.study.timezone}. Give the day of issue; the forecast covers the {LEADS[-1]} days after it."
        )
    return day


def _simulated_today(params: Params, observations: Observations) -> pd.Timestamp | None:
    """The data's last day. If its week runs out of season, that season's busiest day whose week does not."""
    calendar, week, last = params.study.calendar, LEADS[-1] * DAY, observations.reported_through
    if last is None or calendar.in_season([last + week]).all():
        return last
    records = observations.as_of(last, since=calendar.season(calendar.year_of([last])[0]).first).records.to_frame()
    days = records.date[params.rules.is_bloom(records) & calendar.in_season(records.date + week)]
    return days.mode().max() if len(days) else last
