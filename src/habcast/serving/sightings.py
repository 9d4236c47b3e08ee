"""Records as the sightings of a request, and back."""

from typing import Annotated, Any, Required

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from habcast.errors import HabcastError
from habcast.evidence.coverage import covers, exactly, signs_of_life
from habcast.evidence.findings import findings, taxa
from habcast.evidence.placement import place
from habcast.evidence.records import CONCLUSIVE, NOT_FOUND, PLACED, Finding, Placement, as_records
from habcast.evidence.rules import Rules
from habcast.evidence.taxa import Taxon
from habcast.grid.coast import Shore
from habcast.observations.view import Observations
from habcast.seasons import day_numbers, days_from
from habcast.serving.request import local_day, parse

MAX_SIGHTINGS = 200_000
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


KEYS = list(Sighting.__annotations__)
SIGHTINGS = TypeAdapter(Annotated[list[Sighting], Field(max_length=MAX_SIGHTINGS, fail_fast=True)])


def read(given: Any, rules: Rules, shore: Shore | None) -> Observations:
    """A list of sightings, or a DataFrame of them. They cover the days on which they show a feed to be alive."""
    if isinstance(given, pd.DataFrame):
        given = given[~given.superseded] if "superseded" in given else given
        given = _listed(given.rename(columns=OWN_NAMES).filter(KEYS))
    sent = pd.DataFrame(parse("sightings", SIGHTINGS, given), columns=KEYS)
    lat, lon, value, weight = (sent[key].astype(float) for key in ("lat", "lon", "cells_per_litre", "weight"))
    positioned, named = (lat + lon).notna(), weight < 1

    species = sent.species.dropna().astype(str)
    taxon = taxa(species, rules.species).reindex(sent.index, fill_value=Taxon.TARGET).astype(str)
    # Where the study has a level, a count decides whether there was a bloom.
    says_none = sent.bloom.eq(False) & (taxon != Taxon.OTHER) & (value.isna() | (not rules.level))
    value = value.mask(says_none | (sent.finding.eq(Finding.PRESENT) & (value == 0)))
    stated = pd.Series(True, sent.index)
    found = findings(taxon.mask(says_none, Taxon.NONE), value, stated=stated, positioned=positioned, level=rules.level)
    found = found.where(sent.finding.isna() | sent.finding.isin(DERIVED), sent.finding)
    positioned &= sent.placement != Placement.UNPLACED
    placement = np.select(
        [sent.placement == Placement.ELSEWHERE, ~positioned, named & rules.region.locate(lat, lon)[2]],
        [Placement.ELSEWHERE, Placement.UNPLACED, Placement.NAMED],
        Placement.GIVEN,
    )
    columns = {
        "date": _days(sent.date, rules.timezone),
        "lat": lat.where(positioned),
        "lon": lon.where(positioned),
        "placement": placement,
        "finding": found,
        "value": value.mask(found == Finding.CLEAR, 0).where(found != Finding.OTHER_TAXON),
        "credence": weight.fillna(1),
        "from_text": named,
    }
    records = place(as_records(pd.DataFrame(columns)), rules, shore)
    return Observations(records, exactly(signs_of_life(records, rules)))


def _days(dates: pd.Series, timezone: str) -> pd.Series:
    texts = dates.map(lambda date: date if pd.api.types.is_scalar(date) else "")
    days = texts.map({text: local_day(text, timezone) for text in texts.unique()})
    if days.isna().any():
        raise HabcastError(
            f"sightings.{days.isna().argmax()}.date must be text such as 2019-09-02 or 2019-09-02T14:30."
        )
    return days


def write(known: Observations, first: pd.Timestamp, rules: Rules) -> list[dict[str, Any]]:
    """The evidence, and a sighting that says nothing for each day that a feed covers without a report."""
    records = known.evidence[known.evidence.finding != Finding.UNCOUNTED]
    table = _sightings(records, rules).assign(finding=records.finding.astype(str).mask(records.finding.isin(DERIVED)))
    quiet = pd.DatetimeIndex([])
    if (last := known.reported_through) and not rules.sampled:
        days = days_from(min(first, last), last)
        quiet = days[covers(known.covered, day_numbers(days)) & ~days.isin(signs_of_life(records, rules))]
    alive = [{"date": f"{day:%Y-%m-%d}", "bloom": False, "finding": str(Finding.UNCOUNTED)} for day in quiet]
    return sorted([*_listed(table), *alive], key=lambda sighting: sighting["date"])


def write_format_1(known: Observations, rules: Rules) -> list[dict[str, Any]]:
    records = known.evidence[known.evidence.finding.isin(CONCLUSIVE)]
    table = _sightings(records, rules)
    return _listed(table.fillna({"cells_per_litre": 0}) if rules.sampled else table)


def _sightings(records: pd.DataFrame, rules: Rules) -> pd.DataFrame:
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
