"""Which station each row of a table is from, and where that station is."""

import re
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from habcast.config.tables import Layout, Located
from habcast.errors import HabcastError
from habcast.evidence.stations import station_key
from habcast.grid.lattice import Box
from habcast.sources.positions import read_positions, refuse_misplaced
from habcast.sources.tables import Table, headers, read_table

ANY_STATION = ""
# Headers that name the station in a table of samples, though in a bulletin they would be a stretch of coast.
STATION_WORDS = (
    "(location|beach|pier|point|lieu|bed|lease|farm)(id|no|number|code)?",
    r"\w*(station|site|location|beach|point|lieu|estaci[oó]n|지점|정점)\w*",
    "name|id|code",
)
LONG_NAME = "(station|site|location|beach)?name|지점명"
POSITION_IN_NAME = re.compile(r"(\d\d?\.\d+) ?([NS])[\W_]*(\d{1,3}\.\d+) ?([EW])", re.IGNORECASE)
SPOT_DIGITS = 2  # without names, samples within about a kilometre are of one station


def station_places(source: Located, data: Path, region: Box | None) -> pd.DataFrame | None:
    """`station`, `lat`, `lon` and the day `since` which each position holds, from the source's `positions`."""
    given = source.positions
    if given is None:
        return None
    if isinstance(given, str):
        layout = Layout(date_order=source.date_order, crs=source.crs)
        table = read_table(data / given, layout, name=f"data/{given}")
        places = read_positions(table, region)
        since = table.times("UTC", "from") if table.find("from") else pd.Timestamp(0)
        column = station_column(table) or next(iter(table.cells.columns.drop(list(table.found.values()))), None)
        if column is None:
            raise table.lacks("station")
        places = places.assign(station=_ids(table, column), since=since)
        return places.dropna().astype({"since": "datetime64[us]"}).sort_values("since", kind="stable")
    by_station = given if isinstance(given, dict) else {ANY_STATION: given}
    places = pd.DataFrame(list(by_station.values()), columns=["lat", "lon"], index=range(1, len(by_station) + 1))
    refuse_misplaced("params.yaml, positions", places, region)
    stations = pd.Series(list(by_station), places.index, dtype="str")
    return places.assign(station=stations, since=np.datetime64(0, "us"))


def station_column(table: Table) -> str | None:
    """The header of the column that names each row's station, as far as headers tell."""
    if table.find("station") or table.layout.headers("station") == []:
        return table.find("station")
    angles = {table.find("lat"), table.find("lon")}
    return next((column for words in STATION_WORDS for column in table.matching(words) if column not in angles), None)


def reading_places(table: Table, time: pd.Series, places: pd.DataFrame | None, region: Box | None) -> pd.DataFrame:
    """`station`, `lat` and `lon` for each row of a table of readings. Every station must have a position."""
    if places is None:
        ids = _ids(table, table.column("station")) if table.find("station") else None
        rows = _own_positions(table, region, strays=False)
        return rows.assign(station=rows.lat.astype(str) + " " + rows.lon.astype(str) if ids is None else ids)
    rows = _looked_up(table, time, places)
    if (unknown := ~rows.station.isin(places.station) & (list(places.station) != [ANY_STATION])).any():
        raise table.error(unknown, table.column("station"), f"has no position. Add it to {table.setting('positions')}.")
    return rows


