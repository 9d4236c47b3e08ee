import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scores.categorical import BinaryContingencyManager
from scores.probability import brier_score
from scores.spatial import fss_2d_binary
from sklearn.metrics import average_precision_score

from habcast.model.hindcast import BASELINES, MODEL, scored
from habcast.registry.gate import verdict
from habcast.scoring import scores, skill
from habcast.scoring.cases import Cases
from habcast.scoring.scores import Counts, paper_scores


def test_the_papers_metrics_on_a_worked_example():
    # Ten cells: 6 quiet and called quiet, 1 false alarm, 1 miss and 2 hits.
    counts = Counts.of(np.array([0, 0, 0, 0, 0, 0, 1, 0, 1, 1], bool), np.array([0, 0, 0, 0, 0, 0, 0, 1, 1, 1], bool))
    expected = {"pixel_accuracy": 80, "mean_accuracy": 76.190476, "mean_iu": 62.5, "frequency_weighted_iu": 67.5}
    assert paper_scores(counts) == pytest.approx(expected)


def test_the_papers_metrics_for_always_no_bloom():
    assert list(paper_scores(Counts(0, 8, 0, 92)).values()) == pytest.approx([92, 50, 46, 84.64])


def test_undefined_scores_are_none():
    quiet, zeros = np.zeros(5, bool), np.zeros(5)
    assert list(paper_scores(Counts.of(quiet, quiet)).values()) == [100, None, None, 100]
    assert set(scores.warning_scores(Counts.of(quiet, quiet)).values()) == {None}
    assert scores.average_precision(zeros, quiet) is scores.brier_skill(zeros, quiet, reference=zeros) is None
    assert scores.brier(zeros[:0], quiet[:0]) is None and scores.shown(None) == "undefined"


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_scores_agree_with_independent_libraries(seed, digits):
    random = np.random.default_rng(seed)
    probability = random.random((4, 6, 7)).round(digits)
    bloom, warning = random.random(probability.shape) < probability, probability > 0.6
    forecast, seen, warned = (xr.DataArray(x * 1.0, dims=["t", "y", "x"]) for x in (probability, bloom, warning))
    table = BinaryContingencyManager(warned, seen)
    theirs = [table.hit_rate(), table.false_alarm_ratio(), table.critical_success_index()]
    assert list(scores.warning_scores(Counts.of(warning, bloom)).values()) == pytest.approx([float(x) for x in theirs])
    assert scores.brier(probability, bloom) == pytest.approx(float(brier_score(forecast, seen)))
    flat = probability.ravel(), bloom.ravel()
    assert scores.average_precision(*flat) == pytest.approx(average_precision_score(*flat[::-1]))
    error, worst = scores.fraction_sums(warning, bloom, np.ones_like(bloom)).sum(axis=0)
    fractions = fss_2d_binary(warned > 0, seen > 0, window_size=(3, 3), spatial_dims=("y", "x"))
    assert 1 - error / worst == pytest.approx(float(fractions), abs=1e-6)


def test_reliability():
    bands = scores.reliability(np.array([0.1, 0.3, 0.8]), np.array([False, True, True]), (0.5, 0.7))
    assert bands == [{"cases": 2, "forecast": 0.2, "observed": 0.5}, {"cases": 1, "forecast": 0.8, "observed": 1}]


def hindcast(bloom, probability, start="2019-07-01"):
    """`probability` is (lead, day, row, column). The baselines all say 0.1."""
    dims = "time", "lat", "lon"
    coords = {"time": pd.date_range(start, periods=len(bloom)), "lat": range(3), "lon": range(3)}
    truth = xr.Dataset({"bloom": (dims, bloom * 1.0), "observed": (dims, np.ones(bloom.shape))}, coords)
    every = np.stack([probability, *[np.full(probability.shape, 0.1)] * 3])
    leads = tuple(range(1, len(probability) + 1))
    return scored(truth.assign(sea_fraction=truth.observed[0]), [MODEL, *BASELINES], leads, every, every >= 0.5)


def test_onsets_their_notice_and_false_alarms():
    bloom, probability = np.zeros((40, 3, 3), bool), np.zeros((3, 40, 3, 3))
    bloom[[5, 6, 30], 0, 0] = True
    probability[:2, 5, 0, 0], probability[:, 6, 0, 0], probability[0, 9, 1, 1] = 0.9, 0.9, 0.25
    cases = Cases.gather([("A", hindcast(bloom, probability))])
    assert list(skill.onsets(cases)[0].values()) == [MODEL, 2, 1, 0.5, 2]
    assert [row["false_alarms_per_season"] for row in skill.false_alarms(cases, 1)] == [1, 1, 1, 0, 0]


def test_intervals_cover_the_true_skill_about_nine_times_in_ten():
    def cases(seed, days):
        random = np.random.default_rng(seed)
        probability = random.random((days // 7, 1, 1)).repeat(7, axis=0) * random.random((days, 3, 3))
        return Cases.gather(
            [("A", hindcast(random.random(probability.shape) < probability, probability[None], "1950"))]
        )

    truth = cases(0, 70_000).scores(MODEL, 1)["brier_skill"]
    intervals = [skill.intervals(cases(seed, 700), 1, seed=seed)[0]["brier_skill"] for seed in range(1, 101)]
    assert 80 <= sum(low <= truth <= high for low, high in intervals) <= 97


def test_the_gate_compares_shared_days_only():
    bloom = np.random.default_rng(0).random((20, 3, 3)) < 0.3
    good, poor = (bloom * 0.6 + 0.1)[None], (~bloom * 0.2 + 0.1)[None]
    champion = hindcast(bloom[:10], good[:, :10])
    assert verdict(champion, champion)[0] and verdict(champion, hindcast(bloom, poor))[0]
    assert verdict(hindcast(bloom, np.concatenate([good[:, :10], poor[:, 10:]], axis=1)), champion)[0]
    passed, reason = verdict(hindcast(bloom, poor), champion)
    assert not passed and reason.startswith("Worse than the champion on 10 shared days")
    assert not verdict(hindcast(bloom, good, "2020-07-01"), champion)[0]
