"""A held-out season of one domain, forecast day by day beside the baselines."""

from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from habcast.observations.view import Observations
from habcast.recipes.forecast.baselines import Baselines
from habcast.recipes.forecast.rows import issue_days
from habcast.scoring import hindcasts
from habcast.seasons import DAY, Season
from habcast.serving.forecast import NO_DOUBT, Forecast
from habcast.serving.forecast_model import ForecastModel
from habcast.targets import LEADS


def views_of(observations: Observations, season: Season) -> dict[str, Observations]:
    """What each of the model's hindcasts is given: everything, and the feeds that name places alone."""
    text = observations.from_text_alone()
    has_text = len(text.as_of(season.last, since=season.first).records)
    return {hindcasts.MODEL: observations} | ({hindcasts.FROM_TEXT: text} if has_text else {})


def hindcast(
    model: ForecastModel,
    baselines: Baselines,
    observations: Observations,
    cube: xr.Dataset,
    season: Season,
) -> xr.Dataset:
    """`model` never saw the season."""
    about, issued, days = model.about, issue_days(season), model.about.calendar.days([season.year])
    views = views_of(observations, season)
    prepared = [model.prepare(view, issued) for view in views.values()]
    outputs = [model.network(ready.inputs) for ready in prepared]
    ours = dict(zip(views, map(model.finish, prepared, outputs, strict=True), strict=True))

    def by_valid_day(values: np.ndarray) -> np.ndarray:
        return hindcasts.by_valid_day(values, issued, days, LEADS)

    def calls(forecast: Forecast) -> tuple[np.ndarray, np.ndarray]:
        return by_valid_day(forecast.probability), by_valid_day(forecast.warning)

    def learner(name: str, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = about.model_copy(update={"thresholds": baselines.thresholds[name].tolist(), "text_thresholds": []})
        return calls(replace(model, about=own).finish(undoubted, output))

    # The baselines are scored where the model is, so they need no doubts of their own.
    undoubted = prepared[0]._replace(assessment=replace(prepared[0].assessment, doubts={}))
    past = cube.sel(time=slice(issued[0] - hindcasts.PERSISTENCE_DAYS * DAY, issued[-1]))
    last_seen = hindcasts.persistence(past.bloom.values, (past.observed.values > 0) | (past.bloom.values > 0))
    persisted = by_valid_day(last_seen[-len(issued) :, None])
    usual = np.broadcast_to(baselines.climatology[about.rules.region.window(about.box)], persisted.shape)
    seasonal = np.minimum(usual * baselines.time_of_year[days.day_of_year - 1, None, None], 1)
    ahead = cube.observed.sel(time=slice(issued[0] + DAY, issued[-1] + LEADS[-1] * DAY)).values
    learnt = baselines.daily(undoubted.inputs["cells"], sliding_window_view(ahead, len(LEADS), axis=0).max(axis=-1) > 0)
    forecasts = {name: calls(forecast) for name, forecast in ours.items()} | {
        hindcasts.CLIMATOLOGY: (usual, np.zeros(usual.shape, bool)),
        hindcasts.SEASONAL: (seasonal, np.zeros(usual.shape, bool)),
        hindcasts.PERSISTENCE: (persisted, persisted > 0),
        **{name: learner(name, output) for name, output in learnt.items()},
    }
    doubted = {name: by_valid_day(forecast.doubt[:, None] != NO_DOUBT) for name, forecast in ours.items()}
    return hindcasts.with_doubt(hindcasts.make_hindcast(cube.sel(time=days), LEADS, forecasts), doubted)
