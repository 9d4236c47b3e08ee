"""The forecast network on the paper's own ground: tomorrow's map of the domains, where positions are inferred.

The model in service forecasts reported positions, and an inferred map is another thing. So the same network is fitted
again to those maps, with its features made from them, and with the last two maps themselves. This runs on a worker.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from habcast.evidence.doubt import MAX_LAG, report_age
from habcast.grid.cubes import make_cube
from habcast.observations.checked import open_records
from habcast.observations.truth import Seasons, truth
from habcast.observations.view import Observations
from habcast.recipes.forecast.ensemble import Setting, warning_thresholds
from habcast.recipes.forecast.fits import train_setting, trainer_of
from habcast.recipes.forecast.rows import design_of
from habcast.recipes.training import Batch, base_logits, glorot
from habcast.scoring.hindcasts import MODEL, PERSISTENCE, make_hindcast, persistence
from habcast.seasons import DAY, day_numbers
from habcast.serving.features import MARGIN, features
from habcast.serving.inputs import reports_of
from habcast.serving.scaling import Scaler
from habcast.sources.places.confidence import CUT
from habcast.workspace import Workspace

GROUPS = ("sightings", "density", "feed", "habitat")  # those that the search always uses


class DomainDays(NamedTuple):
    cube: xr.Dataset  # `bloom` is 0 or 1
    before: np.ndarray  # (day, row, column): the last map that was known the day before
    maps: np.ndarray  # (day, row, column, 5, 5, channel)
    cells: np.ndarray  # (day, row, column, channel)


def hindcast_inferred_maps(workspace: Workspace, seasons: Seasons) -> dict[str, xr.Dataset]:
    """Each domain's hindcast of the days with a bloom in any of them, each season held out in turn."""
    params, observations = workspace.params, open_records(workspace.checked)
    calendar = params.study.calendar
    days = calendar.days([*seasons.named, *seasons.positioned])
    by_names, blooming = np.isin(calendar.year_of(days), seasons.named), np.zeros(len(days), bool)
    for domain in params.domains:
        found = truth(params, observations, params.box(domain), days, by_names)
        blooming |= ((found.bloom >= CUT) & found.observed).any(axis=(1, 2))
    # It also learns from the day after each bloom, or it would never see one end.
    shown = blooming | np.roll(blooming, 1)
    domains = [_domain_days(workspace, observations, name, days, by_names, shown) for name in params.domains]
    year = calendar.year_of(days[shown])
    if len(np.unique(year)) < 2:
        return {}
    bloom, observed = (
        np.stack([part.cube[name].values > 0 for part in domains], axis=1) for name in ("bloom", "observed")
    )
    known = observed & np.stack([part.cube.sea_fraction.values > 0 for part in domains])
    at = day, *_ = np.nonzero(known)
    maps, cells = (np.stack([getattr(part, name) for part in domains], axis=1)[at] for name in ("maps", "cells"))
    chance, warning = np.zeros(bloom.shape, "f4"), np.zeros(bloom.shape, bool)
    for held_out in np.unique(year):
        usual = np.empty(bloom.shape, "f4")
        for own in np.unique(year):  # a day's own season is left out, as a new one would be
            others = ~np.isin(year, [own, held_out])
            usual[year == own] = np.sqrt(bloom[others].sum(axis=0) / max(int(others.sum()), 1))
        tested = year[day] == held_out
        chances, threshold = _fit(workspace, maps, np.column_stack([cells, usual[at]]), bloom[at], ~tested)
        where = tuple(axis[tested] for axis in at)
        chance[where], warning[where] = chances[tested], chances[tested] >= threshold
    return {
        name: make_hindcast(
            part.cube,
            (1,),
            {MODEL: (chance[None, :, n], warning[None, :, n]), PERSISTENCE: (part.before[None], part.before[None] > 0)},
        ).isel(time=blooming[shown])
        for n, (name, part) in enumerate(zip(params.domains, domains, strict=True))
    }


def _domain_days(
    workspace: Workspace,
    observations: Observations,
    domain: str,
    days: pd.DatetimeIndex,
    by_names: np.ndarray,
    shown: np.ndarray,
) -> DomainDays:
    params, box, rules = workspace.params, workspace.params.box(domain), workspace.params.rules
    found, evidence = truth(params, observations, box, days, by_names), observations.evidence
    marked = (found.bloom >= CUT).astype("f4")
    sure = _earlier(persistence(found.bloom, found.observed | (marked > 0)), days)
    before = (sure >= CUT).astype("f4")
    # How firmly each cell was marked, and how steady the map has been.
    earlier = _earlier(before, days)
    kept = (before * earlier).sum(axis=(1, 2)) / np.maximum(np.maximum(before, earlier).sum(axis=(1, 2)), 1)
    own_cell = np.stack([before, earlier, np.sqrt(sure), before * kept[:, None, None]], axis=-1)[shown]
    cube = make_cube(box, days, {}, found._replace(bloom=marked), workspace.coast.sea_fraction(box))
    reports = reports_of(evidence.assign(credence=(evidence.confidence >= CUT).astype(float)), rules)
    design, surroundings = replace(design_of(params), inputs=()), workspace.coast.sea_fraction(box.grown(MARGIN))
    maps, cells, year = [], [], params.study.calendar.year_of(days)
    for own in np.unique(year[shown]):
        issued = day_numbers(days[shown & (year == own)] - DAY)
        lag = np.minimum(report_age(evidence, observations.covered, rules, issued), MAX_LAG)
        seen = features(design, box, issued - lag, reports, {}, surroundings)
        maps.append(np.moveaxis(sliding_window_view(seen.maps, (2 * MARGIN + 1,) * 2, axis=(1, 2)), 3, -1))
        cells.append(seen.cells[..., np.isin(seen.groups, GROUPS)])
    channels = np.concatenate([np.concatenate(cells), own_cell], axis=-1, dtype="f4")
    return DomainDays(cube.isel(time=shown), before[shown], np.concatenate(maps), channels)


def _earlier(maps: np.ndarray, days: pd.DatetimeIndex) -> np.ndarray:
    """The day before's, and nothing on a season's first day."""
    return np.roll(maps, 1, axis=0) * (np.diff(day_numbers(days), prepend=0) == 1)[:, None, None]


def _fit(
    workspace: Workspace, maps: np.ndarray, cells: np.ndarray, bloom: np.ndarray, seen: np.ndarray
) -> tuple[np.ndarray, float]:
    """Every row's chance, and the threshold that is best for the rows that were `seen`. Nothing is searched."""
    settings, seed = workspace.params.forecast, workspace.params.seed
    setting = Setting(settings.layers[0], settings.filters[0], settings.epochs[0], settings.weight_decay[0], ())
    target = bloom.astype("f4")[:, None, None, None]
    inputs = maps, Scaler.fit(cells[seen]).apply(cells)[:, None, None]
    everything = Batch(inputs, target, np.ones_like(target))
    training = Batch(tuple(values[seen] for values in inputs), target[seen], everything.weight[seen])
    trainer = trainer_of(cells.shape[1], 1, setting.layers, setting.filters)
    *start, kernel, _ = glorot(trainer.model, np.random.default_rng(seed))
    fitted = train_setting(trainer, training, everything, [*start, 0 * kernel, base_logits(training)], setting, seed)
    chances = expit(fitted["logits"])
    return chances[:, 0], warning_thresholds(chances[seen], target[seen, 0, 0], everything.weight[seen, 0, 0])[0]
