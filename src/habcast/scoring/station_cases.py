"""A programme's samples beside what a model forecast for them, and their scores."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from habcast.evidence.rules import Rules
from habcast.evidence.stations import Results, Stations
from habcast.observations.view import Observations
from habcast.scoring.cases import Cases
from habcast.scoring.hindcasts import LOGISTIC, MODEL, PERSISTENCE, SEASONAL, TREES
from habcast.scoring.place_hindcasts import TABLE
from habcast.serving.station_features import Asked
from habcast.serving.station_model import StationModel
from habcast.targets import Place

STATION_HINDCASTS = "hindcast.parquet"  # in the bundle
PERSISTS_DAYS = 28  # for which persistence repeats a result
FORECASTS = MODEL, SEASONAL, PERSISTENCE, LOGISTIC, TREES


def from_every_lead(samples: Results, last_lead: int) -> tuple[Results, Asked]:
    """Each sample once for each lead, and the forecast that it calls for."""
    repeated = samples.where(np.arange(len(samples.day)).repeat(last_lead))
    lead = np.tile(np.arange(1, last_lead + 1), len(samples.day))
    return repeated, Asked(repeated.station, repeated.day - lead, lead)


def station_cases(
    model: StationModel, observations: Observations, stations: Stations, samples: Results, asked: Asked, rules: Rules
) -> pd.DataFrame:
    """A row for each forecast and level. A chance that is not `trusted` is NaN if it was low."""
    chances, levels = model.chances(observations, stations, asked, rules), np.array(model.about.design.levels)
    forecasts = {
        "site": stations.name[asked.station],
        "issue_date": asked.issue_day.astype("datetime64[D]").astype("datetime64[us]"),
        "lead": asked.lead,
        "season": model.about.calendar.year_of(samples.day.astype("datetime64[D]")),
        "trusted": chances.trusted,
    }
    return pd.DataFrame(
        {name: column.repeat(len(levels)) for name, column in forecasts.items()}
        | {"level": np.tile(levels, len(asked.lead)), MODEL: chances.shown(rules.low_below).ravel()}
        | {"outcome": (samples.value[:, None] >= levels).ravel().astype("f4")}
    )


def as_place_table(cases: pd.DataFrame) -> pd.DataFrame:
    known = cases[cases[MODEL].notna()]
    table = known.assign(
        first_lead=known.lead, last_lead=known.lead, probability=known[MODEL], place=str(Place.STATION)
    )
    return table[list(TABLE)].astype(TABLE)


def station_peaks(hindcasts: Path, level: float, lead: int) -> pd.DataFrame:
    """As `peaks`: a case for each sample, from one lead."""
    chosen = [("level", "=", level), ("lead", "=", lead), ("trusted", "=", True)]
    return pd.read_parquet(hindcasts, columns=["issue_date", "outcome", MODEL], filters=chosen)


def station_scores(cases: pd.DataFrame) -> list[dict[str, Any]]:
    """A row for each forecast, on the cases without doubt. Persistence ranks by the last result, and is no chance."""
    cases, rows = cases[cases.trusted], []
    usual = Cases.of(cases[SEASONAL], cases.outcome)
    for name in (name for name in FORECASTS if name in cases and cases[name].notna().any()):
        every, onsets = (Cases.of(cases[name], cases.outcome, weight=kept) for kept in (1, cases.under_at_issue))
        rows.append(
            {
                "forecast": name,
                "cases": round(every.size),
                "blooms": round(every.blooms),
                "onsets": round(onsets.blooms),
            }
            | {"average_precision": every.average_precision(), "onset_precision": onsets.average_precision()}
            | {"brier_skill": None if name == PERSISTENCE else every.brier_skill(usual)}
        )
    return rows
