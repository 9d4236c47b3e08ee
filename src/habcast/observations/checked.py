"""Turn ingested sources into checked observations, and store them. Validation and the morning run both do it here."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import xarray as xr

from habcast.config.params import Params
from habcast.config.tables import StationsSource
from habcast.evidence.coverage import Stretch, exactly, running, signs_of_life
from habcast.evidence.merging import mark_superseded
from habcast.evidence.placement import place
from habcast.evidence.records import Finding, Records, as_records
from habcast.files import read_json, write_json
from habcast.observations.readings import STATION_DAYS, Readings, station_days
from habcast.observations.screening import Checks, Screened, screen
from habcast.observations.view import Observations
from habcast.seasons import DAY, today
from habcast.sources.ingest import Period, Receipt, read_source
from habcast.sources.listing import Listing
from habcast.sources.places.nifs import days_asked
from habcast.workspace import Workspace

FUTURE = "is dated after today"
DAYS_AHEAD = 2 * DAY  # a station may stamp today's last reading with the midnight that ends it


@dataclass
class Checker:
    """Gathers sources into the folder that `open_checked` reads. Earlier sources win where fields overlap."""

    workspace: Workspace
    ingested: Path
    target: Path
    afresh: bool = False  # as in `Checks`
    records: list[pd.DataFrame] = field(default_factory=list)
    covered: list[Stretch] = field(default_factory=list)
    stations: list[pd.DataFrame] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # read, and not yet screened

    @property
    def checks(self) -> Checks:
        return Checks.of(self.workspace, afresh=self.afresh)

    def read(self, name: str, listing: Listing, period: Period | None = None) -> Receipt:
        """Take a source straight from data/, where no stage has ingested it."""
        receipt, table = read_source(self.workspace, name, listing, self.ingested, period=period)
        if table is not None:
            self.tables[name] = table
        return receipt

    def screen(self, name: str, since: pd.Timestamp = pd.Timestamp.min) -> Screened:
        """A source's raw readings, and what the suites make of them."""
        params = self.workspace.params
        kind = params.sources[name].kind
        if kind == "fields":
            from habcast.sources.fields import summarise_fields

            readings = summarise_fields(self.ingested / name)
        else:
            readings = (
                self.tables.pop(name) if name in self.tables else pd.read_parquet(self.ingested / f"{name}.parquet")
            )
        if name in params.feeds:
            readings = as_records(place(readings, params.rules, self.workspace.shore))
            readings.loc[readings.date > today(params.study.timezone), "problem"] = FUTURE
        elif kind == "stations":
            later = readings.time >= today(params.study.timezone) + DAYS_AHEAD
            readings["problem"] = pd.Series("", readings.index).mask(later, FUTURE)
        return screen(name, kind, readings, self.checks, since)

    def add(self, screened: Screened, receipt: Receipt, issued_by: pd.Timestamp | None = None) -> dict[str, int]:
        """Take a source's sound readings. Returns what else was left out, by reason."""
        name, params, readings = screened.source, self.workspace.params, screened.readings
        source = params.sources[name]
        if name in params.feeds:
            self._add_records(screened, receipt, from_text=source.kind == "places")
        elif isinstance(source, StationsSource):
            days, left_out = station_days(readings.drop(screened.strays.index), source.min_quarters)
            self.stations.append(days.assign(station=name + "/" + days.station))
            return left_out
        elif len(readings):
            from habcast.sources.fields import daily_fields

            set_aside = set(readings.reading[screened.strays.index])
            folder, zone = self.target / "fields" / name, params.study.timezone
            daily_fields(
                self.ingested / name,
                folder,
                timezone=zone,
                set_aside=set_aside,
                issued_by=issued_by,
                variables=params.known_variables,
            )
            self.fields.append(name)
        return {}

    def _add_records(self, screened: Screened, receipt: Receipt, *, from_text: bool) -> None:
        """A record that a suite refuses says nothing any more, unless it may have been a bloom: then it casts doubt."""
        rules, records = self.workspace.params.rules, screened.readings.drop(columns=["variable", "time"])
        refused = screened.strays.problem[records.problem[screened.strays.index] == ""]
        possible = rules.may_be_bloom(records.loc[refused.index])
        records.loc[refused.index, "finding"] = possible.map({True: Finding.UNREADABLE, False: Finding.UNCOUNTED})
        records.loc[refused.index, "problem"] = refused
        # A possible bloom with a date to come was seen on some day that is past, perhaps today.
        now, future = today(rules.timezone), records.problem == FUTURE
        records.loc[future & rules.may_be_bloom(records), ["date", "finding"]] = now, Finding.UNDATED
        records = records[records.date <= now]
        self.records.append(records)

        # A reply of an API covers the days that were asked for, reports or not. Today's may be yet to come.
        settled = now if (records.date == now).any() else now - DAY
        asked = [Stretch(pd.Timestamp(a), min(pd.Timestamp(b), settled)) for a, b in receipt["asked"]]
        replies = [file for file in records.file.unique() if days_asked(Path(file).name)]
        alive = signs_of_life(records[~records.file.isin(replies)] if replies else records, rules)
        calendar = self.workspace.params.study.calendar
        stretches = [*(exactly(alive) if rules.sampled else running(alive, calendar)), *asked]
        self.covered += [Stretch(a, b, screened.source, from_text) for a, b, *_ in stretches if a <= b]

    def observations(self, since: pd.Timestamp | None = None) -> Observations:
        """The bloom records that were added, without any older than `since`."""
        parts = [part[part.date >= since] for part in self.records] if since else self.records
        records = as_records(pd.concat([as_records(), *parts]).sort_values("date", kind="stable"))
        return Observations(Records.of(mark_superseded(records, self.workspace.params.rules)), self.covered)

    def readings(self) -> Readings:
        """The weather and ocean data that were added."""
        stations = (
            pd.concat(self.stations) if self.stations else pd.DataFrame(columns=list(STATION_DAYS)).astype(STATION_DAYS)
        )
        stations = stations.sort_values(["date", "station", "variable"], kind="stable", ignore_index=True)
        return Readings(self.workspace.params.grid, stations, _open_fields(self.target, self.fields))

    def store(self, observations: Observations, readings: Readings) -> None:
        self.target.mkdir(parents=True, exist_ok=True)
        observations.records.to_frame().to_parquet(self.target / "records.parquet")
        readings.stations.to_parquet(self.target / "stations.parquet")
        write_json(self.target / "daily.json", {"fields": self.fields, "covered": observations.covered})


def open_records(folder: Path) -> Observations:
    """The stored observations, without their inputs."""
    stretches = read_json(folder / "daily.json")["covered"]
    covered = [Stretch(pd.Timestamp(first), pd.Timestamp(last), *feed) for first, last, *feed in stretches]
    return Observations(Records.of(pd.read_parquet(folder / "records.parquet")), covered)


def open_readings(folder: Path, params: Params) -> Readings:
    fields = _open_fields(folder, read_json(folder / "daily.json")["fields"])
    return Readings(params.grid, pd.read_parquet(folder / "stations.parquet"), fields)


def _open_fields(folder: Path, sources: list[str]) -> list[xr.Dataset]:
    if not sources:
        return []
    from habcast.sources.fields import open_daily_fields

    return [dataset for name in sources for dataset in open_daily_fields(folder / "fields" / name)]
