"""Records as the sightings of a request, and back."""

from datetime import date
from typing import Annotated, Any, Required, TypedDict

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, TypeAdapter, with_config

from habcast.errors import HabcastError
from habcast.evidence.coverage import covers, exactly, signs_of_life
from habcast.evidence.findings import believed_none, findings
from habcast.evidence.placement import place
from habcast.evidence.records import (
    CONCLUSIVE,
    NOT_FOUND,
    PLACED,
    Finding,
    Placement,
    Records,
    among,
)
from habcast.evidence.rules import Rules
from habcast.evidence.taxa import Taxon, identify
from habcast.grid.coast import Shore
from habcast.observations.view import Observations
from habcast.seasons import day_numbers, days_from, today
from habcast.serving.request import local_day, parse

MAX_SIGHTINGS = 200_000
WORDS_ELSEWHERE = "-"  # a report's text that names no place
OWN_NAMES = {"value": "cells_per_litre", "credence": "weight"}  # the columns of records, as a request names them
DERIVED = (Finding.VALUE, Finding.PRESENT, Finding.CLEAR)  # these follow from the other keys


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
class Sighting(TypedDict, total=False):
    date: Required[Any]
    lat: Annotated[float, Field(ge=-90, le=90)] | None
    lon: Annotated[float, Field(ge=-180, le=360)] | None
    bloom: bool | None
    species: Annotated[str, Field(max_length=200)] | None
    cells_per_litre: Annotated[float, Field(ge=0, le=1e12)] | None
    weight: Annotated[float, Field(ge=0, le=1)] | None
    finding: Finding | None
    placement: Placement | None
    worded: bool | None  # whether its report is among the request's bulletins


KEYS = list(Sighting.__annotations__)
SIGHTINGS = TypeAdapter(Annotated[list[Sighting], Field(max_length=MAX_SIGHTINGS, fail_fast=True)])


def read(given: Any, rules: Rules, shore: Shore | None) -> Observations:
    """A list of sightings, or a DataFrame of them. They cover the days on which they show a feed to be alive."""
    if isinstance(given, pd.DataFrame):
        given = given[~given.superseded] if "superseded" in given else given
        given = _listed(given.rename(columns=OWN_NAMES).filter(KEYS))
    sent = parse("sightings", SIGHTINGS, given)

    def column(key: str, kind: type, default: Any = None) -> np.ndarray:
        return np.array([default if (value := sighting.get(key)) is None else value for sighting in sent], kind)

    lat, lon, value, weight = (
        column("lat", float),
        column("lon", float),
        column("cells_per_litre", float),
        column("weight", float, 1),
    )
    stated_finding, stated_placement = column("finding", str, ""), column("placement", str, "")
    positioned, named = ~np.isnan(lat + lon) & (stated_placement != Placement.UNPLACED), weight < 1

    names, name = np.unique(column("species", str, rules.species), return_inverse=True)
    taxon = np.array([identify(text, rules.species) for text in names.tolist()], str)[name]
    says_none = ~column("bloom", bool, True) & (taxon != Taxon.OTHER) & believed_none(value, rules.level)
    value[says_none | ((stated_finding == Finding.PRESENT) & (value == 0))] = np.nan
    found = findings(
        np.where(says_none, Taxon.NONE, taxon), value, stated=True, positioned=positioned, level=rules.level
    )
    found = np.where(among(stated_finding, ("", *DERIVED)), found, stated_finding)
    lost_position = ~positioned & ~(np.isnan(lat) & np.isnan(lon)) & among(found, NOT_FOUND)
    found = np.where(lost_position, Finding.UNCOUNTED, found)
    days = local_days("sightings", [sighting["date"] for sighting in sent], rules.timezone)
    now = today(rules.timezone).to_datetime64().astype(days.dtype)
    misdated = (days > now) & ~among(found, (*NOT_FOUND, Finding.UNCOUNTED)) & ~(value < rules.level)
    days, found = np.where(misdated, now, days), np.where(misdated, Finding.UNDATED, found)
    placement = np.select(
        [stated_placement == Placement.ELSEWHERE, ~positioned, named & rules.region.locate(lat, lon)[2]],
        [Placement.ELSEWHERE, Placement.UNPLACED, Placement.NAMED],
        Placement.GIVEN,
    )
    columns = {
        "date": days,
        "lat": np.where(positioned, lat, np.nan),
        "lon": np.where(positioned, lon, np.nan),
        "placement": placement,
        "finding": found,
        "value": np.select([found == Finding.CLEAR, found == Finding.OTHER_TAXON], [0, np.nan], value),
        "credence": weight,
        "from_text": named,
        "report": np.where(column("worded", bool, False), WORDS_ELSEWHERE, ""),
        "problem": np.where(lost_position, "has no usable position", ""),
    }
    records = place(Records.of(columns), rules, shore)
    return Observations(records, exactly(signs_of_life(records, rules)))


def local_days(name: str, dates: list[Any], timezone: str) -> np.ndarray:
    distinct: dict[str, int] = {}
    codes = [distinct.setdefault(str(given) if isinstance(given, str | date) else "", len(distinct)) for given in dates]
    days = np.array([local_day(text, timezone) for text in distinct], "datetime64[D]")[codes]
    if (wrong := np.isnat(days)).any():
        raise HabcastError(f"{name}.{wrong.argmax()}.date must be text such as 2019-09-02 or 2019-09-02T14:30.")
    return days


def write(known: Observations, first: pd.Timestamp, rules: Rules) -> list[dict[str, Any]]:
    """The evidence, and a sighting that says nothing for each day that a feed covers without a report."""
    records = known.evidence[known.evidence.finding != Finding.UNCOUNTED]
    table = _sightings(records, rules).assign(
        finding=np.where(among(records.finding, DERIVED), np.array(None), records.finding),
        worded=np.where(records.report != "", True, np.array(None)),
    )
    quiet = pd.DatetimeIndex([])
    if (last := known.reported_through) and not rules.sampled:
        days = days_from(min(first, last), last)
        quiet = days[covers(known.covered, day_numbers(days)) & ~days.isin(signs_of_life(records, rules))]
    alive = [{"date": f"{day:%Y-%m-%d}", "bloom": False, "finding": str(Finding.UNCOUNTED)} for day in quiet]
    return sorted([*_listed(table), *alive], key=lambda sighting: sighting["date"])


def write_format_1(known: Observations, rules: Rules) -> list[dict[str, Any]]:
    records = known.evidence[among(known.evidence.finding, CONCLUSIVE)]
    table = _sightings(records, rules)
    return _listed(table.fillna({"cells_per_litre": 0}) if rules.sampled else table)


def _sightings(evidence: Records, rules: Rules) -> pd.DataFrame:
    records = evidence.to_frame()
    placed, bloom = records.placement.isin(PLACED), rules.may_be_bloom(records)
    return pd.DataFrame(
        {
            "date": records.date.dt.strftime("%Y-%m-%d"),
            "lat": records.lat.where(placed),
            "lon": records.lon.where(placed),
            "bloom": bloom,
            "cells_per_litre": records.value.where(
                records.finding.isin(CONCLUSIVE) & ((records.value > 0) | records.finding.isin(NOT_FOUND))
            ),
            "weight": records.credence.where(records.credence != 1),
        }
    )


def _listed(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [{str(key): value for key, value in row.items() if value is not None} for row in rows]
