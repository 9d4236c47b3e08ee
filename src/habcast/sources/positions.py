"""Latitudes and longitudes in tables, and the usual ways in which they go wrong."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.tables import Table
from habcast.sources.tables.numbers import degrees

SOUTHMOST_SEA = -79
NEAR_DEGREES = 5


def read_positions(table: Table, region: Box | None, *, strays: bool = False) -> pd.DataFrame:
    """The `lat` and `lon` columns, both NaN where either is blank. With `strays`, a few may be unreadable: infinite."""
    positions = pd.DataFrame({role: table.numbers(role, degrees, strays=strays) for role in ("lat", "lon")})
    for role, letter in (("lat", "s"), ("lon", "w")):
        if table.unit(role).lower().removeprefix("degrees").strip("°_ ") in (letter, "south", "west"):
            positions[role] = positions[role].mask(np.isfinite, -positions[role].abs())
    positions.loc[positions.isna().any(axis="columns")] = np.nan
    refuse_misplaced(table.name, positions, region)
    return positions


def swapped(lat: ArrayLike, lon: ArrayLike, region: Box | None) -> np.ndarray:
    """Positions that make sense only with latitude and longitude exchanged. Other coasts are no mistake."""
    lat, lon = np.asarray(lat, float), np.asarray(lon, float)
    impossible = ((lat > 90) | (lat < SOUTHMOST_SEA)) & (abs(lon) <= 90)
    return impossible if region is None else impossible | (_near(lon, lat, region) & ~_near(lat, lon, region))


def refuse_misplaced(name: str, positions: pd.DataFrame, region: Box | None) -> None:
    """Refuse a file in which most positions share one mistake. Single strays are left to validation."""
    given = positions[np.isfinite(positions.lat + positions.lon)]
    lat, lon = given.lat.to_numpy(), given.lon.to_numpy()
    mistakes = {"latitude and longitude look swapped. Exchange the columns": swapped(lat, lon, region)}
    if region:
        mirrored = (_near(lat, -lon, region) | _near(-lat, lon, region)) & ~_near(lat, lon, region)
        mistakes["a minus sign looks lost. Write west and south as negative"] = mirrored
    mistakes["these are not degrees. Convert them to WGS 84 degrees"] = (abs(lat) > 90) | (abs(lon) > 360)
    for problem, rows in mistakes.items():
        if rows.sum() > len(given) / 2:
            at = rows.argmax()
            raise HabcastError(
                f"{name}, row {given.index[at]}: latitude {lat[at]:g}, longitude {lon[at]:g}: {problem}."
            )


def _near(lat: np.ndarray, lon: np.ndarray, region: Box) -> np.ndarray:
    lon = region.unwrap(lon)
    beyond = np.maximum.reduce([region.south - lat, lat - region.north, region.west - lon, lon - region.east])
    return beyond < NEAR_DEGREES
