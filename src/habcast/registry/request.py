"""Build a model's inputs for a day, from checked daily values."""

from typing import Any

import numpy as np
import pandas as pd

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.grid.cubes import fill_land, gridded
from habcast.grid.labels import best_records
from habcast.model.history import WINDOW
from habcast.model.samples import forcing_dates
from habcast.registry.bundle import Bundle
from habcast.sources.forms import Daily


class MissingInput(HabcastError):
    def __init__(self, name: str, day: pd.Timestamp) -> None:
        super().__init__(f"No checked {name} covers the domain on {day:%Y-%m-%d}. Add newer files to data/.")
        self.name, self.day = name, day


def request_inputs(params: Params, daily: Daily, bundle: Bundle, day: pd.Timestamp) -> dict[str, Any]:
    design, issued = bundle.about.design, pd.DatetimeIndex([day])
    if bundle.about.recipe == "paper":
        return {name: _field(params, daily, bundle, name, issued, day) for name in design.inputs}
    fields = {
        name: _field(params, daily, bundle, name, forcing_dates(design, name, issued), day) for name in design.inputs
    }
    return {"issue_date": f"{day:%Y-%m-%d}", "sightings": _points(daily.sightings, bundle, day), **fields}


def _field(params: Params, daily: Daily, bundle: Bundle, name: str, days: pd.DatetimeIndex, day: pd.Timestamp) -> Any:
    values = fill_land(gridded(params, daily, name, bundle.about.box, days)[0], bundle.sea)
    if (lacking := days[np.isnan(values).any(axis=(1, 2)) & (days >= day)]).size:
        raise MissingInput(name, lacking[0])
    # The model reads older days through their mean, which filling a gap with that mean leaves as it is.
    values = np.where(np.isnan(values), np.nanmean(values[days <= day], axis=0), values)
    return values.astype("U15").astype(float).tolist()  # by way of text, for the shortest digits of each float32


def _points(sightings: pd.DataFrame, bundle: Bundle, day: pd.Timestamp) -> list[dict[str, Any]]:
    design = bundle.about.design
    recent = best_records(sightings[sightings.date.between(day - pd.Timedelta(days=WINDOW - 1), day)])
    recent = recent[recent.lat.isna() | design.region.locate(recent.lat, recent.lon)[2]]
    if design.threshold:
        recent = recent.dropna(subset="cells_per_litre")
    table = recent[["date", "lat", "lon", "bloom", "cells_per_litre", "weight"]]
    records = table.assign(date=table.date.dt.strftime("%Y-%m-%d")).to_dict("records")
    return [
        {str(key): value for key, value in record.items() if pd.notna(value) and (key, value) != ("weight", 1)}
        for record in records
    ]
