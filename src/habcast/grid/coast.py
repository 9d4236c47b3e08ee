"""Land and water around a study, from the GSHHG shoreline."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from habcast.files import atomic, fingerprint
from habcast.grid.lattice import KM_PER_DEGREE, Box

SAMPLES = 8  # points per cell, each way
MARGIN = 8  # cells beyond the study's grid
INLAND_KM = 10  # estuaries and lagoons that the shoreline misses lie nearer to the sea than this
WORLD = Box(-90, -180, 0.25, 0.25, 720, 1440)


class Shore(NamedTuple):
    """Where a bloom could be: finely around a study, and coarsely in the rest of the world."""

    box: Box
    near_water: np.ndarray  # over `box`
    world: np.ndarray  # over WORLD

    def inland(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        row, column, inside = self.box.locate(lat, lon)
        return ~np.where(inside, self.near_water[row, column], self.world[WORLD.locate(lat, lon)[:2]])

    def arrays(self) -> dict[str, np.ndarray]:
        return {"near_water": self.near_water, "world": np.packbits(self.world, axis=1)}

    @classmethod
    def from_arrays(cls, region: Box, arrays: Mapping[str, np.ndarray]) -> Shore:
        return cls(region.grown(MARGIN), arrays["near_water"], np.unpackbits(arrays["world"], axis=1) > 0)


@dataclass(frozen=True, eq=False)
class Coast:
    box: Box
    water: np.ndarray  # over `fine`, True on water
    world: np.ndarray = field(default_factory=lambda: np.ones(WORLD.shape, bool))  # True on or next to water

    @cached_property
    def shore(self) -> Shore:
        from scipy.ndimage import distance_transform_edt

        box = self.box
        cell_km = KM_PER_DEGREE * np.array([box.cell_lat, box.cell_lon * np.cos(np.radians(box.lats.mean()))])
        return Shore(box, distance_transform_edt(self.sea_fraction(box) == 0, cell_km) <= INLAND_KM, self.world)

    @property
    def fine(self) -> Box:
        return self.box.refined(SAMPLES)

    def sea_fraction(self, box: Box) -> np.ndarray:
        return self._sea_fraction[self.box.window(box)].reshape(box.shape).copy()

    @cached_property
    def _sea_fraction(self) -> np.ndarray:
        return self.water.reshape(self.box.rows, SAMPLES, self.box.columns, SAMPLES).mean(axis=(1, 3), dtype="f4")

    def with_water(self, box: Box, wet: np.ndarray) -> Coast:
        """This coast, with a point of water in each of the `wet` cells that the shoreline leaves dry."""
        cells = np.argwhere(wet & (self.sea_fraction(box) == 0)) + self.box.offset(box.south, box.west)
        if not len(cells):
            return self
        water = self.water.copy()
        water[*(cells * SAMPLES + SAMPLES // 2).T] = True
        return replace(self, water=water)

    def outlines(self) -> list[np.ndarray]:
        """Closed shore rings as (lon, lat) rows. Fill them by the even-odd rule."""
        from contourpy import contour_generator
        from scipy.ndimage import gaussian_filter

        # Slight smoothing rounds the raster's steps; the padding closes rings that the edge would cut.
        land = np.pad(gaussian_filter(1.0 - self.water, 0.6), 1)
        padded = self.fine.grown(1)
        return [np.asarray(ring) for ring in contour_generator(padded.lons, padded.lats, land).lines(0.42)]


def load_coast(region: Box, cache: Path) -> Coast:
    """The coast of a region. The shoreline takes seconds and 1.4 GB to load, so the raster is kept in `cache`."""
    box = region.grown(MARGIN)
    path = cache / f"coast-{fingerprint(box, SAMPLES, WORLD)}.npz"
    if not path.exists():
        from roaring_landmask import RoaringLandmask
        from scipy.ndimage import maximum_filter

        landmask = RoaringLandmask.new()

        def water(points: Box) -> np.ndarray:
            lon, lat = np.meshgrid((points.lons + 180) % 360 - 180, np.clip(points.lats, -90, 90))
            return ~landmask.contains_many_par(lon.ravel(), lat.ravel()).reshape(points.shape)

        with atomic(path) as scratch:
            world = maximum_filter(water(WORLD), 3, mode="wrap")
            np.savez_compressed(scratch, water=water(box.refined(SAMPLES)), world=world)
    with np.load(path) as stored:
        return Coast(box, stored["water"], stored["world"])
