"""Read series from buoys, gauges and weather stations."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.config.tables import Layout, StationsSource
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.depths import near_surface, read_depths
from habcast.sources.flags import flagged
from habcast.sources.parameters import spread_parameters
from habcast.sources.positions import read_positions, refuse_misplaced
from habcast.sources.tables import Table, read_table
from habcast.sources.values import read_values
from habcast.variables import VARIABLES

# A row per reading, in our names and units, at local clock time.
READINGS = {
    "time": "datetime64[us]",
    "station": "category",
    "lat": "float64",
    "lon": "float64",
    "variable": "category",
    "value": "float64",
    "file": "category",
    "row": "int64",
    "whole_day": "bool",  # it is a daily value
    "speed": "float32",  # of the wind behind a component, so that both are judged together
}
WIND = ("eastward_wind", "northward_wind")
COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")
ANY_STATION = ""
VISITS_APART = pd.Timedelta(days=2)


def read_stations(
    table: Table, inputs: Collection[str], timezone: str, places: pd.DataFrame | None, region: Box | None = None
) -> pd.DataFrame:
    """The table's readings of `inputs`. `places` is from `station_places`. A value that is no number is NaN."""
    spread_parameters(table)
    time = table.times(timezone)
    whole_day = _is_daily(table, time)
    rows = _located(table, time, places, region).assign(time=time, row=time.index)

    values = {name: read_values(table, name, rows, whole_day) for name in inputs if table.find(name)}
    bad = {name: flagged(table, table.column(name)) for name in values}
    speeds = {}
    wanted = [name for name in WIND if name in inputs and name not in values]
    if wanted and table.find("wind_speed") and table.find("wind_from_direction"):
        speed = read_values(table, "wind_speed", rows, whole_day)
        components = _components(speed, _direction(table))
        values |= {name: components[name] for name in wanted}
        speeds = dict.fromkeys(wanted, speed)
        either = flagged(table, table.column("wind_speed")) | flagged(table, table.column("wind_from_direction"))
        bad |= dict.fromkeys(wanted, either)
    if not values:
        raise table.lacks("VARIABLE", " or ".join(VARIABLES[name].label for name in inputs))

    parts, depths = [], read_depths(table)
    for name, value in values.items():
        table.skipped["blank values"] += 0 if "parameter" in table.found else int(value.isna().sum())
        kept = given = value.notna()
        if depths is not None:
            kept = near_surface(rows, depths, given)
            table.skipped["deeper values"] += int((given & ~kept).sum())
        table.skipped["flagged values"] += int((kept & bad[name]).sum())
        part = rows.assign(variable=name, value=value.where(np.isfinite(value)), speed=speeds.get(name, np.nan))
        part = part[kept & ~bad[name]]
        parts.append(part.assign(whole_day=whole_day or (VARIABLES[name].ocean and _are_visits(part))))
    table.skipped = +table.skipped
    readings = pd.concat(parts, ignore_index=True).assign(file=table.name)
    return readings[list(READINGS)].astype(READINGS)


def station_places(source: StationsSource, data: Path, region: Box | None) -> pd.DataFrame | None:
    """`station`, `lat`, `lon` and the day `since` which each position holds, from the source's `positions`."""
    given = source.positions
    if given is None:
        return None
    if isinstance(given, str):
        layout = Layout(date_order=source.date_order)
        table = read_table(data / given, layout, name=f"data/{given}")
        places = read_positions(table, region).assign(station=station_ids(table))
        since = table.times("UTC", "from") if table.find("from") else pd.Timestamp(0)
        return places.assign(since=since).dropna().astype({"since": READINGS["time"]}).sort_values("since")
    by_station = given if isinstance(given, dict) else {ANY_STATION: given}
    places = pd.DataFrame(list(by_station.values()), columns=["lat", "lon"], index=range(1, len(by_station) + 1))
    refuse_misplaced("params.yaml, positions", places, region)
    stations = pd.Series(list(by_station), places.index, dtype="str")
    return places.assign(station=_bare(stations), since=np.datetime64(0, "us"))


