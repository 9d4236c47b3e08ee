"""Made-up hindcasts."""

import numpy as np
import pandas as pd
import xarray as xr

from habcast.scoring.hindcasts import BASELINES, MODEL, make_hindcast


def hindcast(bloom, probability, start="2019-07-01"):
    """`probability` is (lead, day, row, column). The baselines all say 0.1."""
    dims = "time", "lat", "lon"
    coords = {"time": pd.date_range(start, periods=len(bloom)), "lat": range(3), "lon": range(3)}
    truth = xr.Dataset({"bloom": (dims, bloom * 1.0), "observed": (dims, np.ones(bloom.shape))}, coords)
    every = {MODEL: probability} | dict.fromkeys(BASELINES, np.full(probability.shape, 0.1))
    forecasts = {name: (chance, chance >= 0.5) for name, chance in every.items()}
    leads = tuple(range(1, len(probability) + 1))
    return make_hindcast(truth.assign(sea_fraction=truth.observed[0]), leads, forecasts)
