"""Turn ingested sources into checked daily values, and store them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import xarray as xr

from habcast.config.tables import StationsSource
from habcast.files import read_json, write_json
from habcast.quality.screening import Screened, screen
from habcast.sources import forms
from habcast.sources.feeds import Stretch
from habcast.workspace import Workspace


@dataclass
class DailyWriter:
    """Gathers sources into the folder that `open_daily` reads. Earlier sources win where fields overlap."""

    workspace: Workspace
    ingested: Path
    target: Path
    sightings: list[pd.DataFrame] = field(default_factory=list)
    stations: list[pd.DataFrame] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)

    def screen(self, name: str, since: pd.Timestamp = pd.Timestamp.min) -> tuple[pd.DataFrame, Screened]:
        """A source's raw readings, and what the suites make of them."""
        params = self.workspace.params
        kind = params.sources[name].kind
        if kind == "fields":
            from habcast.sources.fields import summarise_fields

            readings = summarise_fields(self.ingested / name)
        else:
            readings = pd.read_parquet(self.ingested / f"{name}.parquet")
        return readings, screen(name, kind, readings, self.workspace.expectations, params.grid.region, since)

    def add(self, readings: pd.DataFrame, screened: Screened, issued_by: pd.Timestamp | None = None) -> dict[str, int]:
        """Take a source's sound readings. Returns what else was left out, by reason."""
        name, params = screened.source, self.workspace.params
        source = params.sources[name]
        if source.kind == "fields":
            from habcast.sources.fields import daily_fields

            set_aside = set(readings.reading[screened.strays.index])
            folder, zone = self.target / "fields" / name, params.study.timezone
            daily_fields(self.ingested / name, folder, timezone=zone, set_aside=set_aside, issued_by=issued_by)
            self.fields.append(name)
            return {}
        sound = readings[readings.index.isin(screened.batch.index) & ~readings.index.isin(screened.strays.index)]
        if isinstance(source, StationsSource):
            days, left_out = station_days(sound, source.min_quarters)
            self.stations.append(days.assign(station=name + "/" + days.station))
            return left_out
        self.sightings.append(sound)
        return {}

    def finish(self, covered: Sequence[Stretch]) -> None:
        params, sightings = self.workspace.params, _joined(self.sightings, forms.SIGHTINGS, ["date"])
        if params.labels.kind == "sampled":  # zeros are recorded, so only a sound sample shows that the feed is alive
            days = sightings.date[params.grid.region.locate(sightings.lat, sightings.lon)[2]]
            covered = [Stretch(days.min(), days.max(), inferred=False)] if len(days) else []
        self.target.mkdir(parents=True, exist_ok=True)
        sightings.to_parquet(self.target / "sightings.parquet")
        order = ["date", "station", "variable"]
        _joined(self.stations, forms.STATION_DAYS, order).to_parquet(self.target / "stations.parquet")
        write_json(self.target / "daily.json", {"fields": self.fields, "covered": covered})


def open_daily(target: Path) -> forms.Daily:
    notes = read_json(target / "daily.json")
    fields: list[xr.Dataset] = []
    for name in notes["fields"]:
        from habcast.sources.fields import open_daily_fields

        fields += open_daily_fields(target / "fields" / name)
    covered = [Stretch(pd.Timestamp(first), pd.Timestamp(last), kind) for first, last, kind in notes["covered"]]
    sightings, stations = (pd.read_parquet(target / f"{name}.parquet") for name in ("sightings", "stations"))
    return forms.Daily(sightings, stations, fields, covered)


def station_days(readings: pd.DataFrame, min_quarters: int) -> tuple[pd.DataFrame, dict[str, int]]:
    """Daily means, and what was left out. Of repeated readings the last counts, so a later file corrects an earlier.

    Each six-hour quarter of a day weighs the same however densely it was sampled.
    """
    unique = readings.drop_duplicates(["station", "variable", "time"], keep="last")
    unique = unique.assign(date=unique.time.dt.normalize(), quarter=unique.time.dt.hour // 6)
    day = ["date", "station", "variable"]
    how = {"value": "mean", "lat": "last", "lon": "last", "whole_day": "max"}
    quarters = unique.groupby([*day, "quarter"], observed=True).agg(how).assign(quarters=1)
    days = quarters.groupby(day, observed=True).agg({**how, "quarters": "sum"}).reset_index()
    enough = days.whole_day | (days.quarters >= min_quarters)
    left_out = {"repeated readings": len(readings) - len(unique), "partial days": int((~enough).sum())}
    return days.loc[enough, list(forms.STATION_DAYS)].astype(forms.STATION_DAYS), left_out


def _joined(parts: Sequence[pd.DataFrame], form: dict[str, str], order: list[str]) -> pd.DataFrame:
    table = pd.concat([forms.empty(form), *parts])[list(form)].astype(form)
    return table.sort_values(order, kind="stable", ignore_index=True)
