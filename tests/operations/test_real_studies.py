import io
import json
import sys

import pandas as pd
import pytest
import xarray as xr

from habcast.files import read_json
from tests.support import run, served_as_keras, serving


def test_the_paper_recipe_on_korean_records(shared, tmp_path):
    root = tmp_path / "korea"
    run(tmp_path, "habcast", "init", root, "--study", "korea", "--data", shared / "data/korea", "--recipe", "paper")
    run(root, "dvc", "repro")
    cubes = [xr.load_dataset(root / f"build/cubes/{domain}.nc") for domain in "ABC"]
    assert sum(int((cube.bloom * cube.observed).sum()) for cube in cubes) == 1151
    assert set(cubes[0].time.dt.year.values) == {2018, 2019, 2020, 2021}
    for domain in "ABC":
        assert served_as_keras(root, "korea", domain, "2019-09-02")["simulated"] is False


@pytest.mark.parametrize(("study", "day"), [("korea", "2019-09-02"), ("florida", "2016-10-10")])
def test_forecasts_beat_the_independent_scorers_baselines(shared, tmp_path, study, day):
    root = tmp_path / study
    run(tmp_path, "habcast", "init", root, "--study", study, "--data", shared / "data" / study)
    run(root, "dvc", "repro")
    printed = run(root, sys.executable, shared / "skill/referee.py", study, "reports/hindcasts.parquet")
    ours = read_json(root / "reports/metrics.json")
    for lead, table in pd.read_csv(io.StringIO(printed), index_col="forecast").groupby("lead_days"):
        assert table.average_precision.idxmax() == table.brier_skill.idxmax() == "hindcasts", printed
        assert ours[f"lead_{lead}"]["average_precision"] == pytest.approx(table.average_precision.hindcasts, abs=0.002)

    run(root, "habcast", "forecast", "--date", day)
    body = json.loads(run(root, "habcast", "request", "--domain", "B", "--date", day))
    with serving(root, f"models:/habcast-{study}-B@champion") as client:
        reply = client.post("/invocations", json=body).json()["predictions"]
    issued = xr.load_dataset(root / f"forecasts/{day}/forecast.nc").probability.squeeze()
    cells = issued.sel(lat=reply["lat"], lon=reply["lon"], method="nearest").fillna(0)
    assert abs(cells.values - reply["probability"]).max() < 1e-6 < cells.max()
