"""Readings as the suites see them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from habcast.evidence.records import is_bloom
from habcast.grid.lattice import Box
from habcast.sources.positions import swapped
from habcast.sources.stations import WIND
from habcast.targets import ANY_REPORT
from habcast.variables import VARIABLES

# Dry spells, nights, closed sluices and sheltered harbours give long runs of one value.
OFTEN_STEADY = (
    "precipitation_flux",
    "surface_downwelling_shortwave_flux_in_air",
    "surface_upwelling_shortwave_flux_in_air",
    "water_volume_transport_in_river_channel",
    "sea_surface_wave_significant_height",
)
FEW_CELLS = 9  # so few can be equal by chance
SPEED = "wind_speed"
DIGITS = 7  # that a value keeps, so that converting its unit cannot push it over a limit
MOST_DECIMALS = 22  # a float holds no higher power of ten exactly


def make_batch(kind: str, readings: pd.DataFrame, region: Box | None) -> pd.DataFrame:
    """Indexed like the readings. A field has two rows, with its lowest and its highest value.

    Great Expectations is quick only with 64-bit numbers and nanosecond times.
    """
    if kind == "stations":
        batch = readings[["time", "station", "lat", "lon", "value"]]
        batch = batch.assign(days_unchanged=_days_unchanged(readings), speed=readings.speed.astype(float))
    elif kind == "fields":
        steady = readings.variable.isin(OFTEN_STEADY) | (readings.valid_cells <= FEW_CELLS)
        batch = readings[["time"]].assign(constant=((readings.low == readings.high) & ~steady).astype(int))
    else:
        batch = readings[["time", "station", "lat", "lon", "value", "confidence"]]
        batch = batch.assign(bloom=is_bloom(readings, ANY_REPORT))
    if "lat" in batch:
        batch["swapped"] = swapped(batch.lat, batch.lon, region).astype(int)
    batch = batch.assign(time=batch.time.astype("datetime64[ns]"), variable=readings.variable, file=readings.file)
    if kind == "fields":
        batch = pd.concat([batch.assign(value=readings.low), batch.assign(value=readings.high)])
    return batch.assign(value=_rounded(batch.value.to_numpy(float)))


def variable_columns(batch: pd.DataFrame) -> list[str]:
    """The variables that its readings bear on. A wind component goes with the speed that it came from."""
    names = set(batch.variable.unique())
    return sorted(names | {SPEED} if "speed" in batch and names & set(WIND) else names)


def with_variables(batch: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """With a column for each variable, which is empty in the rows of the others."""
    columns = {name: batch.value.where(batch.variable == name) for name in names}
    if SPEED in columns and "speed" in batch:
        columns[SPEED] = columns[SPEED].fillna(batch.speed)
    return batch.assign(**columns)


def _rounded(values: np.ndarray) -> np.ndarray:
    size = np.floor(np.log10(np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)))
    scale = 10 ** np.clip(DIGITS - 1 - size, 0, MOST_DECIMALS)
    return np.round(values * scale) / scale


def _days_unchanged(readings: pd.DataFrame) -> np.ndarray:
    """How long each station has been repeating a value, without a break of over a day."""
    series = readings.groupby(["station", "variable"], observed=True).ngroup().to_numpy()
    days = readings.time.to_numpy().astype("datetime64[s]").astype("i8") / 86400
    order = np.lexsort((days, series))
    series, days, values = series[order], days[order], readings.value.to_numpy()[order]
    changes = np.ones(len(order), bool)
    changes[1:] = (np.diff(series) != 0) | (np.diff(values) != 0) | (np.diff(days) > 1.1)
    unchanged = np.empty(len(order), float)
    unchanged[order] = days - days[changes][np.cumsum(changes) - 1]
    samples = ~readings.variable.isin(VARIABLES) & (readings.whole_day | (readings.value == 0))
    return np.where(readings.variable.isin(OFTEN_STEADY) | samples | readings.time.isna(), 0, unchanged)
