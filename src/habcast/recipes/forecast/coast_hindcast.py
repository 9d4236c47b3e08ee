"""A held-out season of the whole coast: its cells, sites and areas. This runs on a worker."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from habcast.grid.cubes import CubeInputs
from habcast.observations.checked import open_records
from habcast.observations.view import Observations
from habcast.recipes.forecast.area_fits import area_model
from habcast.recipes.forecast.area_rows import AreaFold
from habcast.recipes.forecast.baselines import Baselines, Trees
from habcast.recipes.forecast.coast import CoastTest, Tested
from habcast.recipes.forecast.ensemble import Ensemble
from habcast.recipes.forecast.fits import as_network, assemble
from habcast.recipes.forecast.hindcast import views_of
from habcast.recipes.forecast.rows import issue_days, spells
from habcast.recipes.forecast.trained import fitted
from habcast.recipes.jobs import load_arrays
from habcast.scoring.hindcasts import MODEL, SHOWN_LEADS, TREES, by_valid_day, make_hindcast, with_doubt
from habcast.seasons import DAY, Season, days_from
from habcast.serving.areas import AreaModel
from habcast.serving.forecast import NO_DOUBT
from habcast.serving.forecast_model import ForecastModel
from habcast.serving.place_forecast import PlaceForecast


class Collected:
    """Each forecast's chances and doubts for some places, as they come."""

    def __init__(self) -> None:
        self.chances: dict[str, list[np.ndarray]] = defaultdict(list)
        self.doubts: dict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, name: str, forecast: PlaceForecast) -> None:
        self.chances[name].append(forecast.probability)
        self.doubts[name].append(forecast.doubt != NO_DOUBT)

    def last(self, days: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        chances, doubts = (
            {name: np.concatenate(parts)[-days:] for name, parts in found.items()}
            for found in (self.chances, self.doubts)
        )
        return chances, doubts


def hindcast_season(
    test: CoastTest, year: int, ensemble: Path | None, area_fit: Path, hidden: tuple[int, ...]
) -> Tested:
    """Neither network has seen the season. Without an `ensemble`, only its areas are forecast."""
    about, season, stored = test.about, test.about.calendar.season(year), load_arrays(area_fit)
    observations, sites, areas = open_records(test.workspace.checked), Collected(), Collected()
    issued = days_from(season.first - DAY, season.last - DAY)
    area_network = AreaModel(about.design, test.sea_fraction > 0, stored, as_network(area_model(stored)))
    cells = None
    if ensemble:
        about, arrays = fitted(test.workspace, about, pooled := Ensemble.load(ensemble), test.sea_fraction)
        model = ForecastModel(about, stored | arrays, as_network(assemble(pooled)), area_network.network)
        cells = _whole_grid(test, model, Baselines.load(ensemble), observations, season, sites, areas)
    elif test.areas:
        for name, view in views_of(observations, season).items():
            areas.add(name, area_network.forecast(view, test.areas, about.rules, issued))
    if test.areas:
        fold = AreaFold.open(test.area_rows, test.workspace.pool / "rows", hidden)
        trees = Trees.fit(fold.scaler.apply(fold.features), fold.rows["target"] > 0, fold.rows["weight"])
        rival = replace(area_network, network=lambda inputs: trees.chances(inputs["areas"]))
        areas.chances[TREES].append(rival.forecast(observations, test.areas, about.rules, issued).probability)
    return Tested(cells, sites.last(len(issued)), areas.last(len(issued)))


def _whole_grid(
    test: CoastTest,
    model: ForecastModel,
    baselines: Baselines,
    observations: Observations,
    season: Season,
    sites: Collected,
    areas: Collected,
) -> xr.Dataset:
    """Adds to `sites` and `areas`. Returns the daily maps where the truth is known, by which the gate judges."""
    about, issued, days = model.about, issue_days(season), model.about.calendar.days([season.year])
    with xr.open_dataset(test.workspace.region_cube(season.year)) as stored:
        cube = stored.drop_vars("near").load()
    row, column, _ = about.box.locate(test.lat, test.lon)
    maps = []
    for name, view in views_of(replace(observations, inputs=CubeInputs(cube, about.box)), season).items():
        for spell in spells(issued, model.sea.size):
            prepared = model.prepare(view, spell)
            forecast = model.finish(prepared, model.network(prepared.inputs))
            sites.add(name, model.at_sites(forecast, test.lat, test.lon))
            if test.areas:
                areas.add(name, model.at_areas(forecast, view, test.areas, about.rules))
            if name == MODEL:
                sites.chances[TREES].append(baselines.at_sites(prepared.inputs["cells"][:, row, column]))
                maps.append((forecast.probability.astype("f4"), forecast.warning, forecast.doubt[:, None] != NO_DOUBT))
    truth = cube.sel(time=days)
    probability, warning, doubted = (
        by_valid_day(np.concatenate(part), issued, days, SHOWN_LEADS) for part in zip(*maps, strict=True)
    )
    known = truth.observed.values > 0
    found = make_hindcast(truth, SHOWN_LEADS, {MODEL: (np.where(known, probability, np.nan), warning & known)})
    return with_doubt(found, {MODEL: doubted & known})
