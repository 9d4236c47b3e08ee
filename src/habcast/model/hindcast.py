"""A held-out season of one domain, forecast day by day beside the baselines."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from habcast.grid.labels import season_days
from habcast.model.baselines import logistic, persistence
from habcast.model.ensemble import Ensemble, Member
from habcast.model.features import LEADS
from habcast.model.history import Reports
from habcast.model.jobs import call, load_arrays
from habcast.model.samples import issue_dates, season_features
from habcast.model.scaling import network_inputs
from habcast.workspace import Workspace

MODEL, FROM_TEXT = "habcast", "habcast from place names"
BASELINES = ("climatology", "persistence", "logistic")


def hindcast(
    workspace: Workspace,
    executor: Executor,
    *,
    domain: str,
    cube: xr.Dataset,
    sightings: pd.DataFrame,
    ensemble: Path,
    local: Member | None,
    year: int,
) -> xr.Dataset:
    params, box = workspace.params, workspace.params.box(domain)
    pooled, window = Ensemble.load(ensemble), params.grid.region.window(box)
    records = {MODEL: sightings[~sightings.inferred]}
    if (sightings.inferred & (sightings.date.dt.year == year)).any():
        records[FROM_TEXT] = sightings[sightings.inferred]
    inputs = []
    for table in records.values():
        found = season_features(
            params,
            workspace.coast,
            Reports.from_table(table),
            lambda name, _, days: cube[name].sel(time=days).values,
            box,
            year,
        )
        inputs.append(network_inputs(found, pooled.habitat[window], pooled.scaler))
    outputs = executor.submit(call, "forecast_fits.predict", {"ensemble": ensemble, "local": local, "inputs": inputs})

    issued, days, fitted = (
        issue_dates(params, year),
        season_days(params, [year]),
        load_arrays(ensemble.with_name("baselines.npz")),
    )
    past = cube.sel(time=slice(issued[0] - pd.Timedelta(days=14), issued[-1]))
    looked = (past.observed.values > 0) | (params.labels.kind == "presence-only")
    forecasts = {name: (p, pooled.thresholds) for name, p in zip(records, outputs.result(), strict=True)} | {
        "climatology": (fitted["climatology"][window][..., None], np.inf),
        "persistence": (persistence(past.bloom.values, looked)[-len(issued) :, ..., None], 0.5),
        "logistic": (logistic(fitted, inputs[0]["cells"]), fitted["thresholds"]),
    }

    def by_valid_day(values: np.ndarray) -> np.ndarray:
        values = np.broadcast_to(values, (len(issued), *box.shape, len(LEADS)))
        leads = [values[issued.get_indexer(days - pd.Timedelta(days=lead)), ..., n] for n, lead in enumerate(LEADS)]
        return np.stack(leads) * (cube.sea_fraction.values > 0)

    probability = np.stack([by_valid_day(p) for p, _ in forecasts.values()])
    warning = np.stack([by_valid_day(p >= cut) for p, cut in forecasts.values()])
    return scored(cube.sel(time=days), list(forecasts), LEADS, probability, warning)


def scored(
    truth: xr.Dataset, names: list[str], leads: tuple[int, ...], probability: np.ndarray, warning: np.ndarray
) -> xr.Dataset:
    """Forecasts as (forecast, lead, valid day, row, column), with what was then observed."""
    dims = "forecast", "lead", "time", "lat", "lon"
    table = truth[["bloom", "observed", "sea_fraction"]].assign_coords(forecast=names, lead=list(leads))
    return table.assign(probability=(dims, probability.astype("f4")), warning=(dims, warning.astype("i1")))
