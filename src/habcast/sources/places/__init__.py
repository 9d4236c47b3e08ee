"""Sightings from bulletins that name places and give no positions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.sources.forms import SIGHTINGS, empty
from habcast.sources.places.bulletins import read_bulletins
from habcast.sources.places.confidence import confidences
from habcast.workspace import Workspace


def read_places(workspace: Workspace, name: str, paths: Sequence[Path]) -> pd.DataFrame:
    """The SIGHTINGS of a source's tables and NIFS API replies.

    Each row gives an inferred record per cell, and one without a position that carries its density. That one has
    confidence 0 if it reports a bloom that could not be placed, and `bloom` false if the row is about another coast.
    """
    rows = read_bulletins(workspace, name, paths)
    if rows.empty:
        return empty(SIGHTINGS)
    region = workspace.params.grid.region
    cells = confidences(rows, workspace.coast.sea_fraction(region))
    row, column = np.divmod(cells.cell.to_numpy(), region.columns)
    inferred = rows[["date", "bloom", "file", "row"]].iloc[cells["at"]]
    inferred = inferred.assign(lat=region.lats[row], lon=region.lons[column], inferred=True)
    inferred[["confidence", "weight"]] = cells[["confidence", "weight"]].to_numpy()
    here = rows.status != "outside"
    unpositioned = rows[["date", "file", "row"]].assign(
        bloom=rows.bloom & here,
        cells_per_litre=rows.cells_per_litre.where(here),
        inferred=True,
        confidence=np.where(rows.bloom & (rows.status == "unplaced"), 0.0, 1.0),
        weight=lambda records: records.confidence,
    )
    return pd.concat([unpositioned, inferred], ignore_index=True)[list(SIGHTINGS)].astype(SIGHTINGS)
