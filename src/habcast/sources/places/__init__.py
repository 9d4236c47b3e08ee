"""Records from bulletins that name places and give no positions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.evidence.records import Placement, as_records
from habcast.sources.places.bulletins import read_bulletins
from habcast.sources.places.confidence import confidences
from habcast.workspace import Workspace

KEPT = ["date", "finding", "value", "report", "problem", "file", "row"]


def read_places(workspace: Workspace, name: str, paths: Sequence[Path]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The RECORDS of a source's tables and NIFS API replies, and the reason for each file that cannot be read.

    A row gives a record for each cell that its text may mean. If there is none, it gives one without a position.
    """
    rows, unreadable = read_bulletins(workspace, name, paths)
    if rows.empty:
        return as_records(), unreadable
    region = workspace.params.grid.region
    cells = confidences(rows, workspace.coast.sea_fraction(region))
    row, column = np.divmod(cells.cell.to_numpy(), region.columns)
    named = (
        rows[KEPT].iloc[cells["at"]].assign(lat=region.lats[row], lon=region.lons[column], placement=Placement.NAMED)
    )
    named[["confidence", "credence"]] = cells[["confidence", "credence"]].to_numpy()
    others = rows[~rows.index.isin(cells["at"])]
    placement = np.where(others.placement == Placement.ELSEWHERE, Placement.ELSEWHERE, Placement.UNPLACED)
    others = others[KEPT].assign(placement=placement, confidence=1.0, credence=1.0)
    return as_records(pd.concat([others, named]).assign(from_text=True)), unreadable
