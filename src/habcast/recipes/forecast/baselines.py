"""The forecasts to beat: climatology, and logistic regression on the same sightings."""

import numpy as np
from scipy.special import expit

from habcast.recipes.forecast.ensemble import warning_thresholds
from habcast.recipes.forecast.folds import Fold
from habcast.recipes.jobs import Arrays
from habcast.targets import LEADS

LOGISTIC_ROWS = 60_000


def fit_baselines(fold: Fold) -> Arrays:
    from sklearn.linear_model import LogisticRegression

    index = fold.training_rows()
    index = index[:: 1 + len(index) // LOGISTIC_ROWS]
    rows, truth = fold.data.rows.where(index), fold.data.truth(index)
    cells, used = fold.inputs(rows)[1][:, 0, 0], np.isin(fold.data.groups, ["sightings", "habitat"])
    slopes, intercepts = np.zeros((len(used), len(LEADS)), "f4"), np.full(len(LEADS), -20, "f4")
    for lead in range(len(LEADS)):
        known = rows.weight[:, lead] > 0
        bloom = truth[0][known, lead] > 0
        if bloom.any() and not bloom.all():
            fitted = LogisticRegression(C=0.003, solver="newton-cholesky").fit(
                cells[known][:, used].astype("f8"), bloom, sample_weight=rows.weight[known, lead]
            )
            slopes[used, lead], intercepts[lead] = fitted.coef_[0], fitted.intercept_[0]
    thresholds = warning_thresholds(expit(cells @ slopes + intercepts), *truth)
    return {"slopes": slopes, "intercepts": intercepts, "thresholds": thresholds, "climatology": fold.climatology}


def logistic(fitted: Arrays, cells: np.ndarray) -> np.ndarray:
    return expit(cells @ fitted["slopes"] + fitted["intercepts"])
