"""Read a user's list of farms and other sites."""

from pathlib import Path

import pandas as pd

from habcast.config.tables import Layout
from habcast.grid.lattice import Box
from habcast.sources.positions import read_positions, swapped
from habcast.sources.tables import Table, read_table

SITE_COLUMNS = {"name": "str", "lat": "float64", "lon": "float64"}


def read_sites(path: Path, region: Box | None = None) -> pd.DataFrame:
    """`name`, `lat` and `lon` (NaN where blank), then the user's own columns as typed.

    The study's `region` exposes swapped positions that would be valid somewhere else.
    """
    return _sites(read_table(path, notes=False), region)


def sites_from_frame(frame: pd.DataFrame, region: Box) -> pd.DataFrame:
    """The same, from a table in memory."""
    cells = frame.astype(str).fillna("").rename(columns=str).set_axis(range(len(frame)))
    return _sites(Table("sites", "", Layout(), "", cells, dict.fromkeys(cells, "")), region)


def _sites(table: Table, region: Box | None) -> pd.DataFrame:
    if table.cells.columns.empty:
        return pd.DataFrame(columns=list(SITE_COLUMNS)).astype(SITE_COLUMNS)
    names = table.cells[table.column("name")].str.strip().rename("name")
    positions = read_positions(table, region)
    if (wrong := pd.Series(swapped(positions.lat, positions.lon, region), names.index)).any():
        raise table.error(wrong, table.column("lat"), "looks like a longitude: latitude and longitude are swapped.")
    for role, limit in (("lat", 90), ("lon", 360)):
        if (wrong := positions[role].abs() > limit).any():
            raise table.error(wrong, table.column(role), f"is beyond {limit} degrees. Correct it.")
    own = table.cells.drop(columns=[*table.found.values(), *table.consulted])
    return pd.concat([names, positions, own], axis="columns").astype(SITE_COLUMNS).reset_index(drop=True)
