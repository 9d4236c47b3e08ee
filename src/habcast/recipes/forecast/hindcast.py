"""A held-out season of one domain, forecast day by day beside the baselines."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from habcast.evidence.doubt import Assessment
from habcast.observations.view import Observations
from habcast.recipes.forecast.baselines import logistic
from habcast.recipes.forecast.rows import issue_days
from habcast.recipes.jobs import Arrays
from habcast.scoring import hindcasts
from habcast.seasons import DAY, Season
from habcast.serving.forecast import NO_DOUBT, Forecast
from habcast.serving.forecast_model import ForecastModel
from habcast.targets import LEADS


def hindcast(
    model: ForecastModel,
    run: Callable[[Sequence[Arrays]], list[np.ndarray]],
    baselines: Arrays,
    observations: Observations,
    cube: xr.Dataset,
    season: Season,
) -> xr.Dataset:
    """`model` never saw the season, and `run` applies its network to several inputs at once."""
    about, issued, days = model.about, issue_days(season), model.about.calendar.days([season.year])
    views = {hindcasts.MODEL: observations}
    if len((text := observations.from_text_alone()).as_of(season.last, since=season.first).records):
        views[hindcasts.FROM_TEXT] = text
    prepared = [model.prepare(view, issued) for view in views.values()]
    outputs = run([ready.inputs for ready in prepared])
    ours = dict(zip(views, map(model.finish, prepared, outputs), strict=True))

    def by_valid_day(values: np.ndarray) -> np.ndarray:
        values = np.broadcast_to(values, (len(issued), len(LEADS), *about.box.shape))
        return np.stack([values[issued.get_indexer(days - lead * DAY), n] for n, lead in enumerate(LEADS)])

    def calls(forecast: Forecast) -> tuple[np.ndarray, np.ndarray]:
        return by_valid_day(forecast.probability), by_valid_day(forecast.warning)

    # The baselines are scored where the model is, so they need no doubts of their own.
    undoubted = prepared[0]._replace(assessment=Assessment(prepared[0].assessment.lag, {}))
    regression = replace(model, about=about.model_copy(update={"thresholds": baselines["thresholds"]}))
    past = cube.sel(time=slice(issued[0] - hindcasts.PERSISTENCE_DAYS * DAY, issued[-1]))
    last_seen = hindcasts.persistence(past.bloom.values, (past.observed.values > 0) | (past.bloom.values > 0))
    persisted = by_valid_day(last_seen[-len(issued) :, None])
    usual = by_valid_day(baselines["climatology"][about.rules.region.window(about.box)])
    forecasts = {name: calls(forecast) for name, forecast in ours.items()} | {
        hindcasts.CLIMATOLOGY: (usual, np.zeros(usual.shape, bool)),
        hindcasts.PERSISTENCE: (persisted, persisted > 0),
        hindcasts.LOGISTIC: calls(regression.finish(undoubted, logistic(baselines, undoubted.inputs["cells"]))),
    }
    doubted = {name: by_valid_day(forecast.doubt[:, None] != NO_DOUBT) for name, forecast in ours.items()}
    return hindcasts.with_doubt(hindcasts.make_hindcast(cube.sel(time=days), LEADS, forecasts), doubted)
