import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scores.categorical import BinaryContingencyManager
from scores.probability import brier_score
from scores.spatial import fss_2d_binary
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss

from habcast.scoring import skill
from habcast.scoring.cases import Cases, Counts, fraction_sums, shown
from habcast.scoring.hindcasts import BASELINES, MODEL, Hindcasts, cases_of
from habcast.seasons import Calendar
from tests.scoring.made import hindcast

ALL_YEAR = Calendar(tuple(range(1, 13)))


def test_the_papers_metrics_on_a_worked_example():
    # Ten cells: 6 quiet and called quiet, 1 false alarm, 1 miss and 2 hits.
    counts = Cases.of(0.5, [0, 0, 0, 0, 0, 0, 0, 1, 1, 1], warning=[0, 0, 0, 0, 0, 0, 1, 0, 1, 1]).counts()
    expected = {"pixel_accuracy": 80, "mean_accuracy": 76.190476, "mean_iu": 62.5, "frequency_weighted_iu": 67.5}
    assert counts.paper_scores() == pytest.approx(expected)


def test_the_papers_metrics_for_always_no_bloom():
    assert list(Counts(0, 8, 0, 92).paper_scores().values()) == pytest.approx([92, 50, 46, 84.64])


def test_undefined_scores_are_none():
    quiet = Cases.of(np.zeros(5), 0)
    assert list(quiet.counts().paper_scores().values()) == [100, None, None, 100]
    assert set(quiet.counts().warning_scores().values()) == {None}
    assert quiet.average_precision() is quiet.brier_skill(quiet) is None
    unknown = Cases.of(np.full(5, np.nan), 1)
    assert unknown.brier() is unknown.log_loss() is unknown.average_precision() is None
    assert shown(None) == "undefined"


def test_unknown_and_weightless_cases_are_left_out():
    cases = Cases.of([0.5, np.nan, 0.9, 0.9, 0.25], [1, 1, np.nan, 1, 0], weight=[1, 1, 1, 0, 3])
    assert (cases.size, cases.blooms, cases.brier()) == (4, 1, (0.25 + 3 * 0.0625) / 4)


def test_weights_and_soft_outcomes_score_as_the_cases_that_they_stand_for():
    chance, weight, blooms = np.array([0.9, 0.4, 0.4, 0.1]), np.array([4, 4, 8, 2]), np.array([4, 1, 4, 0])
    cases = Cases.of(chance, blooms / weight, weight=weight, warning=chance > 0.5)
    outcome = np.concatenate([np.arange(size) < count for size, count in zip(weight, blooms, strict=True)])
    probability = np.repeat(chance, weight)
    assert cases.brier() == pytest.approx(brier_score_loss(outcome, probability))
    assert cases.log_loss() == pytest.approx(log_loss(outcome, probability))
    assert cases.average_precision() == pytest.approx(average_precision_score(outcome, probability))
    assert cases.counts() == Counts(hits=4, misses=5, false_alarms=0, quiet=9)
    assert cases.best_csi() == 9 / 16
    assert Cases.joined([cases, cases]).counts() == (8, 10, 0, 18)


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_scores_agree_with_independent_libraries(seed, digits):
    random = np.random.default_rng(seed)
    probability = random.random((4, 6, 7)).round(digits)
    bloom, warning = random.random(probability.shape) < probability, probability > 0.6
    forecast, seen, warned = (xr.DataArray(x * 1.0, dims=["t", "y", "x"]) for x in (probability, bloom, warning))
    cases = Cases.of(probability, bloom, warning=warning)
    table = BinaryContingencyManager(warned, seen)
    theirs = [table.hit_rate(), table.false_alarm_ratio(), table.critical_success_index()]
    assert list(cases.counts().warning_scores().values()) == pytest.approx([float(x) for x in theirs])
    assert cases.brier() == pytest.approx(float(brier_score(forecast, seen)))
    flat = probability.ravel(), bloom.ravel()
    assert cases.average_precision() == pytest.approx(average_precision_score(*flat[::-1]))
    error, worst = fraction_sums(warning, bloom, np.ones_like(bloom)).sum(axis=0)
    fractions = fss_2d_binary(warned > 0, seen > 0, window_size=(3, 3), spatial_dims=("y", "x"))
    assert 1 - error / worst == pytest.approx(float(fractions), abs=1e-6)


def test_reliability():
    bands = Cases.of([0.1, 0.3, 0.8], [False, True, True]).reliability((0.5, 0.7))
    assert bands == [
        {"band": 0, "cases": 2, "blooms": 1, "forecast": 0.2, "observed": 0.5},
        {"band": 2, "cases": 1, "blooms": 1, "forecast": 0.8, "observed": 1},
    ]


def test_onsets_their_notice_and_false_alarms():
    bloom, probability = np.zeros((40, 3, 3), bool), np.zeros((3, 40, 3, 3))
    bloom[[5, 6, 30], 0, 0] = True
    probability[:2, 5, 0, 0], probability[:, 6, 0, 0], probability[0, 9, 1, 1] = 0.9, 0.9, 0.25
    cases = Hindcasts.gather([("A", hindcast(bloom, probability))], ALL_YEAR)
    assert list(skill.onsets(cases)[0].values()) == [MODEL, 2, 1, 0.5, 2]
    assert [row["false_alarms_per_season"] for row in skill.false_alarms(cases, 1)] == [1, 1, 1, 0, 0]


def test_intervals_cover_the_true_skill_about_nine_times_in_ten():
    def cases(seed, days):
        random = np.random.default_rng(seed)
        probability = random.random((days // 7, 1, 1)).repeat(7, axis=0) * random.random((days, 3, 3))
        return Hindcasts.gather(
            [("A", hindcast(random.random(probability.shape) < probability, probability[None], "1950"))], ALL_YEAR
        )

    truth = cases(0, 70_000).scores(MODEL, 1)["brier_skill"]
    intervals = [skill.intervals(cases(seed, 700), 1, seed=seed)[0]["brier_skill"] for seed in range(1, 101)]
    assert 80 <= sum(low <= truth <= high for low, high in intervals) <= 97


def test_no_forecast_is_scored_where_the_model_says_unknown():
    bloom, probability = np.ones((2, 3, 3), bool), np.full((1, 2, 3, 3), 0.9)
    probability[0, 0] = np.nan
    domain = hindcast(bloom, probability)
    gathered = Hindcasts.gather([("A", domain)], ALL_YEAR)
    for name in (MODEL, *BASELINES):
        assert gathered.cases(name, 1).size == cases_of(domain, name, 1).size == 9
