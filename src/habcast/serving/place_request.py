"""The sites, areas and bulletins of a request, and their part of the reply."""

from collections.abc import Sequence
from math import isnan
from typing import Annotated, Any, Required, TypedDict

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, TypeAdapter, with_config

from habcast.evidence.records import Finding, Placement, Records, is_bloom
from habcast.evidence.rules import Rules
from habcast.grid.places import Area, write_areas
from habcast.observations.view import Observations
from habcast.seasons import day_numbers
from habcast.serving.forecast import DOUBTS, NO_DOUBT, Notice
from habcast.serving.place_forecast import PlaceForecast
from habcast.serving.request import parse
from habcast.serving.sightings import MAX_SIGHTINGS, local_days
from habcast.targets import ANY_REPORT, NO_FORECAST, NOT_COVERED, OK

NAMES = "sites", "areas", "bulletins"
MAX_SITES = 100_000
SITE_REACH_KM = 5  # from which a site ashore is moved to the sea


@with_config(ConfigDict(extra="ignore", allow_inf_nan=False, coerce_numbers_to_str=True))
class Site(TypedDict, total=False):
    name: Annotated[str, Field(max_length=500)]
    lat: Required[Annotated[float, Field(ge=-90, le=90)]]
    lon: Required[Annotated[float, Field(ge=-180, le=360)]]


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
class Bulletin(TypedDict, total=False):
    """A report of the target, in its own words."""

    date: Required[Any]
    place: Required[Annotated[str, Field(max_length=2000)]]
    cells_per_litre: Annotated[float, Field(ge=0, le=1e12)] | None
    elsewhere: bool | None  # it is about water outside the grid, so it has no sighting


SITE_LIST = TypeAdapter(Annotated[list[Site], Field(max_length=MAX_SITES, fail_fast=True)])
BULLETINS = TypeAdapter(Annotated[list[Bulletin], Field(max_length=MAX_SIGHTINGS, fail_fast=True)])


def sites(given: Any) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Names, latitudes and longitudes, from a list or a DataFrame. A site without a name goes by its number."""
    sent = parse("sites", SITE_LIST, given.to_dict("records") if isinstance(given, pd.DataFrame) else given)
    names = [site.get("name", str(number)) for number, site in enumerate(sent, 1)]
    return names, np.array([site["lat"] for site in sent], float), np.array([site["lon"] for site in sent], float)


def with_bulletins(records: Records, given: Any, rules: Rules) -> Records:
    """The words of a day's bulletins say which areas a bloom was in, for that day's sightings that are `worded`.

    A server cannot place the words, so on a day without a sighting of a bloom they are an unplaced one.
    """
    sent = parse("bulletins", BULLETINS, given)
    days = local_days("bulletins", [bulletin["date"] for bulletin in sent], rules.timezone)
    explained = _sighted(records, days, rules) | np.array([bool(bulletin.get("elsewhere")) for bulletin in sent], bool)
    columns: dict[str, Any] = {
        "date": days,
        "placement": np.where(explained, Placement.ELSEWHERE, Placement.UNPLACED),
        "finding": np.full(len(sent), Finding.PRESENT),
        "value": [bulletin.get("cells_per_litre") for bulletin in sent],
        "report": [bulletin["place"] for bulletin in sent],
    }
    worded = np.isin(records.date, days)
    return records.assign(report=np.where(worded, records.report, "").astype(object)) + Records.of(columns)


def _sighted(records: Records, days: np.ndarray, rules: Rules) -> np.ndarray:
    return np.isin(day_numbers(days), day_numbers(records.date[rules.may_be_bloom(records)]))


def write(known: Observations, sites: pd.DataFrame, areas: Sequence[Area], rules: Rules) -> dict[str, Any]:
    placed = sites[["name", "lat", "lon"]].dropna()
    found: dict[str, Any] = {"sites": placed.to_dict("records")} if len(placed) else {}
    if areas:
        found["areas"] = write_areas(areas)
    if any(area.bulletin_name for area in areas):
        worded = known.records[is_bloom(known.records, ANY_REPORT) & (known.records.report != "")].to_frame()
        worded = worded[["date", "report", "value"]].drop_duplicates()
        sighted = _sighted(known.evidence, worded.date.to_numpy(), rules)
        found["bulletins"] = [
            {"date": f"{day:%Y-%m-%d}", "place": text, "cells_per_litre": None if np.isnan(value) else value}
            | ({} if seen else {"elsewhere": True})
            for (day, text, value), seen in zip(worded.itertuples(index=False), sighted, strict=True)
        ]
    return found


def rows(found: PlaceForecast, names: Sequence[str], in_season: np.ndarray, low_below: float) -> list[dict[str, Any]]:
    """The first issue day, a row for each place and target. `in_season` is per lead."""
    listed = []
    for name, chances, doubt, covered in zip(
        names, found.probability[0].T.tolist(), found.doubt[0].tolist(), found.covered.tolist(), strict=True
    ):
        for target, chance in zip(found.targets, chances, strict=True):
            row = {"site": name, "place": str(target.place), "level": target.level}
            row |= {"first_lead": target.first_lead, "last_lead": target.last_lead}
            if not covered:
                row |= {"probability": None, "status": NOT_COVERED}
            elif isnan(chance):
                reason = Notice.UNCOUNTED if doubt == NO_DOUBT else DOUBTS[doubt]
                row |= {"probability": None, "status": NO_FORECAST, "reason": str(reason)}
            elif chance < low_below and not in_season[: target.last_lead].all():
                row |= {"probability": None, "status": NO_FORECAST, "reason": str(Notice.OUT_OF_SEASON)}
            else:
                row |= {"probability": chance, "status": OK}
            listed.append(row)
    return listed
