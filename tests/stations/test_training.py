"""What training may see of a held-out season, and the inputs that it is given."""

import numpy as np
import pandas as pd
import xarray as xr

from habcast.observations.readings import STATION_DAYS, Readings
from habcast.observations.truth import Seasons
from habcast.recipes.stations.folds import StationData
from habcast.recipes.stations.rows import write_rows
from habcast.workspace import Workspace
from tests.stations.made import PARAMS, records, results_table

YEARS = [2019, 2020, 2021, 2022]
NO_READINGS = pd.DataFrame(columns=list(STATION_DAYS)).astype(STATION_DAYS)


def training_data(folder, table, fields=()):
    settings = PARAMS.forecast.model_copy(update={"inputs": ["chlorophyll"] * bool(fields)})
    rows = records(*table[["site", "date", "DSP (µg/kg)"]].itertuples(index=False))
    workspace = Workspace(folder, PARAMS.model_copy(update={"forecast": settings}))
    write_rows(workspace, rows, Readings(PARAMS.grid, NO_READINGS, fields), Seasons(YEARS, []), folder)
    return StationData(folder)


def test_a_held_out_season_shapes_nothing_that_is_trained_on(tmp_path):
    table = results_table(YEARS)
    spoilt = table.assign(**{"DSP (µg/kg)": table["DSP (µg/kg)"].mask(table.date.str.startswith("2020"), 900)})
    seen = []
    for name, results in {"sound": table, "spoilt": spoilt}.items():
        fold = training_data(tmp_path / name, results).fold((2020,))
        rows = fold.data.rows.where(fold.training_rows())
        seen.append([*fold.inputs(rows), rows.target, fold.habitat(), *fold.scaler, fold.inputs(fold.data.rows)[1]])
        assert set(rows.season) == {2019, 2021, 2022}
    assert [np.array_equal(*pair) for pair in zip(*seen, strict=True)] == [True] * 6 + [False]


def test_a_satellite_product_reaches_the_stations_through_its_gaps(tmp_path):
    days, lat, lon = pd.date_range("2019-03-01", "2021-12-31"), np.arange(55.5, 57, 0.25), np.arange(-6.5, -4, 0.25)
    values = np.broadcast_to(days.month.to_numpy(float)[:, None, None], (len(days), len(lat), len(lon)))
    cloudy = np.random.default_rng(0).random(values.shape) < 0.8
    field = xr.Dataset(
        {"chlorophyll": (("time", "lat", "lon"), np.where(cloudy, np.nan, values))},
        {"time": days, "lat": lat, "lon": lon},
    )
    data = training_data(tmp_path / "rows", results_table(YEARS), [field])
    shown = data.features(data.rows, data.tally(())).cells[:, data.groups == "chlorophyll"]
    given, month = data.rows.season < 2022, pd.DatetimeIndex(data.rows.issue_day.astype("datetime64[D]")).month
    assert np.isnan(shown[~given]).all() and np.corrcoef(shown[given, 2], month[given])[0, 1] > 0.95
