"""The forecasts to beat: climatologies, and logistic regression and boosted trees on the same records."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit

from habcast.files import atomic
from habcast.recipes.forecast.ensemble import warning_thresholds
from habcast.recipes.forecast.folds import Fold
from habcast.recipes.forecast.rows import Feed
from habcast.scoring.climatology import through_the_year
from habcast.scoring.hindcasts import LOGISTIC, TREES
from habcast.targets import LEADS

MOST_ROWS, MOST_CASES = 60_000, 200_000
PENALTY = 333  # of the logistic regression
GROUPS = "sightings", "habitat"  # of the features that the learners are given


@dataclass(frozen=True)
class Trees:
    """One model for several outputs, which it is told apart by their number."""

    fitted: Any  # None if training held no bloom, or nothing else
    outputs: int

    @classmethod
    def fit(cls, features: np.ndarray, bloom: np.ndarray, weight: np.ndarray) -> Self:
        from sklearn.ensemble import HistGradientBoostingClassifier

        # Blooms and the rest are each thinned to half of MOST_CASES, and weighted up to match.
        counts = np.bincount(bloom[weight > 0], minlength=2).clip(1)
        share = np.minimum(MOST_CASES / 2 / counts, 1)[bloom.astype(int)]
        at = row, output = np.nonzero((weight > 0) & (np.random.default_rng(0).random(share.shape) < share))
        weight = weight / share
        if len(np.unique(bloom[at])) < 2:
            return cls(None, weight.shape[1])
        trees = HistGradientBoostingClassifier(
            learning_rate=0.08,
            max_iter=80,
            max_leaf_nodes=12,
            min_samples_leaf=50,
            l2_regularization=10 * weight[at].min(),
            max_features=0.3,
            early_stopping=False,
            random_state=0,
        )
        cases = np.column_stack([features[row], output])
        return cls(trees.fit(cases, bloom[at], sample_weight=weight[at]), weight.shape[1])

    def chances(self, features: np.ndarray) -> np.ndarray:
        """From (..., channel) to (..., output)."""
        flat = features.reshape(-1, features.shape[-1])
        found = np.zeros((len(flat), self.outputs), "f4")
        for output in range(self.outputs if self.fitted and len(flat) else 0):
            found[:, output] = self.fitted.predict_proba(np.column_stack([flat, np.full(len(flat), output)]))[:, 1]
        return found.reshape(*features.shape[:-1], self.outputs)


@dataclass(frozen=True)
class Baselines:
    """Those of an outer fold. They read the network's own `cells`."""

    climatology: np.ndarray  # over the study's grid
    time_of_year: np.ndarray  # for each day of the year, its blooms as a multiple of the average day's
    slopes: np.ndarray  # (channel, lead)
    intercepts: np.ndarray
    tree_channels: np.ndarray
    cell_trees: Trees
    site_trees: Trees
    thresholds: dict[str, np.ndarray]  # per lead

    @classmethod
    def fit(cls, fold: Fold) -> Self:
        index = fold.training_rows()
        index = index[fold.data.rows.feed[index] == Feed.RECORDED]
        index = index[:: 1 + len(index) // MOST_ROWS]
        rows, daily, sites = fold.data.rows.where(index), slice(len(LEADS)), slice(len(LEADS), None)
        cells, bloom = fold.inputs(rows)[1][:, 0, 0], rows.target >= 0.5
        truth, channels = (bloom[:, daily], rows.weight[:, daily]), np.isin(fold.data.groups, GROUPS)
        slopes, intercepts = _logistic(cells, channels, *truth)
        trees = [Trees.fit(cells[:, channels], bloom[:, part], rows.weight[:, part]) for part in (daily, sites)]
        chances = {LOGISTIC: expit(cells @ slopes + intercepts), TREES: trees[0].chances(cells[:, channels])}
        thresholds = {name: warning_thresholds(found, *truth) for name, found in chances.items()}
        valid = pd.DatetimeIndex((rows.issue_day[:, None] + LEADS).astype("datetime64[D]").ravel())
        blooms, looks = (through_the_year(valid, part.ravel()) for part in (truth[0] * truth[1], truth[1]))
        time_of_year = blooms / np.maximum(looks, 1e-9) * looks.sum() / max(blooms.sum(), 1e-9)
        return cls(fold.climatology, time_of_year, slopes, intercepts, channels, trees[0], trees[1], thresholds)

    def daily(self, cells: np.ndarray, wanted: np.ndarray) -> dict[str, np.ndarray]:
        """Each learner's chances per lead. The trees are slow, and give 0 where nothing is `wanted`."""
        trees = np.zeros((*wanted.shape, len(LEADS)), "f4")
        trees[wanted] = self.cell_trees.chances(cells[wanted][:, self.tree_channels])
        return {LOGISTIC: expit(cells @ self.slopes + self.intercepts), TREES: trees}

    def at_sites(self, cells: np.ndarray) -> np.ndarray:
        """The trees' chances as (issue day, target, site), from the features of each site's cell."""
        return self.site_trees.chances(cells[..., self.tree_channels]).swapaxes(1, 2)

    def save(self, target: Path) -> None:
        with atomic(target) as path:
            joblib.dump(self, path)

    @classmethod
    def load(cls, ensemble: Path) -> Self:
        """Those that are kept beside an ensemble."""
        return joblib.load(cls.beside(ensemble))

    @staticmethod
    def beside(ensemble: Path) -> Path:
        return ensemble.with_name("baselines.joblib")


def _logistic(
    cells: np.ndarray, used: np.ndarray, bloom: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    slopes, intercepts = np.zeros((len(used), len(LEADS)), "f4"), np.full(len(LEADS), -20, "f4")
    for lead in range(len(LEADS)):
        known = weight[:, lead] > 0
        if len(np.unique(bloom[known, lead])) > 1:
            fitted = LogisticRegression(alpha=PENALTY, solver="newton-cholesky").fit(
                cells[known][:, used].astype("f8"), bloom[known, lead], sample_weight=weight[known, lead]
            )
            slopes[used, lead], intercepts[lead] = fitted.coef_[0], fitted.intercept_[0]
    return slopes, intercepts
