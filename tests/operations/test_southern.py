import numpy as np
import pandas as pd
import xarray as xr

from habcast.files import read_json
from tests.support import SMALL, edit_params, run

TASMANIA = {
    "study.timezone": "Australia/Hobart",
    "study.months": [11, 12, 1, 2, 3],
    "study.years": [2020, 2021, 2022],
    "forecast.test_from": 2022,
    "grid": {"south": -43.7, "north": -43.1, "west": 146.9, "east": 147.7, "cell_lat": 0.027, "cell_lon": 0.037},
    "domains": {"A": {"name": "Huon", "south": -43.5, "west": 147.0}},
}


def test_a_southern_summer_is_one_season(tmp_path):
    run(tmp_path, "habcast", "init", root := tmp_path / "south")
    edit_params(root, SMALL | TASMANIA)
    run(root, "habcast", "simulate")
    run(root, "dvc", "repro")

    tested = pd.read_parquet(root / "reports/hindcasts.parquet").valid_date
    assert (tested.min(), tested.max()) == (pd.Timestamp("2022-11-01"), pd.Timestamp("2023-03-31"))
    season, issued = (np.load(root / f"build/pool/rows/{name}.npy") for name in ("season", "issue_day"))
    days = pd.Series(issued.astype("datetime64[D]")).groupby(season).agg(["min", "max"])
    assert days.index.tolist() == [2020, 2021, 2022]
    assert (days["min"].dt.year == days.index).all() and (days["max"].dt.year == days.index + 1).all()
    assert "Season 2022/23" in (root / "reports/report.html").read_text("utf-8")

    run(root, "habcast", "forecast", "--date", "2022-12-29", "--through", "2023-01-02")
    maps = xr.load_dataset(root / "forecasts/2022-12-29/forecast.nc")
    assert maps.in_season.all() and maps.valid_time[-1] == pd.Timestamp("2023-01-05") and maps.probability.count()
    run(root, "habcast", "verify")
    assert read_json(root / "forecasts/verification/scores.json")["scores"][0]["days"] >= 3
