"""The cases by which the gate judges a model of maps: its cells, sites and areas."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.grid.places import Area, Sites
from habcast.observations.checked import open_readings, open_records
from habcast.observations.truth import area_truth, labelled_seasons, site_truth, truth
from habcast.observations.view import Observations
from habcast.recipes.forecast.rows import issue_days, spells
from habcast.scoring.hindcasts import MODEL, SHOWN_LEADS, by_valid_day, scorable
from habcast.scoring.place_hindcasts import Outcomes
from habcast.seasons import DAY, Season
from habcast.serving.bundle import open_model
from habcast.serving.forecast import NO_DOUBT
from habcast.serving.model import MapModel
from habcast.serving.paper_model import PaperModel
from habcast.serving.place_forecast import PlaceForecast
from habcast.sources.place_lists import load_place_lists
from habcast.targets import windows
from habcast.tracking.gate import NEWEST_SEASONS, GateCases
from habcast.workspace import Workspace

CELLS, SITES, AREAS = "cells", "sites", "areas"
MOST_SITES = 200
SAME_DAY = (0,)


def map_cases(workspace: Workspace, bundle: Path) -> GateCases:
    params, model = workspace.params, cast(MapModel, open_model(bundle))
    observations = replace(open_records(workspace.checked), inputs=open_readings(workspace.checked, params))
    areas, served = load_place_lists(workspace).areas if model.area_network else [], defaultdict(list)
    for year in labelled_seasons(params, observations.records).positioned[-NEWEST_SEASONS:]:
        season = params.study.calendar.season(year)
        if isinstance(model, PaperModel):
            served[CELLS].append(_same_day(params, model, observations, season))
        else:
            for kind, table in _forecasts(params, model, observations, season, areas):
                served[kind].append(table)
    with xr.open_dataset(bundle / "hindcast.nc") as stored:
        tested = scorable(stored.sel(forecast=MODEL).load())
    outcome = np.where(tested.observed.values > 0, tested.bloom.values > 0, np.nan)
    held_out = _cells(params, model, tested.lead.values, tested.indexes["time"], tested.probability.values, outcome)
    return GateCases({kind: pd.concat(parts, ignore_index=True) for kind, parts in served.items()}, {CELLS: held_out})


def _forecasts(
    params: Params, model: MapModel, observations: Observations, season: Season, areas: Sequence[Area]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Forecasts made in doubt are left out. Only the high ones of those are known, and would flatter any score."""
    about, labels, issued, around = model.about, params.labels, issue_days(season), Outcomes.days(season)
    lat, lon = _sites(model)
    maps, at_sites, at_areas = [], [], []
    for spell in spells(issued, model.sea.size):
        forecast = model.forecast(observations, spell)
        maps.append(np.where(forecast.doubt[:, None] == NO_DOUBT, forecast.probability, np.nan).astype("f4"))
        at_sites.append(model.at_sites(forecast, lat, lon))
        if areas:
            at_areas.append(model.at_areas(forecast, observations, areas, about.rules))
    days = params.study.calendar.days([season.year])
    chances = by_valid_day(np.concatenate(maps), issued, days, SHOWN_LEADS)
    yield CELLS, _cells(params, model, SHOWN_LEADS, days, chances, _cell_outcomes(params, model, observations, days))
    if about.design.levels and about.design.radius_km == labels.site_radius_km:
        sites, by_names = Sites(lat, lon, labels.site_radius_km), np.zeros(len(around), bool)
        daily = site_truth(params, observations, sites, labels.all_levels, around, by_names)
        yield SITES, _places(params, season, at_sites, daily, _numbers(params, lat, lon))
    if areas:
        daily = area_truth(params, observations, areas, labels.all_levels, around)
        yield AREAS, _places(params, season, at_areas, daily, np.arange(len(areas)))


def _same_day(params: Params, model: MapModel, observations: Observations, season: Season) -> pd.DataFrame:
    days = params.study.calendar.days([season.year])
    outcome = _cell_outcomes(params, model, observations, days)
    chances = np.full(outcome.shape, np.nan)
    for number in np.flatnonzero((outcome > 0).any(axis=(1, 2))):  # it is trained on days with a bloom alone
        with suppress(HabcastError):  # the day lacks an input
            chances[number] = model.reply(model.request(observations, days[number], params.rules))["probability"][0]
    return _cells(params, model, SAME_DAY, days, chances[None], outcome)


def _sites(model: MapModel) -> tuple[np.ndarray, np.ndarray]:
    """The centres of some cells, on the shore if there is one."""
    shore = model.sea & (model.arrays["sea_fraction"] < 1)
    cells = np.argwhere(shore if shore.any() else model.sea)
    row, column = cells[:: 1 + len(cells) // MOST_SITES].T
    return model.about.box.lats[row], model.about.box.lons[column]


def _numbers(params: Params, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """A cell has the same number in every model's box."""
    row, column, _ = params.grid.region.locate(lat, lon)
    return row * params.grid.region.columns + column


def _cell_outcomes(params: Params, model: MapModel, observations: Observations, days: pd.DatetimeIndex) -> np.ndarray:
    found = truth(params, observations, model.about.box, days, np.zeros(len(days), bool))
    return np.where(found.observed, found.bloom > 0, np.nan)


def _cells(
    params: Params,
    model: MapModel,
    leads: Sequence[int] | np.ndarray,
    days: pd.DatetimeIndex,
    chances: np.ndarray,
    outcome: np.ndarray,
) -> pd.DataFrame:
    """`chances` is (lead, day, row, column)."""
    at = lead, day, row, column = np.nonzero(~np.isnan(chances + outcome) & model.sea)
    place = _numbers(params, model.about.box.lats[row], model.about.box.lons[column])
    keys = {"place": place, "level": params.labels.level, "lead": np.array(leads)[lead], "day": days.as_unit("us")[day]}
    return pd.DataFrame(keys | {"probability": chances[at], "outcome": outcome[day, row, column].astype("f4")})


def _places(
    params: Params, season: Season, forecasts: Sequence[PlaceForecast], daily: np.ndarray, numbers: np.ndarray
) -> pd.DataFrame:
    """At those of the model's levels that the study still has."""
    outcomes = Outcomes.of(season, daily, sampled=params.rules.sampled)
    trusted = [np.where(part.doubt[:, None] == NO_DOUBT, part.probability, np.nan) for part in forecasts]
    chances, parts = np.concatenate(trusted)[-len(outcomes.issued) :], []
    asked = windows(params.labels.all_levels, forecasts[0].targets[0].place)
    for number, target in enumerate(forecasts[0].targets):
        if target in asked:
            chance, outcome = chances[:, number], outcomes.reached[:, asked.index(target)]
            at = day, place = np.nonzero(~np.isnan(chance + outcome))
            keys = {"place": numbers[place], "level": target.level, "lead": target.last_lead}
            known = {"day": outcomes.issued[day] + target.last_lead * DAY, "probability": chance[at]}
            parts.append(pd.DataFrame(keys | known | {"outcome": outcome[at]}))
    return pd.concat(parts)
