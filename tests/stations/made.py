"""A small simulated programme, and a model of it whose network is a formula."""

import numpy as np
import pandas as pd
from scipy.special import expit

from habcast.config.params import parse_params
from habcast.evidence.records import Finding, Placement, Records
from habcast.evidence.stations import Results, Stations
from habcast.serving.features import Design
from habcast.serving.model import About, Programme
from habcast.serving.station_features import Asked, Neighbours, Usual, station_features
from habcast.serving.station_model import StationModel, station_arrays
from habcast.setup.create import station_settings
from habcast.workspace import TEMPLATE

PLACES = {"North Pier": (56.5, -5.5), "Loch <b>Fyne": (56.1, -5.2), "=Lagoon": (56.3, -4.6)}
SETTINGS = {
    "study": {"name": "simulated", "months": [4, 5, 6, 7, 8, 9], "simulated": True},
    "grid": {"south": 55.5, "north": 57, "west": -6.5, "east": -4, "cell_lat": 0.05, "cell_lon": 0.1},
    "labels": {"kind": "stations", "quantity": "DSP", "unit": "µg/kg", "threshold": 160, "levels": [80]},
    "sources": {"toxins": {"kind": "sightings", "files": "toxins*"}},
    "forecast": {"windows": [[4, 10]]},
}
PARAMS = parse_params(station_settings(SETTINGS), TEMPLATE / "params.yaml")


def results_table(years=range(2019, 2023), seed=0):
    """Weekly results that peak in July."""
    random, rows = np.random.default_rng(seed), []
    for year in years:
        for name, (lat, lon) in PLACES.items():
            for day in pd.date_range(f"{year}-04-03", f"{year}-09-25", freq="7D"):
                value = 300 * np.exp(-(((day.day_of_year - 195) / 25) ** 2)) * random.lognormal(0, 0.4)
                rows.append((name, lat, lon, f"{day:%Y-%m-%d}", round(value)))
    return pd.DataFrame(rows, columns=["site", "lat", "lon", "date", "DSP (µg/kg)"])


def records(*rows):
    """Each row is a station, a day and a value. None is a result that was lost."""
    name, day, value = zip(*rows, strict=True)
    lat, lon = np.array([PLACES.get(station, (np.nan, np.nan)) for station in name]).T
    columns = {
        "date": pd.to_datetime(list(day)),
        "station": name,
        "lat": lat,
        "lon": lon,
        "value": np.array(value, float),
    }
    columns["placement"] = np.where(np.isnan(lat), Placement.UNPLACED, Placement.GIVEN)
    return Records.of(columns | {"finding": [Finding.UNREADABLE if v is None else Finding.VALUE for v in value]})


def model():
    """Its chance rises with the station's last result, and with the lead."""
    stations = Stations.at(list(PLACES), *np.array(list(PLACES.values())).T)
    habitat, nothing = np.zeros((3, 366, len(stations)), "f4"), Results(*np.empty((3, 0), int))
    neighbours, asked = Neighbours(stations), Asked(*np.array([[0], [18000], [1]]))
    channels = len(station_features(neighbours, nothing, Usual.of(habitat, neighbours), {}, asked, 160).groups)
    arrays = {"habitat": habitat, "mean": np.zeros(channels, "f4"), "spread": np.ones(channels, "f4")}
    about = About(
        recipe="forecast",
        study="simulated",
        domain="coast",
        simulated=True,
        box=PARAMS.grid.region,
        design=Design(PARAMS.grid.region, 160, (), (), levels=(80, 160)),
        programme=Programme(unit="µg/kg", windows=((4, 10),), outputs=(40, 80, 160), input_scales={}),
        rules=PARAMS.rules.__replace__(recent_days=14),
        uses=[],
        fill_days=0,
        months=PARAMS.study.months,
        seasons=[2019],
        inferred_seasons=[],
        last_day="2019-09-25",
        bounds={},
        seen={},
        thresholds=[],
        settings={},
        key="",
    )

    def network(inputs):
        last, lead = inputs["cells"][..., :1], inputs["cells"][..., 10:11]
        return expit(7 * last + lead - np.array([5, 6, 7]))

    return StationModel(about, arrays | station_arrays(stations), network)
