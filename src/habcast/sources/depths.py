"""Depths of readings. The inputs are those of the sea's surface."""

import re

import numpy as np
import pandas as pd

from habcast.sources.tables import Table, numbers

SAME_LAYER_M = 3  # the top of a cast, or a moored sensor, moves by about this much
SURFACE_LAYER_M = 10  # nothing deeper stands in for a shallower level that has no value
NAMED_LAYERS = {"(sub-?)?surf.*|top|s|표층|상층": 0, "mid.*|m|중층": 50, "bot.*|deep|fond.*|b|저층|하층": 100}
METRES = {"cm": 0.01, "ft": 0.3048, "feet": 0.3048}


def read_depths(table: Table) -> pd.Series | None:
    """Metres from the surface, NaN where blank. Named layers get depths that only put them in order."""
    if not table.find("depth"):
        return None
    return table.numbers("depth", _depth).abs() * METRES.get(table.unit("depth").lower(), 1)


def near_surface(rows: pd.DataFrame, depths: pd.Series, given: pd.Series) -> pd.Series:
    """Of the `given` rows, the shallowest for each `station` and `time`.

    A gap at the top of a mooring or cast stays a gap. A lone sensor is kept at whatever depth the tide puts it.
    """
    in_an_hour = depths.groupby([rows.station, rows.time.dt.floor("h")])
    spread = in_an_hour.transform("max") - in_an_hour.transform("min")
    profiled = (spread > SAME_LAYER_M).groupby(rows.station).transform("any")
    top, top_given = (levels.groupby(rows.station).transform("min") for levels in (depths, depths.where(given)))
    too_deep = profiled & (depths > np.minimum(top_given + SAME_LAYER_M, top.clip(lower=SURFACE_LAYER_M)))
    shallowest = depths.where(given).groupby([rows.station, rows.time]).transform("min")
    return given & ~too_deep & ~(depths > shallowest)


def _depth(text: str, decimal: str) -> float | None:
    for pattern, metres in NAMED_LAYERS.items():
        if re.fullmatch(pattern, text, re.IGNORECASE):
            return metres
    return numbers.count(text.removesuffix("m").strip(), decimal)
