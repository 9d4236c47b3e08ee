import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.files import read_json
from tests.operations import evidence_cases
from tests.support import run, served_as_keras, serving

# Average precision of release 0.1.0 at 1, 3 and 7 days.
RELEASED = {"korea": {1: 0.340, 3: 0.217, 7: 0.131}, "florida": {1: 0.708, 3: 0.663, 7: 0.617}}
SLACK = 0.035  # With three bloom seasons, small changes to the features move Korea's scores by up to 0.03.


@pytest.fixture(scope="module")
def study(shared, built):
    def train(name):
        def make(root):
            run(root.parent, "habcast", "init", root, "--study", name, "--data", shared / "data" / name)
            run(root, "dvc", "repro")

        return built(name, make)

    return train


def test_the_paper_recipe_on_korean_records(shared, tmp_path):
    root = tmp_path / "korea"
    run(tmp_path, "habcast", "init", root, "--study", "korea", "--data", shared / "data/korea", "--recipe", "paper")
    run(root, "dvc", "repro")
    cubes = [xr.load_dataset(root / f"build/cubes/{domain}.nc") for domain in "ABC"]
    assert sum(int((cube.bloom * cube.observed).sum()) for cube in cubes) == 1151
    assert set(cubes[0].time.dt.year.values) == {2018, 2019, 2020, 2021}
    for domain in "ABC":
        assert served_as_keras(root, "korea", domain, "2019-09-02")["simulated"] is False
    assert "not calibrated" in run(root, "habcast", "forecast", "--date", "2019-09-02")
    assert xr.load_dataset(root / "forecasts/2019-09-02/forecast.nc").probability.min() >= 0.05


@pytest.mark.parametrize(("name", "day"), [("korea", "2019-09-02"), ("florida", "2016-10-10")])
def test_forecasts_beat_the_independent_scorers_baselines(shared, study, name, day):
    root = study(name)
    printed = run(root, sys.executable, shared / "skill/referee.py", name, "reports/hindcasts.parquet")
    ours = read_json(root / "reports/metrics.json")
    for lead, table in pd.read_csv(io.StringIO(printed), index_col="forecast").groupby("lead_days"):
        assert table.average_precision.idxmax() == table.brier_skill.idxmax() == "hindcasts", printed
        assert table.average_precision.hindcasts >= RELEASED[name][lead] - SLACK, printed
        # That scorer takes a typhoon day, and a day of blooms known only by name, for quiet water.
        assert ours[f"lead_{lead}"]["average_precision"] == pytest.approx(table.average_precision.hindcasts, abs=0.02)

    run(root, "habcast", "forecast", "--date", day)
    body = json.loads(run(root, "habcast", "request", "--domain", "B", "--date", day))
    with serving(root, f"models:/habcast-{name}-B@champion") as client:
        reply = client.post("/invocations", json=body).json()["predictions"]
    issued, sea = xr.load_dataset(root / f"forecasts/{day}/forecast.nc").probability, ~np.array(reply["land"])
    cells = issued.sel(lat=reply["lat"], lon=reply["lon"], method="nearest").values[:, sea]
    np.testing.assert_array_equal(cells, np.array(reply["probability"], float)[:, sea])
    assert np.nanmax(cells) > 0.2


def test_caution_costs_few_days_of_the_korean_seasons(study):
    for years in (range(2018, 2022), range(2010, 2022)):
        assert 0 < evidence_cases.share_of_days_doubted(study("korea"), years) <= 0.05


def test_farms_and_counties_beat_the_independent_scorers_baselines(shared, study):
    root = study("korea")

    def scored(task, folder="reports"):
        printed = run(root, sys.executable, shared / "skill/places.py", task, f"{folder}/place_hindcasts.parquet")
        return pd.read_csv(io.StringIO(printed), index_col="forecast")

    for task in ("farms-3", "farms-7", "counties-100"):
        table = scored(task)
        assert table.average_precision.idxmax() == table.brier_skill.idxmax() == "hindcasts", table
    densest = scored("counties-1000")[["average_precision", "brier_skill"]]  # where the model only ties the baselines
    assert (densest.loc["hindcasts"] > densest.max() - 0.02).all(), densest
    assert scored("farms-3", "reports/text_only").average_precision.idxmax() == "hindcasts"

    run(root, "habcast", "forecast", "--date", "2019-09-02")
    places = pd.read_csv(root / "forecasts/2019-09-02/places.csv")
    assert places.probability.notna().all() and places.groupby("place").site.nunique().to_dict() == {
        "site": 208,
        "area": 10,
    }
    body = json.loads(run(root, "habcast", "request", "--domain", "coast", "--date", "2019-09-02"))
    with serving(root, "models:/habcast-korea-coast@champion") as client:
        served = pd.DataFrame(client.post("/invocations", json=body).json()["predictions"]["places"])
    both = places.merge(served, "left", ["site", "level", "last_lead"])
    np.testing.assert_allclose(both.probability_x, both.probability_y, atol=1e-6)
    total = {
        row["forecast"]: row for row in read_json(root / "build/models/coast/table_4.json") if row["domain"] == "Total"
    }
    assert total["habcast"]["mean_iu"] > total["persistence"]["mean_iu"] > 75


@pytest.mark.parametrize(("name", "site"), [("korea", (34.56, 127.72)), ("florida", (27.3, -82.6))])
def test_spoilt_records_never_read_low(shared, study, tmp_path, name, site):
    run(tmp_path, "cp", "-R", study(name), root := tmp_path / name)
    with serving(root, f"models:/habcast-{name}-coast@champion") as server:
        getattr(evidence_cases, f"check_{name}")(evidence_cases.Trial(root, shared, server, site))
