"""The sea as a graph, so that nothing spreads across land."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from habcast.grid.coast import SAMPLES, Coast
from habcast.grid.lattice import KM_PER_DEGREE, Box

BLOCK = 2  # a node is this many points of the coast's raster each way: few enough to be connected among themselves
OPEN_KM = 8  # water this far from any land is the open sea


class Waters:
    """Nodes of water, with positions `xy` in km east and north of the raster's corner."""

    def __init__(self, coast: Coast, region: Box) -> None:
        self.box, self.region = coast.box, region
        fine = coast.fine
        rows, columns = np.nonzero(coast.water)
        _, node, size = np.unique(
            rows // BLOCK * fine.columns + columns // BLOCK, return_inverse=True, return_counts=True
        )
        self.count = len(size)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(node, values) / size

        lat, lon = mean(fine.lats[rows]), mean(fine.lons[columns])
        self.xy = self.project(lat, lon)
        self.tree = KDTree(self.xy)
        step = self.project(fine.south + fine.cell_lat, fine.west + fine.cell_lon)
        self.step_km = BLOCK * float(step.max())
        self.land_km = mean(ndimage.distance_transform_edt(coast.water, sampling=step[::-1])[rows, columns])
        row, column, inside = region.locate(lat, lon)
        self.cell = np.where(inside, row * region.columns + column, -1)
        self.area = size / SAMPLES**2  # in cells

        number = np.full(fine.shape, -1)
        number[rows, columns] = node
        self.graph = self._link(number)
        open_sea = np.flatnonzero(self.land_km >= min(OPEN_KM, self.land_km.max(initial=0)))
        self.inward_km = self.reach(open_sea, np.inf)

    def _link(self, number: np.ndarray) -> csr_array:
        """Join the nodes whose water touches."""
        pairs = [
            (number[:, :-1], number[:, 1:]),
            (number[:-1], number[1:]),
            (number[:-1, :-1], number[1:, 1:]),
            (number[:-1, 1:], number[1:, :-1]),
        ]
        a, b = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
        linked = (a >= 0) & (b >= 0) & (a != b)
        a, b = a[linked].astype("i4"), b[linked].astype("i4")
        graph = csr_array((np.ones(2 * len(a)), (np.r_[a, b], np.r_[b, a])), shape=(self.count, self.count))
        start = np.repeat(np.arange(self.count), np.diff(graph.indptr))
        graph.data = np.hypot(*(self.xy[start] - self.xy[graph.indices]).T)
        return graph

    def project(self, lat: np.ndarray | float, lon: np.ndarray | float) -> np.ndarray:
        box = self.box
        east = (box.unwrap(lon) - box.west) * np.cos(np.radians((box.south + box.north) / 2))
        return KM_PER_DEGREE * np.stack([east, np.subtract(lat, box.south)], axis=-1)

    def around(self, points: np.ndarray, radius_km: float) -> np.ndarray:
        near: Sequence[list[int]] = self.tree.query_ball_point(points, radius_km)
        return np.unique(np.concatenate([np.array(nodes, int) for nodes in near]))

    def reach(self, nodes: np.ndarray, limit_km: float) -> np.ndarray:
        """Every node's distance by water from the nearest of `nodes`; infinite past the limit."""
        return dijkstra(self.graph, indices=nodes, min_only=True, limit=limit_km)

    def route(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The shortest way by water between two sets of nodes. Empty if it is a detour too long to be meant."""
        direct = KDTree(self.xy[start]).query(self.xy[end])[0].min()
        distance, previous, _ = dijkstra(
            self.graph, indices=start, min_only=True, return_predecessors=True, limit=2.5 * direct + 8
        )
        node = end[distance[end].argmin()]
        path = [node] if np.isfinite(distance[node]) else []
        while (node := previous[node]) >= 0:
            path.append(node)
        return np.array(path, int)
