"""cells.geojson: a polygon for each sea cell of a domain. Properties are flat, so that any GIS can colour by them."""

import json
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from pydantic_core import to_json

from habcast.bulletin.scale import Band
from habcast.daily.outlook import NOBODY, Outlook
from habcast.grid.lattice import Box
from habcast.targets import LEADS, NO_FORECAST, OK

CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
_json = partial(json.dumps, separators=(",", ":"))


def cells_geojson(outlook: Outlook, bands: list[Band], record: dict[str, Any]) -> str:
    """Each property is encoded for all cells at once, which is many times quicker than a dictionary for each cell."""
    sea, names = outlook.owner != NOBODY, [band.name.en for band in bands]
    shared = {key: record[key] for key in ("issue_date", "simulated")}
    properties = {
        "domain": _chosen([part.domain for part in outlook.domains], outlook.owner[sea]),
        "status": _chosen([NO_FORECAST, OK], outlook.rate_peak(outlook.peak[sea]) >= 0),
        **{key: [_json(value)] * sea.sum() for key, value in shared.items()},
    }
    for lead, chances, band in zip(LEADS, outlook.probability[:, sea], outlook.band[:, sea], strict=True):
        properties |= {f"probability_day{lead}": _numbers(chances), f"band_day{lead}": _chosen(names, band)}
    feature = '{"type":"Feature","geometry":%s,"properties":{' + ",".join(f'"{key}":%s' for key in properties) + "}}"
    features = map(feature.__mod__, zip(_polygons(outlook.box)[sea], *properties.values(), strict=True))
    about = {"source": outlook.params.study.provenance["source"], "kind": record["kind"], "flags": record["flags"]}
    valid = [f"{day:%Y-%m-%d}" for day in outlook.valid]
    collection = _json({"type": "FeatureCollection", **shared, **about, "valid_dates": valid})
    return f'{collection.removesuffix("}")},"features":[{",".join(features)}]}}'


def _chosen(choices: Sequence[str], numbers: np.ndarray) -> list[str]:
    return np.array(list(map(_json, choices)), object)[numbers.astype(int)].tolist()


def _numbers(values: np.ndarray) -> list[str]:
    return to_json(values.tolist(), inf_nan_mode="null").decode()[1:-1].split(",") if len(values) else []


@lru_cache(1)
def _polygons(box: Box) -> np.ndarray:
    """The geometry of each cell, as (row, column) of JSON."""
    centres = np.stack(np.meshgrid((box.lons + 180) % 360 - 180, box.lats), axis=-1).reshape(-1, 1, 2)
    rings = np.round(CORNERS * (box.cell_lon / 2, box.cell_lat / 2) + centres, 6).tolist()
    polygons = [to_json({"type": "Polygon", "coordinates": [ring]}).decode() for ring in rings]
    return np.array(polygons, object).reshape(box.shape)
