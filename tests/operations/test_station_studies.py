"""Real programmes of stations, from their folders to a served forecast."""

import io
import json
import sys

import pandas as pd
import pytest

import habcast
from habcast.files import read_json
from tests.support import run, serving

# France and Maine are worked out from their files. The rest need a coordinate system or an input, so they are bundled.
STUDIES = {
    "france": ("france", "--target", "Dinophysis", "--level", 100),
    "maine": ("maine", "--target", "PSP", "--level", 80),
    "oregon-washington": ("oregon-washington", "--study", "oregon-washington"),
    "scotland-cells": ("scotland", "--study", "scotland-cells"),
    "scotland-toxin": ("scotland", "--study", "scotland-toxin"),
}
SLACK = 0.02  # another kind of machine trains slightly different networks


@pytest.fixture(scope="module")
def study(shared, built):
    def train(name):
        def make(root):
            folder, *options = STUDIES[name]
            run(root.parent, "habcast", "init", root, "--data", shared / "data" / folder, *options)
            run(root, "dvc", "repro")

        return built(name, make)

    return train


@pytest.mark.parametrize("name", STUDIES)
def test_it_keeps_up_with_the_independent_scorers_best_baseline(shared, study, name):
    printed = run(study(name), sys.executable, shared / "skill/places.py", name, "reports/place_hindcasts.parquet")
    scores = pd.read_csv(io.StringIO(printed), index_col="forecast").query("cases == 'all'")
    for score in ("average_precision", "brier_skill"):
        assert scores[score].hindcasts > scores[score].drop("hindcasts").max() - SLACK, printed
    assert scores.onset_precision.hindcasts > scores.onset_precision.persistence, printed


def test_the_command_python_and_the_server_agree_and_verification_scores_them(study):
    root, day = study("scotland-toxin"), "2022-07-20"
    run(root, "habcast", "forecast", "--date", "2022-07-19", "--through", day)
    issued = pd.read_csv(root / f"forecasts/{day}/places.csv").query("status != 'not covered'")
    body = json.loads(run(root, "habcast", "request", "--domain", "coast", "--date", day))
    with serving(root, "models:/habcast-scotland-toxin-coast@champion") as client:
        served = pd.DataFrame(client.post("/invocations", json=body).json()["predictions"]["places"])
    keys = ["site", "level", "first_lead", "last_lead"]
    for table in (served, habcast.open_workspace(root).forecast(day).places):
        both = issued.merge(table, on=keys)
        assert len(both) == len(issued) and both.probability_x.max() > 0.5 and both.probability_x.isna().any()
        pd.testing.assert_series_equal(both.probability_x, both.probability_y, check_names=False, atol=1e-6)

    assert "stations" in run(root, "habcast", "verify")
    scores = pd.DataFrame(read_json(root / "forecasts/verification/scores.json")["place_scores"])
    assert set(scores.level) == {80, 160} and scores.cases.sum() > 100


def test_years_after_the_last_sample_nothing_is_low(study):
    root = study("maine")
    assert "No forecast" in run(root, "sh", "-c", "habcast forecast --date 2026-12-01; test $? = 1")
    assert set(pd.read_csv(root / "forecasts/2026-12-01/sites.csv").status) == {"unknown"}
