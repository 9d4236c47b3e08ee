"""Read series from buoys, gauges and weather stations."""

import numpy as np
import pandas as pd

from habcast.grid.lattice import Box
from habcast.sources.depths import near_surface, read_depths
from habcast.sources.flags import flagged
from habcast.sources.parameters import spread_parameters
from habcast.sources.station_places import reading_places
from habcast.sources.tables import Table
from habcast.sources.values import read_values
from habcast.variables import VARIABLES, Variable, Variables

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
VISITS_APART = pd.Timedelta(days=2)
SAMPLES_A_DAY = 2  # at most, as at high and low water


def read_stations(
    table: Table, inputs: Variables, timezone: str, places: pd.DataFrame | None, region: Box | None = None
) -> pd.DataFrame:
    """The table's readings of `inputs`. `places` is from `station_places`.

    A value that is no number is NaN, and a time that is none NaT.
    """
    spread_parameters(table, inputs)
    time = table.times(timezone, strays=True)
    whole_day = _is_daily(table, time.dropna())
    rows = reading_places(table, time, places, region).assign(time=time, row=time.index)

    values = {name: read_values(table, inputs[name], rows, whole_day) for name in inputs if table.find(name)}
    bad = {name: flagged(table, table.column(name)) for name in values}
    speeds = {}
    wanted = [name for name in WIND if name in inputs and name not in values]
    if wanted and table.find("wind_speed") and table.find("wind_from_direction"):
        speed = read_values(table, VARIABLES["wind_speed"], rows, whole_day)
        components = _components(speed, _direction(table))
        values |= {name: components[name] for name in wanted}
        speeds = dict.fromkeys(wanted, speed)
        either = flagged(table, table.column("wind_speed")) | flagged(table, table.column("wind_from_direction"))
        bad |= dict.fromkeys(wanted, either)
    if not values:
        raise table.lacks("VARIABLE", " or ".join(variable.label for variable in inputs.values()))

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
        parts.append(part.assign(whole_day=whole_day or _are_visits(part, inputs[name])))
    table.skipped = +table.skipped
    readings = pd.concat(parts, ignore_index=True).assign(file=table.name)
    return readings[list(READINGS)].astype(READINGS)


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


def _are_visits(readings: pd.DataFrame, variable: Variable) -> bool:
    """Whether readings are samples, not a sensor's. The sea changes slowly, so a sample stands for its day."""
    if variable.own:
        in_a_day = readings.groupby(["station", readings.time.dt.normalize()]).time.nunique()
        return bool(in_a_day.median() <= SAMPLES_A_DAY)
    steps = readings.sort_values("time").groupby("station").time.diff()
    return variable.ocean and bool(steps.median() >= VISITS_APART)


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
