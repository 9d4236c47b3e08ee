"""Daily fields and station series onto cell centres."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.sparse import csr_array

from habcast.grid.lattice import KM_PER_DEGREE, Box, distance_km


def from_fields(
    fields: Sequence[xr.Dataset], name: str, box: Box, days: pd.DatetimeIndex, reach_km: float
) -> np.ndarray:
    """One variable as (day, row, column), from the first source grid that has a value there."""
    result = np.full((len(days), *box.shape), np.nan, "f4")
    for dataset in fields:
        if name not in dataset or ((at := days.get_indexer(dataset.indexes["time"])) < 0).all():
            continue
        lats, lons = dataset.variables["lat"].values, box.unwrap(dataset.variables["lon"].values)
        reach, eastward = reach_km / KM_PER_DEGREE, np.argsort(lons, kind="stable")
        rows = _near(lats, box.lats, reach)
        columns = eastward[_near(lons[eastward], box.lons, reach / max(np.cos(np.radians(box.lats)).min(), 0.05))]
        field = dataset.variables[name].isel(time=at >= 0, lat=rows, lon=columns).transpose("time", "lat", "lon")
        values = interpolate(field.values, lats[rows], lons[columns], box, reach_km)
        known = result[at[at >= 0]]
        result[at[at >= 0]] = np.where(np.isnan(known), values, known)
    return result


def _near(axis: np.ndarray, targets: np.ndarray, reach: float) -> slice:
    first, last = np.searchsorted(axis, [targets[0] - reach, targets[-1] + reach])
    return slice(max(first - 1, 0), last + 1)


def interpolate(values: np.ndarray, lats: np.ndarray, lons: np.ndarray, box: Box, reach_km: float) -> np.ndarray:
    """Bilinear interpolation of (day, lat, lon) over the points that have a value, so land never leaks into the sea.

    A cell with no such point around it takes the nearest value within `reach_km`, or NaN.
    """
    valid = np.isfinite(values)
    rows, columns = _linear(lats, box.lats), _linear(lons, box.lons)
    weight = rows @ valid.astype("f8") @ columns.T
    result = (rows @ np.where(valid, values, 0) @ columns.T) / np.where(weight > 1e-9, weight, np.nan)
    if box.shape == (1, 1):
        return np.where(np.isnan(result), _nearest_to_point(values, lats, lons, box, reach_km), result).astype("f4")
    days_by_mask: dict[bytes, list[int]] = {}
    for day in np.flatnonzero(np.isnan(result).any(axis=(1, 2)) & valid.any(axis=(1, 2))):
        days_by_mask.setdefault(valid[day].tobytes(), []).append(int(day))
    for days in days_by_mask.values():
        row, column = np.nonzero(np.isnan(result[days[0]]))
        source_row, source_column = np.nonzero(valid[days[0]])
        here, at = (box.lats[row], box.lons[column]), np.array(days)[:, None]
        nearest = _nearest(_on_sphere(lats[source_row], lons[source_column]), _on_sphere(*here))
        source_row, source_column = source_row[nearest], source_column[nearest]
        km = distance_km(*here, lats[source_row], lons[source_column])
        result[at, row, column] = np.where(km <= reach_km, values[at, source_row, source_column], np.nan)
    return result.astype("f4")


def _nearest(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Clouds give each day a mask of its own, so comparing every pair would take too long."""
    from scipy.spatial import KDTree

    return KDTree(points).query(targets)[1]


def _on_sphere(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    lat, lon = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)


def _nearest_to_point(values: np.ndarray, lats: np.ndarray, lons: np.ndarray, box: Box, reach_km: float) -> np.ndarray:
    """For a box of one cell, all days at once: the nearest value within reach, as (day, 1, 1)."""
    km = distance_km(box.lats, box.lons, lats[:, None], lons).ravel()
    order = np.argsort(km, kind="stable")
    by_distance = np.where(km[order] <= reach_km, values.reshape(len(values), -1)[:, order], np.nan)
    return np.take_along_axis(by_distance, np.isfinite(by_distance).argmax(axis=1)[:, None], axis=1)[..., None]


def _linear(axis: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Weights (target, axis point); all zero for a target beyond the axis."""
    return np.stack([np.interp(targets, axis, unit, left=0, right=0) for unit in np.eye(len(axis))], axis=1)


class StationDays(NamedTuple):
    """One variable's daily means. A table with these columns serves as well."""

    date: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    value: np.ndarray


def from_stations(stations: StationDays, box: Box, days: pd.DatetimeIndex, reach_km: float) -> np.ndarray:
    """One variable's station days as (day, row, column), by inverse squared distance within `reach_km`."""
    day, value = days.get_indexer(stations.date), np.asarray(stations.value)
    kept = (day >= 0) & ~np.isnan(value)
    position, positions = pd.factorize(np.asarray(stations.lat + 1j * stations.lon)[kept])
    weights = np.reshape(
        [_weights(spot, box, reach_km) for spot in positions], (len(positions), box.rows * box.columns)
    )
    at, shape = (day[kept], position), (len(days), len(positions))
    total = csr_array((value[kept], at), shape) @ weights
    weight = csr_array((np.ones(len(position)), at), shape) @ weights
    return (total / np.where(weight > 0, weight, np.nan)).reshape(len(days), *box.shape).astype("f4")


@lru_cache(256)
def _weights(position: complex, box: Box, reach_km: float) -> np.ndarray:
    """Of a station in each cell. The 5 km floor stops it from ruling the one cell that it stands in."""
    km = distance_km(position.real, position.imag, box.lats[:, None], box.lons)
    return np.where(km <= reach_km, 1 / (km**2 + 5**2), 0).ravel()
