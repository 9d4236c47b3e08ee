"""The cases by which the gate judges a model of stations: their samples."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from habcast.evidence.stations import Results, Stations
from habcast.observations.checked import open_readings, open_records
from habcast.observations.truth import labelled_seasons
from habcast.scoring.hindcasts import MODEL
from habcast.scoring.station_cases import STATION_HINDCASTS, station_cases
from habcast.serving.bundle import open_model
from habcast.serving.station_features import Asked
from habcast.serving.station_model import StationModel
from habcast.tracking.gate import KEYS, NEWEST_SEASONS, GateCases, Tables
from habcast.workspace import Workspace


def sample_cases(workspace: Workspace, bundle: Path) -> GateCases:
    """Each sample is forecast from one lead, the one that the model shows."""
    params, model = workspace.params, cast(StationModel, open_model(bundle))
    observations = replace(open_records(workspace.checked), inputs=open_readings(workspace.checked, params))
    stations, lead = Stations.of(observations.records), model.programme.shown_lead
    results = Results.of(observations.records, stations)
    newest = labelled_seasons(params, observations.records).positioned[-NEWEST_SEASONS:]
    samples = results.where(np.isin(params.study.calendar.year_of(results.day.astype("datetime64[D]")), newest))
    asked = Asked(samples.station, samples.day - lead, np.full(len(samples.day), lead))
    served = station_cases(model, observations, stations, samples, asked, model.about.rules)
    return GateCases(_table(served), _table(pd.read_parquet(bundle / STATION_HINDCASTS)))


def _table(cases: pd.DataFrame) -> Tables:
    cases = cases[cases.trusted].rename(columns={"site": "place", MODEL: "probability"})
    cases = cases.assign(day=cases.issue_date + pd.to_timedelta(cases.lead, "D"))
    return {"stations": cases[[*KEYS, "probability", "outcome"]].dropna()}
