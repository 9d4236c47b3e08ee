"""A programme's records and inputs as the JSON of a request, and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Required, TypedDict

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, TypeAdapter, with_config

from habcast.config.base import Latitude, Longitude
from habcast.errors import HabcastError
from habcast.evidence.placement import place
from habcast.evidence.records import CONCLUSIVE, DOUBTFUL, Finding, Placement, Records, among
from habcast.evidence.rules import Rules
from habcast.evidence.stations import NO_STATION, Results, Stations
from habcast.observations.view import POINTS, NoInputs
from habcast.seasons import day_numbers, today
from habcast.serving.request import parse
from habcast.serving.sightings import MAX_SIGHTINGS, local_days

MAX_INPUT_PLACES = 10_000


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
class Sample(TypedDict, total=False):
    station: Annotated[str, Field(max_length=500)] | None
    date: Required[Any]
    value: Required[Annotated[float, Field(ge=0, le=1e12)] | None]  # null for a result that was lost
    lat: Latitude | None  # needed for a station that the model does not know
    lon: Longitude | None
    host: Annotated[str, Field(max_length=200)] | None  # the shellfish
    undated: bool | None  # its date is a guess


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
class Point(TypedDict):
    date: Any
    lat: Latitude
    lon: Longitude
    value: float


SAMPLES = TypeAdapter(Annotated[list[Sample], Field(max_length=MAX_SIGHTINGS, fail_fast=True)])
POINT_LIST = TypeAdapter(Annotated[list[Point], Field(max_length=MAX_SIGHTINGS, fail_fast=True)])


@dataclass(frozen=True)
class GivenPoints(NoInputs):
    """Inputs that are already tables of POINTS."""

    tables: Mapping[str, pd.DataFrame]

    def points(self, name: str, lat: np.ndarray, lon: np.ndarray, days: pd.DatetimeIndex) -> pd.DataFrame:
        if name not in self.tables:
            return super().points(name, lat, lon, days)
        return self.tables[name][self.tables[name].date.between(days[0], days[-1])]


def read_samples(given: Any, known: Stations, rules: Rules) -> Records:
    sent = parse("samples", SAMPLES, _listed(given))
    name = np.array([sample.get("station") or "" for sample in sent], object)
    lat, lon, value = (np.array([sample.get(key) for sample in sent], float) for key in ("lat", "lon", "value"))
    unplaced, number = np.isnan(lat + lon), known.numbers(name)
    lat, lon = (
        np.where(unplaced, np.append(own, np.nan)[number], sent) for own, sent in ((known.lat, lat), (known.lon, lon))
    )
    days, now = local_days("samples", [sample["date"] for sample in sent], rules.timezone), today(rules.timezone)
    misdated = (days > now.to_datetime64()) & ~(value < rules.level)
    undated = misdated | np.array([bool(sample.get("undated")) for sample in sent], bool)
    columns = {
        "date": np.where(misdated, now.to_datetime64().astype(days.dtype), days),
        "lat": lat,
        "lon": lon,
        "placement": np.where(np.isnan(lat), Placement.UNPLACED, Placement.GIVEN),
        "finding": np.select([undated, np.isnan(value)], [Finding.UNDATED, Finding.UNREADABLE], Finding.VALUE),
        "value": value,
        "station": name,
        "host": [sample.get("host") or "" for sample in sent],
    }
    return place(Records.of(columns), rules, None)


def write_samples(records: Records, stations: Stations, since: pd.Timestamp) -> list[dict[str, Any]]:
    """The records from a day on, and each station's last result however old it is."""
    number, day = stations.numbers(records.station), day_numbers(records.date)
    last_day, _ = Results.of(records, stations).latest(number, np.full(len(day), day.max(initial=0)))
    keep = among(records.finding, (*CONCLUSIVE, *DOUBTFUL)) & (
        (records.date >= since.to_datetime64()) | (day == last_day)
    )
    keep &= records.placement != Placement.ELSEWHERE
    samples = []
    for row in np.flatnonzero(keep):
        sound, own = records.finding[row] in CONCLUSIVE, number[row]
        sample: dict[str, Any] = {"station": records.station[row], "date": str(records.date[row])[:10]}
        sample["value"] = float(np.nan_to_num(records.value[row])) if sound else None
        if own != NO_STATION:
            sample |= {
                "station": str(stations.name[own]),
                "lat": float(stations.lat[own]),
                "lon": float(stations.lon[own]),
            }
        sample |= {"host": records.host[row]} if records.host[row] else {}
        samples.append(sample | ({"undated": True} if records.finding[row] == Finding.UNDATED else {}))
    return samples


def read_points(name: str, given: Any, bounds: tuple[float, float], timezone: str) -> pd.DataFrame:
    sent = parse(name, POINT_LIST, _listed(given))
    points = pd.DataFrame(sent, columns=POINTS).astype(dict.fromkeys(POINTS[1:], float))
    if (wrong := ~points.value.between(*bounds)).any():
        value, (low, high) = points.value[wrong].iloc[0], bounds
        raise HabcastError(f"{name}.{wrong.idxmax()}.value is {value:g}, outside {low:g}..{high:g}. Check its unit.")
    if len(points[["lat", "lon"]].drop_duplicates()) > MAX_INPUT_PLACES:
        raise HabcastError(f"{name} has over {MAX_INPUT_PLACES:,} positions. Send the values at the stations.")
    return points.assign(date=local_days(name, [point["date"] for point in sent], timezone))


def write_points(points: pd.DataFrame) -> list[dict[str, Any]]:
    return _listed(points[POINTS].assign(date=points.date.dt.strftime("%Y-%m-%d")))


def _listed(given: Any) -> Any:
    if not isinstance(given, pd.DataFrame):
        return given
    return given.astype(object).where(given.notna(), None).to_dict("records")
