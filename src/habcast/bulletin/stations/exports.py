"""A programme's forecast for other programs: forecast.nc, sites.csv and places.csv."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from habcast.bulletin.exports import global_attributes
from habcast.bulletin.stations.content import StationContent
from habcast.daily.bands import OUT_OF_SEASON, rate
from habcast.daily.stations import StationOutlook
from habcast.evidence.stations import NO_STATION
from habcast.observations.station_cube import station_coordinates
from habcast.serving.station_forecast import spans_of
from habcast.targets import NO_FORECAST, NOT_COVERED, OK, Place


def _chances(outlook: StationOutlook, spans: list[tuple[int, int]]) -> np.ndarray:
    """As (station, level, span), with a last row for the stations that have no number."""
    chances = np.full((len(outlook.listed) + 1, len(outlook.levels), len(spans)), np.nan)
    if made := outlook.forecast:
        chances[:NO_STATION] = made.probability[..., list(map(made.spans.index, spans))]
    return chances


def dataset(outlook: StationOutlook, record: dict[str, Any]) -> xr.Dataset:
    labels = outlook.params.labels
    about = {"long_name": f"probability that a sample has {labels.target} at the level or more", "units": "1"}
    daily = _chances(outlook, [(lead, lead) for lead in outlook.leads])[:NO_STATION]
    return xr.Dataset(
        {"probability": (("station", "level", "lead"), daily, about)},
        {
            **station_coordinates(outlook.listed),
            "level": ("level", list(outlook.levels), {"units": labels.unit}),
            "lead": ("lead", np.array(outlook.leads, "i4"), {"standard_name": "forecast_period", "units": "days"}),
            "valid_time": ("lead", outlook.valid, {"standard_name": "time"}),
            "issue_time": ((), outlook.day, {"standard_name": "forecast_reference_time"}),
        },
        global_attributes(outlook, record),
    )


def sites_table(content: StationContent) -> pd.DataFrame:
    outlook = content.outlook
    turns = {station.name: turn for turn, station in enumerate(outlook.to_sample, 1)}
    rows = [
        (
            rank if station.status == OK else "",
            station.name,
            station.long_name,
            station.lat,
            station.lon,
            station.status,
        )
        + (station.peak, NOT_COVERED if station.status == NOT_COVERED else content.bands[station.peak_band].name.en)
        + (
            (f"{last.day:%Y-%m-%d}", last.value, content.result(last).en)
            if (last := station.last)
            else ("", np.nan, "")
        )
        + (turns.get(station.name, ""), content.note(station).en)
        for rank, station in enumerate(outlook.ranked, 1)
    ]
    columns = ["rank", "name", "long_name", "lat", "lon", "status", "peak_probability", "peak_band"]
    table = pd.DataFrame(rows, columns=[*columns, "last_date", "last_value", "last_result", "sample_order", "note"])
    table.insert(columns.index("status") + 1, "issue_date", f"{outlook.day:%Y-%m-%d}")
    return _marked(table.assign(flags="; ".join(content.flags)), outlook)


def places_table(content: StationContent) -> pd.DataFrame:
    """A row for each station and level, in each window and on each day."""
    outlook = content.outlook
    spans = spans_of(outlook.windows)
    names = ("number", "name", "lat", "lon", "status", "doubted")
    stations = pd.DataFrame([[getattr(station, name) for name in names] for station in outlook.ranked], columns=names)
    targets = pd.DataFrame(
        [(*span, level) for level in outlook.levels for span in spans], columns=["first_lead", "last_lead", "level"]
    )
    rows, chances = stations.merge(targets, "cross"), _chances(outlook, spans)[stations.number.to_numpy(int)].ravel()
    covered, doubted = (rows.status != NOT_COVERED).to_numpy(bool), rows.doubted.to_numpy(bool)
    rated = rate(outlook.params.bulletin, chances, np.True_)
    rated[np.isnan(chances) & ~doubted & bool(outlook.forecast)] = OUT_OF_SEASON
    table = pd.DataFrame({"site": rows["name"], "issue_date": f"{outlook.day:%Y-%m-%d}"}).join(rows[targets.columns])
    table = table.assign(
        probability=chances,
        place=str(Place.STATION),
        status=np.where(covered, np.where(rated >= 0, OK, NO_FORECAST), NOT_COVERED),
        doubted=np.where(doubted, "yes", "no"),
        lat=rows.lat,
        lon=rows.lon,
        band=np.where(covered, np.array([band.name.en for band in content.bands])[rated], NOT_COVERED),
    )
    return _marked(table, outlook)


def _marked(table: pd.DataFrame, outlook: StationOutlook) -> pd.DataFrame:
    return table.assign(simulated_data="yes") if outlook.params.study.simulated else table
