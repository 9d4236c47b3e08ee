"""Read, mask and unpack part of a NetCDF variable."""

from typing import Any, NamedTuple

import netCDF4
import numpy as np


class Stack(NamedTuple):
    """A variable seen as (step, y, x)."""

    variable: netCDF4.Variable
    level: dict[str, int]  # the index along each dimension that is neither time nor place
    steps: dict[str, int]  # the length of each time dimension; a collection of runs has two
    y: str
    x: str

    def runs_of(self, steps: np.ndarray, length: int) -> list[np.ndarray]:
        """Ascending steps, split into parts of at most `length` that each lie together in the file."""
        per_run = [*self.steps.values(), 1][len(self.steps) - 1]
        breaks = (np.diff(steps) > 1) | (steps[1:] % length == 0) | (steps[1:] % per_run == 0)
        return np.split(steps, np.flatnonzero(breaks) + 1) if len(steps) else []

    def slab(self, steps: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """One of those parts, with NaN where it has no value."""
        where: dict[str, int | slice] = {**self.level, self.y: rows, self.x: columns}
        if self.steps:
            indices = np.unravel_index(steps, list(self.steps.values()))
            where |= {name: slice(index[0], index[-1] + 1) for name, index in zip(self.steps, indices, strict=True)}
        kept = [name for name in self.variable.dimensions if name not in self.level]
        self.variable.set_auto_maskandscale(False)
        stored = self.variable[tuple(where[name] for name in self.variable.dimensions)]
        values = _unpacked(stored, self.variable.__dict__)
        values = values.transpose([kept.index(name) for name in (*self.steps, self.y, self.x) if name in kept])
        return values.reshape(len(steps), *values.shape[-2:])

    def cut(self, steps: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Chosen rows and columns, read as one slab on each side of the file's seam in longitude."""
        ascending, tall = np.sort(columns), slice(rows.min(), rows.max() + 1)
        sides = np.split(ascending, np.flatnonzero(np.diff(ascending) > 1) + 1)
        values = np.concatenate([self.slab(steps, tall, slice(side[0], side[-1] + 1)) for side in sides], axis=-1)
        return values[:, rows - rows.min()][:, :, np.searchsorted(ascending, columns)]


def _unpacked(stored: np.ndarray, attrs: dict[str, Any]) -> np.ndarray:
    """As netCDF4 would, except that it takes every valid range to be in packed units."""
    fill = attrs.get("_FillValue", netCDF4.default_fillvals[stored.dtype.str[1:]] if stored.itemsize > 1 else [])
    markers = np.concatenate([np.array(marker, float).ravel() for marker in (fill, attrs.get("missing_value", []))])
    missing = np.isin(stored, markers.astype(stored.dtype) if stored.dtype.kind == "f" else markers)
    low, high = attrs.get("valid_range", (attrs.get("valid_min", -np.inf), attrs.get("valid_max", np.inf)))
    if str(attrs.get("_Unsigned")).lower() == "true" and stored.dtype.kind == "i":
        stored = stored.view(stored.dtype.str.replace("i", "u"))
        low, high = (end.astype(stored.dtype) if isinstance(end, np.integer) else end for end in (low, high))
    scale, offset = (attrs.get(key, plain) for key, plain in (("scale_factor", 1.0), ("add_offset", 0.0)))
    scale, offset = (float(number) if isinstance(number, str | np.integer) else number for number in (scale, offset))
    values = (stored * scale + offset).astype(float)
    low, high = float(low), float(high)
    valid = (stored >= low) & (stored <= high) & ~missing
    if (scale, offset) != (1, 0) and _could_be_unpacked(low, high, stored.dtype, scale, offset):
        as_unpacked = (values >= low) & (values <= high) & ~missing
        if valid.sum() < as_unpacked.sum() / 2:
            valid = as_unpacked
    return np.where(valid, values, np.nan)


def _could_be_unpacked(low: float, high: float, packed: np.dtype, scale: float, offset: float) -> bool:
    """A range in the values' own units, as NCEP's reanalyses give it, is no wider than the packing can roughly hold."""
    if packed.kind == "f":
        return True
    least, most = sorted(float(end) * scale + offset for end in (np.iinfo(packed).min, np.iinfo(packed).max))
    return all(least - (most - least) <= end <= most + (most - least) for end in (low, high) if np.isfinite(end))
