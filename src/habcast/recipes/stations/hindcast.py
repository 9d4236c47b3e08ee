"""The samples of held-out seasons, forecast from every lead beside the baselines."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from habcast.evidence.stations import Results
from habcast.observations.view import Observations
from habcast.recipes.stations.folds import StationFold
from habcast.scoring.climatology import seasonal_climatology
from habcast.scoring.hindcasts import LOGISTIC, PERSISTENCE, SEASONAL, TREES
from habcast.scoring.station_cases import PERSISTS_DAYS, from_every_lead, station_cases
from habcast.serving.station_features import Asked, Usual, station_features
from habcast.serving.station_model import StationModel


def hindcast(model: StationModel, fold: StationFold, observations: Observations) -> pd.DataFrame:
    """`model` never saw the fold's held-out seasons. The table is that of `station_cases`, with the baselines."""
    data, about, stations = fold.data, model.about, fold.data.neighbours.stations
    years = about.calendar.year_of(data.results.day.astype("datetime64[D]"))
    samples, asked = from_every_lead(data.results.where(np.isin(years, fold.held_out)), data.programme.last_lead)
    levels, (day, value) = np.array(about.design.levels), data.results.latest(asked.station, asked.issue_day)
    last = np.where(asked.issue_day - day <= PERSISTS_DAYS, value, 0)[:, None]
    seen = data.results.where(np.isin(years, fold.positioned))
    baselines = {SEASONAL: _seasonal(seen, samples, levels, len(stations)), PERSISTENCE: last / (last + levels)}
    for name, chance in _learnt(fold, asked).items():
        baselines[name] = np.where(levels == data.level, chance[:, None], np.nan)
    cases = station_cases(model, observations, stations, samples, asked, about.rules)
    return cases.assign(
        under_at_issue=(last < levels).ravel(), **{name: part.ravel() for name, part in baselines.items()}
    )


def _seasonal(seen: Results, wanted: Results, levels: np.ndarray, stations: int) -> np.ndarray:
    """How often each station passed each level at that time of year."""
    days, row = np.unique(seen.day, return_inverse=True)
    outcome = np.full((len(days), len(levels), stations), np.nan, "f4")
    outcome[row, :, seen.station] = seen.value[:, None] >= levels
    asked, row = np.unique(wanted.day, return_inverse=True)
    dates = [pd.DatetimeIndex(numbers.astype("datetime64[D]")) for numbers in (days, asked)]
    return seasonal_climatology(dates[0], outcome, dates[1])[row, :, wanted.station]


def _learnt(fold: StationFold, asked: Asked) -> dict[str, np.ndarray]:
    """Two stock learners for the study's own level, on the network's own features."""
    data, rows = fold.data, fold.training_rows()
    passed = data.truth(rows)[0][:, data.programme.outputs.index(data.level)]
    if passed.all() or not passed.any():
        return {}
    cells, usual = fold.inputs(data.rows.where(rows))[1][:, 0, 0], Usual.of(fold.habitat(), data.neighbours)
    tested = np.empty((len(asked.lead), cells.shape[1]), "f4")
    for part in asked.parts():
        found = station_features(data.neighbours, data.results, usual, data.inputs, asked.where(part), data.level)
        tested[part] = fold.scaler.apply(found.cells)
    learners = {
        LOGISTIC: LogisticRegression(alpha=200, max_iter=500),
        TREES: HistGradientBoostingClassifier(
            learning_rate=0.04,
            max_iter=150,
            max_leaf_nodes=8,
            min_samples_leaf=200,
            max_features=0.3,
            early_stopping=False,
            random_state=0,
        ),
    }
    return {name: learner.fit(cells, passed).predict_proba(tested)[:, 1] for name, learner in learners.items()}
