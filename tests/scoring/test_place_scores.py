import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from habcast.config.bulletin import Bulletin
from habcast.scoring.climatology import seasonal_climatology
from habcast.scoring.hindcasts import FROM_TEXT, MODEL, SEASONAL
from habcast.scoring.place_hindcasts import Outcomes, band_scores, make_place_hindcast, peaks, place_scores, place_table
from habcast.seasons import Calendar
from habcast.targets import Place, windows

SEASON = Calendar((9,)).season(2020)


@pytest.fixture
def tested():
    """Two sites. The first blooms from 10 to 12 September, and is in doubt when September begins."""
    days = Outcomes.days(SEASON)
    daily = np.zeros((len(days), 1, 2))
    daily[(days >= "2020-09-10") & (days <= "2020-09-12"), 0, 0] = 1
    outcomes = Outcomes.of(SEASON, daily, sampled=False)
    chance = np.random.default_rng(0).random(outcomes.reached.shape)
    doubted = (outcomes.issued == "2020-09-01")[:, None] & [True, False]
    forecasts = {MODEL: chance, SEASONAL: np.full(chance.shape, 0.1)}
    return make_place_hindcast(["a", "b"], windows([0], Place.SITE), outcomes, forecasts, {MODEL: doubted})


def test_scores_leave_out_doubt_and_windows_that_end_after_the_season(tested):
    table = place_table([tested], MODEL).query("last_lead == 3 and issue_date <= '2020-09-27'")
    table = table[(table.site == "b") | (table.issue_date != "2020-09-01")]
    bloom = (table.site == "a") & table.issue_date.between("2020-09-07", "2020-09-11")
    onset = (table.site == "b") | ~table.issue_date.between("2020-09-10", "2020-09-12")
    ours = place_scores(tested)[0]
    assert (ours["forecast"], ours["days"], ours["cases"], ours["blooms"]) == (MODEL, 3, 55, 5)
    assert ours["average_precision"] == pytest.approx(average_precision_score(bloom, table.probability))
    assert ours["onset_precision"] == pytest.approx(average_precision_score(bloom[onset], table.probability[onset]))
    errors = [((chance - bloom) ** 2).mean() for chance in (table.probability, 0.1)]
    assert ours["brier_skill"] == pytest.approx(1 - errors[0] / errors[1])
    assert peaks(tested, 0).dropna().outcome.agg(["size", "sum"]).tolist() == [55, 5]
    assert place_table([tested], FROM_TEXT).empty


def test_bands():
    cases = pd.DataFrame({MODEL: [0.01, 0.02, 0.6, 0.9, np.nan], "outcome": [0, 1, 1, 0, 1]})
    low, moderate, _, high = band_scores(cases, Bulletin().bands)
    assert (low["a_bloom_came"], low["share_of_blooms"], high["cases"], moderate["a_bloom_came"]) == (0.5, 0.5, 2, None)


def test_a_seasonal_climatology_follows_the_month_and_the_place():
    days = pd.date_range("2010-01-01", "2019-12-31")
    outcome = ((days.month == 8)[:, None] & [True, False])[:, None] * 1.0
    august, january = seasonal_climatology(days, outcome, pd.to_datetime(["2020-08-15", "2020-01-15"]))[:, 0]
    assert august[0] > 0.6 > 0.1 > august[1] > 0 and january.max() < 1e-6
