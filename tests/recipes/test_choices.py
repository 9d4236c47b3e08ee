import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.special import expit

from habcast.config.recipes import ForecastSettings
from habcast.errors import HabcastError
from habcast.recipes.forecast.ensemble import calibrated_by_feed, calibration, warning_thresholds
from habcast.recipes.forecast.splits import outer_folds
from habcast.recipes.paper.days import paper_split
from habcast.scoring.hindcasts import persistence


@pytest.mark.parametrize(
    ("seasons", "test_from"), [(range(2018, 2022), None), (range(1980, 2020), None), (range(2000, 2018), 2012)]
)
def test_no_fold_validates_on_what_it_holds_out(seasons, test_from):
    *tests, final = outer_folds(list(seasons), ForecastSettings(test_from=test_from))
    assert sorted(year for outer in tests for year in outer.held_out) == [y for y in seasons if y >= (test_from or 0)]
    assert final.held_out == () and len(tests) <= 4
    for outer in (*tests, final):
        assert sorted([*outer.held_out, *(year for block in outer.blocks for year in block)]) == list(seasons)


def test_too_few_seasons():
    with pytest.raises(HabcastError, match="2018, 2019"):
        outer_folds([2018, 2019], ForecastSettings())


def test_the_papers_split_takes_days_with_a_bloom_in_any_domain():
    def cube(days):
        bloom = xr.DataArray(
            np.zeros((300, 1, 1)), {"time": pd.date_range("2019-01-01", periods=300)}, ["time", "lat", "lon"]
        )
        bloom[days] = 1
        return xr.Dataset({"bloom": bloom, "observed": bloom * 0 + 1})

    cubes = [cube(slice(0, 200)), cube(slice(100, 279))]
    split = paper_split(cubes, 0)
    assert [len(split[part]) for part in ("train", "validation", "test")] == [223, 28, 28]
    assert len({day for days in split.values() for day in days}) == 279
    assert split == paper_split(cubes, 0) != paper_split(cubes, 1)


def test_calibration_tempers_overconfidence():
    random = np.random.default_rng(0)
    truth = random.normal(-2, 2, (20_000, 1))
    bloom = (random.random(truth.shape) < expit(truth)) * 1.0
    slope, intercept = calibration(2 * truth, bloom, np.ones_like(bloom))
    assert slope == pytest.approx(0.5, abs=0.05) and abs(intercept) < 0.15


def test_each_kind_of_feed_and_each_level_has_a_calibration_of_its_own():
    random = np.random.default_rng(0)
    truth, named = random.normal(-2, 1.5, (8000, 11)), np.arange(8000) % 2
    bloom = (random.random(truth.shape) < expit(truth)) * 1.0
    too_low = named[:, None] + np.repeat([0, 0, 0.5], [7, 2, 2])
    slopes, intercepts, _ = calibrated_by_feed(truth - too_low, bloom, np.ones_like(bloom), named)
    for feed in (0, 1):
        chances = expit(slopes[feed] * (truth - too_low) + intercepts[feed])[named == feed]
        np.testing.assert_allclose(chances.mean(axis=0), expit(truth).mean(), rtol=0.2)
    assert intercepts[0, 0] < intercepts[0, 9] < intercepts[1, 0] < intercepts[1, 9]


def test_the_warning_threshold_follows_from_the_best_csi():
    probability, bloom = np.array([[0.9, 0.8, 0.7, 0.1]] * 2).T, np.array([[1, 0, 1, 0], [0, 0, 0, 0]]).T
    assert warning_thresholds(probability, bloom, np.ones((4, 2))) == pytest.approx([0.4, 0.5])


def test_persistence_remembers_a_sample_for_14_days():
    bloom, observed = np.zeros((2, 20, 1, 1))
    bloom[2], observed[2] = 1, 1
    assert np.flatnonzero(persistence(bloom, observed > 0)).tolist() == list(range(2, 17))
    observed[5] = 1
    assert np.flatnonzero(persistence(bloom, observed > 0)).tolist() == [2, 3, 4]
