"""A simulated coast with invented names: a mainland to the north, a long cape, and one island."""

import numpy as np

from habcast.config.params import Params
from habcast.grid.coast import MARGIN, SAMPLES, Coast
from habcast.workspace import Workspace

NAMES = """name,kind,province,county,lat,lon,radius_km,to_lat,to_lon
가람군,county,경남,가람군,31.45,128.3,30
누리리,village,경남,가람군,31.45,128.265,1
다솜리,village,경남,가람군,31.45,128.335,1
라온도,island,경남,가람군,31.2,128.1,4
미르만,bay,경남,가람군,31.48,128.5,3,31.36,128.5
"""
SOURCES = {
    "bulletins": {"kind": "places", "files": "bulletins/*", "optional": True},
    "points": {"kind": "sightings", "files": "points.csv", "optional": True},
}


def island(root, sources=SOURCES):
    params = Params.model_validate(
        {
            "study": {"name": "island", "timezone": "Asia/Seoul", "months": [8], "simulated": True},
            "grid": {"south": 31, "north": 31.6, "west": 128, "east": 128.6, "cell_lat": 0.03, "cell_lon": 0.03},
            "domains": {"A": {"south": 31, "west": 128}},
            "labels": {"kind": "presence-only", "species": "Cochlodinium"},
            "inputs": [],
            "sources": sources,
        }
    )
    box = params.grid.region.grown(MARGIN)
    lon, lat = np.meshgrid(box.refined(SAMPLES).lons, box.refined(SAMPLES).lats)
    land = (lat > 31.51) | ((abs(lon - 128.3) < 0.03) & (lat > 31.36)) | (np.hypot(lat - 31.2, lon - 128.1) < 0.025)
    workspace = Workspace(root, params)
    vars(workspace)["coast"] = Coast(box, ~land)
    write(workspace, "gazetteer/names.csv", NAMES)
    return workspace


def write(workspace, name, text):
    path = workspace.data / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def bulletins(workspace, *rows, name="a.csv"):
    """Write rows of (date, text), optionally followed by a density and a species."""
    full = [(*row, *(100, "Cochlodinium polykrikoides")[len(row) - 2 :]) for row in rows]
    lines = [f'{date},"{text}",{density},{species}\n' for date, text, density, species in full]
    return write(workspace, f"bulletins/{name}", "".join(["date,place,density (cells/mL),species\n", *lines]))
