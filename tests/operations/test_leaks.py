"""The whole pipeline, with the future of a held-out season changed."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.support import repro


def test_later_observations_of_a_held_out_season_leave_a_hindcast_unchanged(workspace, trained):
    cut, path = "2023-09-15", next((workspace / "data/sightings").iterdir())
    table = pd.read_csv(path, dtype=str)
    later = table.iloc[:, 0] > cut
    table.loc[later, table.columns[[2, 3, 6]]] = "Cochlodinium polykrikoides", "1~9000", "[127.15,34.4],[127.7,34.5]"
    table.to_csv(path, index=False)
    for ocean in (workspace / "data/hycom").rglob("*2023*.nc*"):
        data = xr.load_dataset(ocean, drop_variables="tau")
        data["water_temp"].values[data.time.values > np.datetime64(f"{cut}T21:00")] -= 2
        data.to_netcdf(ocean)
    assert {"region", "pool"} <= set(repro(workspace, "evaluate"))

    before, after = (pd.read_parquet(root / "reports/hindcasts.parquet") for root in (trained, workspace))
    both = before.merge(after, "outer", ["domain", "valid_date", "lead_days", "lat", "lon"])
    issued = both.valid_date - pd.to_timedelta(both.lead_days, "D") <= cut
    changed = (both.probability_x != both.probability_y) | (both.warning_x != both.warning_y)
    assert issued.any() and not changed[issued].any() and changed[~issued].mean() > 0.4
    before, after = (pd.read_parquet(root / "reports/place_hindcasts.parquet") for root in (trained, workspace))
    both = before.merge(after, "outer", ["site", "issue_date", "last_lead", "level"])
    issued, changed = both.issue_date <= cut, both.probability_x != both.probability_y
    assert set(both.place_x[issued]) == {"site", "area"} and not changed[issued].any() and changed[~issued].mean() > 0.4
    cubes = [xr.load_dataset(root / "build/cubes/A.nc").sea_water_temperature for root in (trained, workspace)]
    assert float((cubes[0] - cubes[1]).sel(time="2023-09-20").mean()) == pytest.approx(2, abs=0.01)
