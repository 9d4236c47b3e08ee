"""Land and water around a study, from the GSHHG shoreline."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from habcast.files import atomic, fingerprint
from habcast.grid.lattice import Box

SAMPLES = 8  # points per cell, each way
MARGIN = 8  # cells beyond the study's grid


@dataclass(frozen=True)
class Coast:
    box: Box
    water: np.ndarray  # over `fine`, True on water

    @property
    def fine(self) -> Box:
        return self.box.refined(SAMPLES)

    def sea_fraction(self, box: Box) -> np.ndarray:
        rows, columns = (slice(s.start * SAMPLES, s.stop * SAMPLES) for s in self.box.window(box))
        points = self.water[rows, columns].reshape(box.rows, SAMPLES, box.columns, SAMPLES)
        return points.mean(axis=(1, 3), dtype="f4")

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
    path = cache / f"coast-{fingerprint(box, SAMPLES)}.npz"
    if not path.exists():
        from roaring_landmask import RoaringLandmask

        fine = box.refined(SAMPLES)
        lon, lat = np.meshgrid((fine.lons + 180) % 360 - 180, np.clip(fine.lats, -90, 90))
        land = RoaringLandmask.new().contains_many_par(lon.ravel(), lat.ravel())
        with atomic(path) as scratch:
            np.savez_compressed(scratch, water=~land.reshape(fine.shape))
    with np.load(path) as stored:
        return Coast(box, stored["water"])
