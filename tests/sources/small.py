"""A tiny workspace of made-up records."""

import shutil

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from habcast.grid.coast import MARGIN, SAMPLES, Coast
from habcast.workspace import TEMPLATE, Workspace

SST = "sea_water_temperature"
DAYS = pd.date_range("2019-08-01", "2019-08-31")
PARAMS = {
    "study": {"name": "small", "timezone": "Asia/Seoul", "months": [8], "simulated": True},
    "grid": {"south": 34, "north": 35, "west": 127, "east": 128, "cell_lat": 0.05, "cell_lon": 0.05},
    "domains": {"A": {"south": 34, "west": 127}},
    "labels": {"kind": "presence-only", "species": "Cochlodinium"},
    "inputs": [SST],
    "sources": {
        "reports": {"kind": "sightings", "files": "reports/*"},
        "buoy": {"kind": "stations", "files": "buoy/*", "positions": [34.5, 127.5]},
    },
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def buoy(days=DAYS, **changed):
    """Readings at 00, 06, 12 and 18 whose daily mean is 20 + day / 10. `d05h06=999` changes one."""
    lines = [
        f"{day:%Y-%m-%d} {hour:02}:00,{changed.get(f'd{day:%d}h{hour:02}', round(20 + day.day / 10 + swing, 1))}"
        for day in days
        for hour, swing in ((0, -1), (6, -2), (12, 2), (18, 1))
    ]
    return "\n".join(["time,sst (degC)", *lines])


def open_sea(region):
    box = region.grown(MARGIN)
    return Coast(box, np.ones(box.refined(SAMPLES).shape, bool))


def at_sea(workspace):
    """The workspace without any land, since the real shoreline is slow to load."""
    workspace.__dict__["coast"] = open_sea(workspace.params.grid.region)
    return workspace


def small_workspace(root, sources=None, **settings):
    shutil.copytree(TEMPLATE / "expectations", root / "expectations", dirs_exist_ok=True)
    YAML().dump(PARAMS | settings | {"sources": PARAMS["sources"] | (sources or {})}, root / "params.yaml")
    write(root / "data/reports/a.csv", "date,lat,lon\n2019-08-02,34.5,127.5\n2019-08-31,34.6,127.6\n")
    write(root / "data/buoy/a.csv", buoy())
    return at_sea(Workspace.open(root))
