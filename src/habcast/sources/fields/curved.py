"""Grids whose rows do not follow the parallels, put on a regular one by taking the nearest point."""

from typing import NamedTuple

import numpy as np

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.fields.blocks import MARGIN, away, check_size

REACH = 0.55  # of a cell's diagonal: a little over the distance from its centre to a corner
MOST_PER_POINT = 8  # regular points to each of the file's, which bounds the cost of a grid of very uneven cells
NARROWEST = 0.1  # the cosine of the latitude beyond which columns widen no more


class Picks(NamedTuple):
    """Ascending axes, and which of the file's points stands for each of theirs."""

    lat: np.ndarray
    lon: np.ndarray
    index: np.ndarray  # type: ignore[assignment]  # (lat, lon), into the flattened field
    outside: np.ndarray | None  # where the file has no point near

    def take(self, values: np.ndarray) -> np.ndarray:
        """From (..., point) to (..., lat, lon)."""
        taken = values[..., self.index]
        return taken if self.outside is None else np.where(self.outside, np.nan, taken)


def resample(lat: np.ndarray, lon: np.ndarray, region: Box | None) -> Picks:
    """A lattice about as fine as the points, which come as rows and columns, or as a list of parallels.

    It passes through the region's corner, so a region that is one position gets the very point nearest to it.
    Masked points are taken like any other, so that land stays land.
    """
    from scipy.spatial import KDTree

    placed = (np.abs(lat) <= 90.001) & (np.abs(lon) <= 720)
    if not placed.any():
        raise HabcastError("its latitudes and longitudes are not valid degrees. Correct its coordinates.")
    points = _on_sphere(np.where(placed, lat, np.nan), np.where(placed, lon, np.nan))
    side, diagonal = (size.ravel() for size in _cell_sizes(points, lat))
    used = np.flatnonzero(placed.ravel() & (side > 0))
    if not len(used):
        raise HabcastError("its points do not form a grid. Regrid it, for example with cdo remapbil.")
    lat, lon = lat.ravel()[used], lon.ravel()[used]
    lon = (region or Box(0, lon[len(lon) // 2], 0, 0, 1, 1)).unwrap(lon)
    if region:
        margin = (MARGIN + 1) * diagonal[used]
        wide = margin / np.cos(np.radians(lat)).clip(NARROWEST)
        near = (lat >= region.south - margin) & (lat <= region.north + margin)
        near &= (lon >= region.west - wide) & (lon <= region.east + wide)
        if not near.any():
            raise away(lat, lon, region)
        used, lat, lon = used[near], lat[near], lon[near]
    narrowing = max(NARROWEST, np.cos(np.radians(np.median(lat))))
    coarsest = np.sqrt(np.ptp(lat) * np.ptp(lon) * narrowing / (MOST_PER_POINT * len(used)))
    step = max(np.percentile(side[used], 25), coarsest)
    lats = _axis(lat, step, region.south if region else 0)
    lats, lons = lats[np.abs(lats) <= 90], _axis(lon, step / narrowing, region.west if region else 0)
    check_size(len(lats) * len(lons))
    distance, nearest = KDTree(points.reshape(-1, 3)[used]).query(_on_sphere(*np.meshgrid(lats, lons, indexing="ij")))
    return Picks(lats, lons, used[nearest], distance > REACH * diagonal[used[nearest]])


def check_not_turned(name: str, variable: str, *, turned: bool) -> None:
    if turned and ("eastward" in variable or "northward" in variable):
        raise HabcastError(
            f"{name} follows the grid's own axes, not east and north. Rotate it, for example with "
            "wgrib2 -new_grid_winds earth or cdo rotuvb, or remove it from the file."
        )


def _on_sphere(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Positions in space, scaled so that short distances are in degrees of arc."""
    lat, lon = np.radians(lat), np.radians(lon)
    return np.degrees(np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1))


def _cell_sizes(points: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shorter side and the diagonal of each point's cell."""
    along = _gaps(points, lat.ndim - 1)
    across = _gaps(points, 0) if lat.ndim == 2 else np.diff(np.unique(lat)).max(initial=0)
    return np.minimum(along, across), np.hypot(along, across)


def _gaps(points: np.ndarray, axis: int) -> np.ndarray:
    """The distance to the nearer neighbour, since models give made-up positions to points that they leave out."""
    before, after = np.diff(points, axis=axis, prepend=np.nan), np.diff(points, axis=axis, append=np.nan)
    return np.fmin(np.linalg.norm(before, axis=-1), np.linalg.norm(after, axis=-1))


def _axis(points: np.ndarray, step: float, origin: float) -> np.ndarray:
    step = float(f"{step:.2g}")
    first, last = np.floor((points.min() - origin) / step), np.ceil((points.max() - origin) / step)
    return (origin + step * np.arange(first, last + 1)).round(7)
