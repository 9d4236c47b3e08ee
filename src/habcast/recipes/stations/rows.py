"""Training rows for stations: a sample, forecast from some days before, with a target for each of several levels."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.evidence.records import Records
from habcast.evidence.stations import Results, Stations
from habcast.files import atomic, write_json
from habcast.observations.truth import Seasons
from habcast.observations.view import PointInputs
from habcast.recipes.forecast.rows import Rows
from habcast.recipes.jobs import save_arrays
from habcast.seasons import day_numbers, day_of, days_from
from habcast.serving.model import Programme
from habcast.serving.station_features import INPUT_DAYS
from habcast.serving.station_model import station_arrays
from habcast.targets import LONGEST_LEAD
from habcast.workspace import Workspace

# Results that pass these multiples of the level are commoner, or say more, so the network learns them too.
LADDER = (1 / 8, 1 / 4, 1 / 2, 1, 2)
SOFTNESS = 3  # the power of a result's ratio to a level that gives its target's odds
ENOUGH_ROWS, FEWEST_LEADS = 48_000, 3  # each sample is forecast from as many leads as make up the rows
SCALE_SHARE = 1 / 4  # of an input's median, under which its values differ little


def write_rows(workspace: Workspace, records: Records, readings: PointInputs, seasons: Seasons, target: Path) -> None:
    """Features depend on the seasons that a fit may see, so the folder holds the results that they are made from."""
    params, calendar = workspace.params, workspace.params.study.calendar
    stations = Stations.of(records)
    results = Results.of(records, stations)
    days = days_from(day_of(results.day.min() - INPUT_DAYS - LONGEST_LEAD), day_of(results.day.max()))
    inputs = {name: readings.points(name, stations.lat, stations.lon, days) for name in params.forecast.inputs}
    programme = _programme(params, inputs)

    dates = results.day.astype("datetime64[D]")
    taught = results.where(calendar.in_season(dates) & np.isin(calendar.year_of(dates), seasons.positioned))
    size = min(max(ENOUGH_ROWS // len(taught.day), FEWEST_LEADS), programme.last_lead)
    draws = np.random.default_rng(params.seed).random((len(taught.day), programme.last_lead))
    lead, taught = (
        np.sort(draws.argsort(axis=1)[:, :size]).ravel() + 1,
        taught.where(np.arange(len(draws)).repeat(size)),
    )
    odds = (np.maximum(taught.value, 0)[:, None] / programme.outputs) ** SOFTNESS
    rows = Rows(
        maps=np.empty((len(lead), 0)),
        cells=np.empty((len(lead), 0)),
        target=(odds / (1 + odds)).astype("f4"),
        weight=np.ones(odds.shape, "f4"),
        season=calendar.year_of(taught.day.astype("datetime64[D]")),
        issue_day=taught.day - lead,
        cell=np.column_stack([taught.station, lead]),
        feed=np.zeros(len(lead), "i1"),
        named=np.zeros(len(lead), "f4"),
    )
    spans = {year: day_numbers([(s := calendar.season(year)).first, s.last]).tolist() for year in seasons.positioned}
    with atomic(target) as folder:
        folder.mkdir()
        for field in fields(Rows):
            np.save(folder / field.name, getattr(rows, field.name))
        save_arrays(folder / "results.npz", results._asdict() | station_arrays(stations))
        for name, points in inputs.items():
            points.to_parquet(folder / f"{name}.parquet", index=False)
        about = {"spans": spans, "level": params.labels.level, "programme": programme.model_dump()}
        write_json(folder / "about.json", seasons._asdict() | about)


def _programme(params: Params, inputs: dict[str, pd.DataFrame]) -> Programme:
    def scale(points: pd.DataFrame) -> float:
        if first_tested := params.forecast.test_from:
            points = points[params.study.calendar.year_of(points.date) < first_tested]
        sizes = points.value[points.value != 0].abs()
        return float(sizes.median() * SCALE_SHARE) if len(sizes) else 1

    labels = params.labels
    return Programme(
        unit=labels.unit,
        windows=params.forecast.station_windows,
        outputs=tuple(sorted({*labels.all_levels, *(labels.level * step for step in LADDER)})),
        input_scales={name: scale(points) for name, points in inputs.items()},
    )
