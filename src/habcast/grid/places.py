"""Sites and areas on the lattice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, NamedTuple, cast

import numpy as np
import shapely

from habcast.errors import HabcastError
from habcast.grid.lattice import KM_PER_DEGREE, Box

MAX_AREAS, MAX_CORNERS = 2000, 2_000_000
EDGE_STEP_KM = 0.5
NAME_KEYS = ("name", "id")
BULLETIN_KEYS = ("bulletin_name", "korean")


class Sites(NamedTuple):
    lat: np.ndarray
    lon: np.ndarray
    radius_km: float


def _remembered[Method: Callable[..., Any]](method: Method) -> Method:
    """For an area's geometry on a box, which every day of a replay asks for. Callers must not change the result."""

    @wraps(method)
    def remembering(area: Area, *arguments: object) -> Any:
        if (key := (method.__name__, *arguments)) not in area._known:
            area._known[key] = method(area, *arguments)
        return area._known[key]

    return cast(Method, remembering)


@dataclass(frozen=True)
class Area:
    name: str
    shape: shapely.Geometry  # in degrees, longitude first
    bulletin_name: str = ""  # what bulletins call it. With one, a report is about the area if its text says so.

    @cached_property
    def _known(self) -> dict[tuple, Any]:
        return {}

    @_remembered
    def cells(self, box: Box) -> np.ndarray:
        """The cells whose centres it holds or, if it is too small for any, those that it touches."""
        lon, lat = np.meshgrid(box.lons, box.lats)
        inside = shapely.contains_xy(self.shape, lon, lat)
        if inside.any():
            return inside
        half = box.cell_lon / 2, box.cell_lat / 2
        return shapely.intersects(self.shape, shapely.box(lon - half[0], lat - half[1], lon + half[0], lat + half[1]))

    def holds(self, lat: np.ndarray, lon: np.ndarray, box: Box) -> np.ndarray:
        return shapely.intersects_xy(self.shape, box.unwrap(lon), lat)

    @_remembered
    def core(self, box: Box, radius_km: float) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes of sites whose radius lies inside it: cell centres, and the edge of their range."""
        scale = km_per_degree(box)[::-1]
        core = shapely.transform(self.shape, lambda points: points * scale).buffer(EDGE_STEP_KM / 2 - radius_km)
        core = core.intersection(shapely.box(*np.array([box.west, box.south, box.east, box.north]) * np.tile(scale, 2)))
        edge = shapely.get_coordinates(core.simplify(EDGE_STEP_KM / 10).segmentize(EDGE_STEP_KM))
        centres = np.stack(np.meshgrid(box.lons, box.lats), axis=-1).reshape(-1, 2) * scale
        lon, lat = (np.concatenate([centres[shapely.contains_xy(core, centres)], edge]) / scale).T
        return lat, lon

    @_remembered
    def circle(self, box: Box) -> tuple[float, float, float]:
        """The latitude, longitude and radius in km of the smallest circle around it."""
        scale = km_per_degree(box)[::-1]
        shape = shapely.transform(self.shape, lambda points: points * scale)
        lon, lat = shapely.get_coordinates(shapely.minimum_bounding_circle(shape).centroid)[0] / scale
        return lat, lon, shapely.minimum_bounding_radius(shape)

    @_remembered
    def share_in(self, box: Box) -> float:
        return self.shape.intersection(shapely.box(box.west, box.south, box.east, box.north)).area / self.shape.area


def read_areas(document: Any, name: str, region: Box) -> list[Area]:
    """The polygons of a GeoJSON FeatureCollection or Feature. `name` stands for it in messages."""
    features = document.get("features", [document]) if isinstance(document, dict) else None
    if not isinstance(features, list) or len(features) > MAX_AREAS:
        raise HabcastError(f"{name} must be a GeoJSON FeatureCollection of at most {MAX_AREAS:,} polygons.")
    areas = [_area(feature, f"{name}, feature {number}", region) for number, feature in enumerate(features, 1)]
    if sum(shapely.get_num_coordinates(area.shape) for area in areas) > MAX_CORNERS:
        raise HabcastError(f"{name} has over {MAX_CORNERS:,} corners. Simplify its polygons.")
    names = [area.name for area in areas]
    if len(set(names)) < len(names):
        raise HabcastError(f"{name} has several areas named {max(names, key=names.count)!r}. Give each its own name.")
    return areas


def _area(feature: Any, where: str, region: Box) -> Area:
    try:
        shape = shapely.geometry.shape(feature["geometry"])
        properties = {"id": feature.get("id")}
        properties |= {str(key).casefold(): value for key, value in (feature.get("properties") or {}).items()}
    except KeyError, TypeError, ValueError, AttributeError, IndexError, shapely.errors.ShapelyError:
        raise HabcastError(f"{where} has no readable geometry. Export it as GeoJSON.") from None
    if shape.geom_type not in ("Polygon", "MultiPolygon") or shape.is_empty:
        raise HabcastError(f"{where} is a {shape.geom_type}, and an area is a Polygon or MultiPolygon with corners.")
    west, south, east, north = shape.bounds
    if not (-90 <= south <= north <= 90 and -180 <= west <= east <= 360):
        raise HabcastError(f"{where} reaches {west:g}, {south:g}. GeoJSON needs WGS 84 degrees, longitude first.")
    name, called = (
        next((str(properties[key]).strip() for key in keys if properties.get(key) not in (None, "")), "")
        for keys in (NAME_KEYS, BULLETIN_KEYS)
    )
    if not name:
        raise HabcastError(f"{where} has no name. Give it the property `name`.")
    shape = shapely.transform(shape, lambda points: np.column_stack([region.unwrap(points[:, 0]), points[:, 1]]))
    shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    if not shape.area:
        raise HabcastError(f"{where} encloses nothing. Check its corners.")
    shapely.prepare(shape)
    return Area(name, shape, called)


def write_areas(areas: Sequence[Area]) -> dict[str, Any]:
    features = [
        {
            "type": "Feature",
            "properties": {"name": area.name, "bulletin_name": area.bulletin_name},
            "geometry": shapely.geometry.mapping(area.shape),
        }
        for area in areas
    ]
    return {"type": "FeatureCollection", "features": features}


def km_per_degree(box: Box) -> np.ndarray:
    """Northward and eastward, in the middle of a box."""
    return KM_PER_DEGREE * np.array([1, np.cos(np.radians(box.lats.mean()))])


def in_km(lat: np.ndarray, lon: np.ndarray, box: Box) -> np.ndarray:
    return np.column_stack([lat, box.unwrap(lon)]) * km_per_degree(box)


def at_sea(box: Box, sea: np.ndarray, lat: np.ndarray, lon: np.ndarray, reach_km: float) -> tuple[np.ndarray, ...]:
    """Positions moved from cells without any sea to the nearest with some, and how far: infinite if out of reach."""
    lat, lon = np.array(lat, float), box.unwrap(lon)
    rows, columns, inside = box.locate(lat, lon)
    ashore, moved = np.flatnonzero(inside & ~sea[rows, columns]), np.zeros(len(lat))
    if len(ashore):
        from scipy.spatial import KDTree  # which would cost every server 16 MB

        rows, columns = np.nonzero(sea)
        centres = KDTree(in_km(box.lats[rows], box.lons[columns], box))
        moved[ashore], nearest = centres.query(in_km(lat[ashore], lon[ashore], box), distance_upper_bound=reach_km)
        near = np.isfinite(moved[ashore])
        lat[ashore[near]], lon[ashore[near]] = box.lats[rows[nearest[near]]], box.lons[columns[nearest[near]]]
    return lat, lon, moved


def corners(box: Box, sea: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The four cells around each position, as (4, position): rows, columns and bilinear shares among the sea."""
    north = np.clip((lat - box.lats[0]) / box.cell_lat, 0, box.rows - 1)
    east = np.clip((box.unwrap(lon) - box.lons[0]) / box.cell_lon, 0, box.columns - 1)
    up, right = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])[..., None]
    rows, columns = (
        np.minimum(north.astype(int) + up, box.rows - 1),
        np.minimum(east.astype(int) + right, box.columns - 1),
    )
    shares = np.abs(1 - up - north % 1) * np.abs(1 - right - east % 1) * sea[rows, columns]
    return rows, columns, shares / np.maximum(shares.sum(axis=0), 1e-12)
