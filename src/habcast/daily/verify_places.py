"""The archive's chances for sites and areas, beside what was then reported."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.daily.archive import AREAS, KINDS, Issue
from habcast.evidence.doubt import LONG_DOUBT_DAYS
from habcast.grid.places import Sites
from habcast.observations.truth import area_truth, over_windows, site_truth, without_positions
from habcast.observations.view import Observations
from habcast.progress import tracked
from habcast.scoring.cases import Cases
from habcast.scoring.hindcasts import MODEL
from habcast.seasons import DAY, days_from
from habcast.sources.place_lists import read_area_file
from habcast.targets import LEADS, WINDOWS, Place

COLUMNS = ["kind", "issue_date", "place", "level", "last_lead", MODEL, "outcome"]


def place_cases(params: Params, issues: Sequence[Issue], observations: Observations) -> pd.DataFrame:
    """Those with a known outcome, that were forecast without doubt."""
    parts = (part for issue in tracked(issues, "Scoring places") for part in _judged(params, issue, observations))
    return joined_cases([part[COLUMNS].dropna() for part in parts])


def bearing_on(observations: Observations, days: pd.DatetimeIndex) -> Observations:
    """All that decides the outcomes of consecutive days. It spares each step a search through every year."""
    return observations.as_of(days[-1], since=days[0] - (LONG_DOUBT_DAYS + 1) * DAY)


def joined_cases(parts: list[pd.DataFrame]) -> pd.DataFrame:
    empty = pd.DataFrame(columns=COLUMNS).astype({"issue_date": "datetime64[us]", MODEL: float, "outcome": float})
    return pd.concat(parts, ignore_index=True) if parts else empty


def place_scores(cases: pd.DataFrame) -> list[dict[str, Any]]:
    rows = []
    for (kind, place, level, days), part in cases.groupby(["kind", "place", "level", "last_lead"]):
        found = Cases.of(part[MODEL], part.outcome)
        row = {"kind": kind, "place": place, "level": float(level), "days": int(days)}
        row |= {"cases": round(found.size), "blooms": round(found.blooms)}
        rows.append(row | {"average_precision": found.average_precision(), "brier": found.brier()})
    return sorted(rows, key=lambda row: (KINDS.index(row["kind"]), row["place"] != Place.SITE))


def _judged(params: Params, issue: Issue, observations: Observations) -> Iterator[pd.DataFrame]:
    """A model without a radius gave its sites a chance of another kind, which the cells' scores cover."""
    if not issue.radius_km or (table := issue.places()) is None:
        return
    table = table[(table.doubted == "no") & table.probability.notna()].rename(columns={"probability": MODEL})
    days, levels = days_from(issue.day + DAY, issue.day + LEADS[-1] * DAY), np.unique(table.level)
    known = bearing_on(observations, days)
    for place, rows in table.groupby("place"):
        if place == Place.SITE:
            positions, number = np.unique(rows[["lat", "lon"]].to_numpy(), axis=0, return_inverse=True)
            sites = Sites(positions[:, 0], positions[:, 1], issue.radius_km)
            by_names = without_positions(params, known, days)
            daily = site_truth(params, known, sites, levels.tolist(), days, by_names)
        else:
            areas = read_area_file(issue.folder / AREAS, params.grid.region)
            number = pd.Index([area.name for area in areas]).get_indexer(rows.site)
            daily = area_truth(params, known, areas, levels.tolist(), days)
        target = np.searchsorted(levels, rows.level) * len(WINDOWS) + np.searchsorted(WINDOWS, rows.last_lead)
        outcome = over_windows(daily, sampled=params.rules.sampled)[0, target, number]
        # A window of samples is not settled by its first days.
        settled = issue.day + rows.last_lead * DAY <= (observations.reported_through or issue.day)
        yield rows.assign(kind=issue.kind, issue_date=issue.day, outcome=np.where(settled, outcome, np.nan))