def sample_places(table: Table, time: pd.Series, places: pd.DataFrame | None, region: Box | None) -> pd.DataFrame:
    """The same for a table of samples, with `station_name` and `halved`. A position is NaN where it is not known."""
    if places is not None:
        rows = _looked_up(table, time, places).assign(halved=False)
    else:
        rows = _own_positions(table, region, strays=True)
        sound = rows[["lat", "lon"]].where(np.isfinite(rows.lat + rows.lon), axis="index")
        spot = sound.lat.map(f"{{:.{SPOT_DIGITS}f}}".format) + sound.lon.map(f", {{:.{SPOT_DIGITS}f}}".format)
        ids = _ids(table, column) if (column := station_column(table)) else pd.Series("", rows.index, "str")
        # A row whose position is blank or garbled lies where the other rows of its station do.
        mended = sound.fillna(sound[ids != ""].groupby(ids.map(station_key)).transform("median"))
        rows.update(mended)
        # One without a name is from the station at its spot, and else is a station of its own.
        at_spot = spot.map(ids[ids != ""].groupby(spot).first()).astype("str").fillna(spot)
        ids = ids.mask((ids == "") & sound.lat.notna(), at_spot)
        rows = rows.assign(station=ids, halved=rows.halved & rows.lat.isna())
    names = [column for column in table.matching(LONG_NAME) if column != table.found.get("station")]
    table.consulted.update(names[:1])
    return rows.assign(station_name=table.cells[names[0]].str.strip() if names else "")


def _own_positions(table: Table, region: Box | None, *, strays: bool) -> pd.DataFrame:
    if table.find("lat") or table.find("lon"):
        return read_positions(table, region, strays=strays)
    if not (named := POSITION_IN_NAME.search(_stem(table))):
        raise HabcastError(f"{table.name} has no latitude and longitude. Give them in {table.setting('positions')}.")
    lat, lon = (float(named[at]) * (-1 if named[at + 1] in "SsWw" else 1) for at in (1, 3))
    return pd.DataFrame({"lat": lat, "lon": lon} | ({"halved": False} if strays else {}), table.cells.index)


def _looked_up(table: Table, time: pd.Series, places: pd.DataFrame) -> pd.DataFrame:
    """Stations take the spelling of the list of places."""
    if list(places.station) == [ANY_STATION]:
        ids = _ids(table, table.column("station")) if table.find("station") else None
        if ids is not None and (other := (ids != "") & (ids != ids.max())).any():
            problem = f"is one of several stations. Give each a position in {table.setting('positions')}."
            raise table.error(other, table.column("station"), problem)
        lat, lon = places.lat.iloc[0], places.lon.iloc[0]
        return pd.DataFrame({"station": f"{lat} {lon}", "lat": lat, "lon": lon}, time.index)

    ids = _listed_ids(table, places)
    keys, rows = ids.map(cache(station_key)), pd.DataFrame({"station": ids, "lat": np.nan, "lon": np.nan})
    rows_of = keys.groupby(keys).groups
    for key, moves in places.groupby(places.station.map(station_key)):
        if (here := rows_of.get(key)) is not None:
            # Trial readings come before a station's official start, and take its first position.
            move = np.maximum(moves.since.searchsorted(time[here], side="right") - 1, 0)
            rows.loc[here, ["lat", "lon"]] = moves[["lat", "lon"]].to_numpy()[move]
            rows.loc[here, "station"] = moves.station.iloc[0]
    return rows


def _listed_ids(table: Table, places: pd.DataFrame) -> pd.Series:
    """From the station's column, from the column that holds the listed stations, or from the file's name."""
    if table.find("station"):
        return _ids(table, table.column("station"))
    listed = set(places.station.map(station_key))
    for column in table.cells:
        texts = table.cells[column].unique()
        if any(re.search(r"[^\W\d]", text) and station_key(text) in listed for text in texts[:50]):
            return _ids(table, column)
    words = f" {' '.join(re.findall(r'[^\W_]+', _stem(table).casefold()))} "
    named = [name for name in places.station if f" {' '.join(re.findall(r'[^\W_]+', name.casefold()))} " in words]
    if not named and (column := station_column(table)):
        return _ids(table, column)
    if not named:
        raise HabcastError(
            f"{table.name} has no column of stations, and its name is that of no station in "
            f"{table.setting('positions')}. Name the file after its station, or set {table.setting('columns.station')}."
        )
    return pd.Series(max(named, key=len), table.cells.index, "str")


def _ids(table: Table, column: str) -> pd.Series:
    table.found["station"] = column
    return table.text("station").map(cache(headers.plain)).str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _stem(table: Table) -> str:
    return PurePosixPath(table.name).stem
