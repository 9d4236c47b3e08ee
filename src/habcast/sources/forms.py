"""The forms that readers produce, and the daily values that everything downstream takes.

**Sightings** are a table of `SIGHTINGS`, a row per record:

- `date` is the local day. `lat` and `lon` are NaN where a record has no position.
- `bloom` is true for the study's species, at or above the threshold if the study has one. Other species and
  "none found" are kept as false: they show that a survey took place.
- `cells_per_litre` is the study's species only, NaN if not given. Where a bulletin lists many points, the points
  carry NaN and one record without a position carries the density.
- `inferred` marks a record read from place names, and `confidence` (1 for a given position) is the chance that
  the cell there had the bloom. That chance is fitted to reported positions, so the forecast recipe, which is scored
  on those positions, takes `weight` in its place: a confidence from the texts alone.

**Station readings** are a table of `READINGS`, a row per reading, in our names and units, at local clock time.

**Field readings** are a Dataset per source grid: `value(reading, lat, lon)` in our names and units, both axes
ascending and NaN where masked. Each reading has the coordinates `name` (the variable), `start` and `end` (UTC,
equal for an instant), `issued` (UTC, NaT if unknown) and `file`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import xarray as xr

from habcast.sources.feeds import Stretch

SIGHTINGS = {
    "date": "datetime64[us]",
    "lat": "float64",
    "lon": "float64",
    "bloom": "bool",
    "cells_per_litre": "float64",
    "inferred": "bool",
    "confidence": "float64",
    "weight": "float64",
    "file": "str",
    "row": "int64",
}
READINGS = {
    "time": "datetime64[us]",
    "station": "category",
    "lat": "float64",
    "lon": "float64",
    "variable": "category",
    "value": "float64",
    "file": "category",
    "row": "int64",
}
STATION_DAYS = {
    "date": "datetime64[us]",
    "station": "str",
    "lat": "float64",
    "lon": "float64",
    "variable": "str",
    "value": "float64",
}


def empty(form: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(form)).astype(form)


@dataclass(frozen=True)
class Daily:
    """Checked values of all sources, on local days."""

    sightings: pd.DataFrame
    stations: pd.DataFrame  # STATION_DAYS
    # Each has our variables on (time, lat, lon) of one source grid, NaN where masked or where a day is too partial.
    # They may be opened lazily. Where several cover a day, the earlier in the list wins.
    fields: Sequence[xr.Dataset]
    covered: Sequence[Stretch]

    @property
    def reported_through(self) -> pd.Timestamp | None:
        """The last day that a feed of bloom records covers, reports or not."""
        return max((stretch.last for stretch in self.covered), default=None)

    def covered_by(self, *, inferred: bool) -> list[Stretch]:
        return [stretch for stretch in self.covered if stretch.inferred == inferred]