def station_ids(table: Table) -> pd.Series:
    return _bare(table.text("station"))


def _bare(ids: pd.Series) -> pd.Series:
    """Spreadsheets drop the zeros that lead a number, and data frames add a `.0`."""
    codes, texts = pd.factorize(ids)
    return pd.Series(texts.str.replace(r"^0*(\d+?)(\.0)?$", r"\1", regex=True).take(codes), ids.index)


def _is_daily(table: Table, time: pd.Series) -> bool:
    """Whether rows are days: plain dates, or one time each day that moves only with daylight saving."""
    day = time.dt.normalize()
    clock = time - day
    if day.nunique() > 1:
        return time.nunique() == day.nunique() and clock.max() - clock.min() <= pd.Timedelta(hours=1)
    return (
        bool((time == day).all())
        and "time" not in table.found
        and not any(":" in cell for cell in table.cells[:1].to_numpy().ravel())
    )


def _are_visits(readings: pd.DataFrame) -> bool:
    """Whether stations are sampled days apart. The sea changes slowly, so such a sample stands for its day."""
    steps = readings.sort_values("time").groupby("station").time.diff()
    return bool(steps.median() >= VISITS_APART)


def _located(table: Table, time: pd.Series, places: pd.DataFrame | None, region: Box | None) -> pd.DataFrame:
    """Each row's station and position."""
    ids = station_ids(table) if table.find("station") else None
    if places is None:
        if not (table.find("lat") or table.find("lon")):
            raise HabcastError(
                f"{table.name} has no latitude and longitude. Give them in {table.setting('positions')}."
            )
        rows = read_positions(table, region)
        return rows.assign(station=rows.lat.astype(str) + " " + rows.lon.astype(str) if ids is None else ids)
    if list(places.station) == [ANY_STATION]:
        if ids is not None and (other := (ids != "") & (ids != ids.max())).any():
            problem = f"is one of several stations. Give each a position in {table.setting('positions')}."
            raise table.error(other, table.column("station"), problem)
        lat, lon = places.lat.iloc[0], places.lon.iloc[0]
        return pd.DataFrame({"station": f"{lat} {lon}", "lat": lat, "lon": lon}, time.index)

    ids = station_ids(table) if ids is None else ids
    if (unknown := ~ids.isin(places.station.unique())).any():
        raise table.error(unknown, table.column("station"), f"has no position. Add it to {table.setting('positions')}.")
    rows = pd.DataFrame({"station": ids, "lat": np.nan, "lon": np.nan})
    for station, moves in places[places.station.isin(ids.unique())].groupby("station"):
        here = ids == station
        # Trial readings come before a station's official start, and take its first position.
        move = np.maximum(moves.since.searchsorted(time[here], side="right") - 1, 0)
        rows.loc[here, ["lat", "lon"]] = moves[["lat", "lon"]].to_numpy()[move]
    return rows


def _direction(table: Table) -> pd.Series:
    """Degrees clockwise from north, of where the wind comes from."""
    role = "wind_from_direction"
    points = table.text(role).str.upper().map({point: 22.5 * index for index, point in enumerate(COMPASS)})
    if points.notna().any():
        return points
    direction = table.numbers(role, strays=True)
    if table.unit(role).lower().startswith("rad"):
        direction = np.degrees(direction)
    if table.unit(role) == "16방위" and direction.max() <= 36:
        raise table.error(direction > 0, table.column(role), "is a code, not degrees. Export directions in degrees.")
    return direction.mask((direction < 0) | (direction > 360), np.inf)


def _components(speed: pd.Series, direction: pd.Series) -> dict[str, pd.Series]:
    unreadable = np.isinf(speed) | (np.isinf(direction) & (speed > 0))
    angle = np.radians(direction.mask(unreadable | (speed == 0), 0))  # a calm has no direction
    pairs = zip(WIND, (np.sin(angle), np.cos(angle)), strict=True)
    return {name: (-speed * share).mask(unreadable, np.inf) for name, share in pairs}
