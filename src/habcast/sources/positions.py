"""Latitudes and longitudes in tables, and the usual ways in which they go wrong."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.tables import Table, headers
from habcast.sources.tables.numbers import degrees
from habcast.sources.tables.slips import few

SOUTHMOST_SEA = -79
NEAR_DEGREES = 5
AXES = {"lat": "lat(itude)?|위도", "lon": "long?(itude)?|lng|경도"}
HEMISPHERES = {"lat": "ns|northsouth", "lon": "ew|eastwest"}
IN_A_DEGREE = {"minutes": 60, "seconds": 3600}


def read_positions(table: Table, region: Box | None, *, strays: bool = False) -> pd.DataFrame:
    """The `lat` and `lon` columns, both NaN where either is blank. With `strays`, a few may be unreadable: infinite.

    `halved` marks the rows that give only one of the two.
    """
    if table.layout.crs:
        positions = _projected(table, table.layout.crs, strays)
    else:
        positions = pd.DataFrame({role: _angles(table, role, strays) for role in AXES})
    for role, letter in (("lat", "s"), ("lon", "w")):
        if table.unit(role).lower().removeprefix("degrees").strip("°_ ") in (letter, "south", "west"):
            positions[role] = positions[role].mask(np.isfinite, -positions[role].abs())
    halved = positions.lat.isna() != positions.lon.isna()
    positions.loc[positions.isna().any(axis="columns")] = np.nan
    refuse_misplaced(table.name, positions, region, table.setting("crs"))
    return positions.assign(halved=halved) if strays else positions


def _projected(table: Table, crs: str, strays: bool) -> pd.DataFrame:
    """Eastings and northings as degrees."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except ProjError as error:
        raise HabcastError(
            f"{crs[:60]!r} is not a known coordinate system. Write it like EPSG:27700 in {table.setting('crs')}."
        ) from error
    given = pd.DataFrame({role: table.numbers(role, strays=strays) for role in AXES})
    lon, lat = transformer.transform(given.lon.to_numpy(), given.lat.to_numpy())
    return pd.DataFrame({"lat": lat, "lon": lon}, given.index).where(np.isfinite(given.lat + given.lon), given, axis=0)


def _angles(table: Table, role: str, strays: bool) -> pd.Series:
    """Degrees, with any minutes, seconds and hemisphere that have columns of their own."""
    whole, column = table.numbers(role, degrees, strays=strays), table.column(role)
    size, negative = whole.abs(), np.signbit(whole)
    in_parts = (size % 1 == 0).sum() >= size.count() / 2  # beside decimal degrees, `lat_min` adds nothing
    for part, words in headers.ANGLE_PARTS.items() if in_parts else ():
        if other := _part(table, role, column, words):
            values = table.with_role(role, other).numbers(role, degrees, strays=strays).abs()
            wrong = (values >= IN_A_DEGREE["minutes"]) | ((whole % 1 > 0) & (values > 0))
            if wrong.any() and not (strays and few(wrong)):
                raise table.error(
                    wrong, other, f"cannot be the {part} of {table.column(role)!r}. Correct the position."
                )
            # Whole degrees alone would be up to 100 km out, but seconds may be left off.
            size = (size + (values if part == "minutes" else values.fillna(0)) / IN_A_DEGREE[part]).mask(wrong, np.inf)
            column = other
    if other := _part(table, role, column, f"hem(i|isphere)?|dir(ection)?|{HEMISPHERES[role]}"):
        negative |= table.cells[other].str.fullmatch(r"(?i)\s*(s|south)\s*" if role == "lat" else r"(?i)\s*(w|west)\s*")
    return size.mask(negative & np.isfinite(size), -size)


def _part(table: Table, role: str, previous: str, words: str) -> str | None:
    """The column named for the axis and `words`, or the one after `previous` if it has only those words."""
    after = list(table.cells)[list(table.cells).index(previous) + 1 :][:1]
    named = table.matching(f"({AXES[role]})({words})")
    found = named or [column for column in after if re.fullmatch(words, headers.squeezed(column))]
    table.consulted.update(found[:1])
    return found[0] if found else None


def swapped(lat: ArrayLike, lon: ArrayLike, region: Box | None) -> np.ndarray:
    """Positions that make sense only with latitude and longitude exchanged. Other coasts are no mistake."""
    lat, lon = np.asarray(lat, float), np.asarray(lon, float)
    impossible = ((lat > 90) | (lat < SOUTHMOST_SEA)) & (abs(lon) <= 90)
    return impossible if region is None else impossible | (_near(lon, lat, region) & ~_near(lat, lon, region))


def refuse_misplaced(name: str, positions: pd.DataFrame, region: Box | None, crs: str = "the source's crs") -> None:
    """Refuse a file in which most positions share one mistake. Single strays are left to validation."""
    given = positions[np.isfinite(positions.lat + positions.lon)]
    lat, lon = given.lat.to_numpy(), given.lon.to_numpy()
    mistakes = {"latitude and longitude look swapped. Exchange the columns": swapped(lat, lon, region)}
    if region:
        mirrored = (_near(lat, -lon, region) | _near(-lat, lon, region)) & ~_near(lat, lon, region)
        mistakes["a minus sign looks lost. Write west and south as negative"] = mirrored
    projected = f"these are not degrees. Name their coordinate system, such as EPSG:27700, with {crs}"
    mistakes[projected] = (abs(lat) > 90) | (abs(lon) > 360)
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
