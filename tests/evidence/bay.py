"""A made-up study on a plain coast, and a model whose network is a formula, so that nothing has to be trained."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from habcast.daily.morning import mornings
from habcast.evidence.rules import WEEKLY_RECENT_DAYS
from habcast.grid.coast import MARGIN, SAMPLES, WORLD, Coast
from habcast.recipes.forecast.rows import design_of
from habcast.serving import features
from habcast.serving.forecast_model import ForecastModel
from habcast.serving.model import About
from habcast.workspace import TEMPLATE, Workspace

SST = "sea_water_temperature"
DAY = pd.Timestamp("2019-08-20")
FARM, FAR = (34.225, 127.225), (34.225, 127.875)  # 60 km apart
HEADER = "date,species,lat,lon,count (cells/mL)"
SAMPLED = {"kind": "sampled", "species": "Karenia brevis", "threshold_cells_per_litre": 100_000}
PARAMS = {
    "study": {"name": "bay", "timezone": "Asia/Seoul", "months": [7, 8, 9], "simulated": True},
    "grid": {"south": 34, "north": 35, "west": 127, "east": 128, "cell_lat": 0.05, "cell_lon": 0.05}
    | {"domain_rows": 10, "domain_columns": 20},
    "domains": {"A": {"south": 34, "west": 127}},
    "labels": {"kind": "presence-only", "species": "Cochlodinium"},
    "inputs": [SST],
    "forecast": {"inputs": [SST]},
    "sources": {
        "reports": {"kind": "sightings", "files": "reports/*"},
        "texts": {"kind": "places", "files": "texts/*", "optional": True},
        "buoy": {"kind": "stations", "files": "buoy/*", "positions": [34.2, 127.5], "optional": True},
    },
}


def bay(root, **settings):
    """Land lies north of 34.6 degrees, and goes on to 60."""
    shutil.copytree(TEMPLATE / "expectations", root / "expectations", dirs_exist_ok=True)
    YAML().dump(PARAMS | settings, root / "params.yaml")
    workspace = Workspace.open(root)
    box = workspace.params.grid.region.grown(MARGIN)
    fine = box.refined(SAMPLES)
    land = (abs(WORLD.lats - 47.5) < 12.5)[:, None] & (abs(WORLD.lons - 127) < 10)
    vars(workspace)["coast"] = Coast(box, np.broadcast_to((fine.lats < 34.6)[:, None], fine.shape), ~land)
    write(workspace, "gazetteer/names.csv", "name,lat,lon,radius_km", "라온도,{},{},3".format(*FARM))
    return workspace


def write(workspace, name, *lines):
    path = workspace.data / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def row(ago, species="Cochlodinium polykrikoides", at=FARM, count=3000):
    return f"{DAY - pd.Timedelta(days=ago):%Y-%m-%d},{species},{at[0]},{at[1]},{count}"


def none(*agos):
    return [row(ago, "none", ("", ""), "") for ago in agos]


def network(inputs):
    """Nearly zero, unless a bloom was seen in the cell lately."""
    seen = inputs["maps"][:, features.MARGIN : -features.MARGIN, features.MARGIN : -features.MARGIN, 1:2]
    return 0.001 + 0.9 * np.tanh(seen) * np.linspace(1, 0.7, 7)


def model(workspace, network=network):
    params, box, coast = workspace.params, workspace.params.box("A"), workspace.coast
    rules = replace(params.rules, recent_days=WEEKLY_RECENT_DAYS) if params.rules.sampled else params.rules
    about = About(
        **dict.fromkeys(("study", "key", "last_day"), "bay"),
        recipe="forecast",
        domain="A",
        simulated=True,
        box=box,
        design=design_of(params),
        rules=rules,
        uses=[SST],
        fill_days=params.grid.fill_days,
        months=[7, 8, 9],
        seasons=[2018],
        inferred_seasons=[],
        bounds={SST: (-2, 40)},
        seen={SST: (15, 30)},
        thresholds=[0.3] * 7,
        settings={},
    )
    channels = 50 if rules.sampled else 58
    arrays = {"sea_fraction": coast.sea_fraction(box), "surroundings": coast.sea_fraction(box.grown(features.MARGIN))}
    arrays |= {"habitat": np.zeros((*box.shape, 0)), "mean": np.zeros(channels), "spread": np.full(channels, 10)}
    return ForecastModel(about, arrays | coast.shore.arrays(), network)


class Issue:
    """A morning's forecast, which must also be what the same model answers to its request."""

    def __init__(self, workspace, day=DAY):
        self.model, (self.morning,) = model(workspace), mornings(workspace, day)
        self.forecast = self.model.forecast(self.morning.observations, pd.DatetimeIndex([day]))
        self.body = json.loads(json.dumps(self.model.request(self.morning.observations, day, self.model.about.rules)))
        self.reply = self.model.answer(self.body)
        np.testing.assert_array_equal(np.array(self.reply["probability"], float), self.forecast.probability[0])
        self.flags = {str(flag.kind) for flag in self.forecast.flags[0]}

    def says(self, at=FARM):
        return says(self.model, self.forecast.probability[0], at)


def says(model, probability, at=FARM):
    chance = np.array(probability, float)[0, *model.about.box.locate(*at)[:2]]
    return "unknown" if np.isnan(chance) else "low" if chance < 0.05 else "warning"
