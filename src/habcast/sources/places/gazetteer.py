"""Named places: the user's own, the shipped table, and three public gazetteers."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import cos, hypot, radians
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.grid.lattice import KM_PER_DEGREE, Box
from habcast.sources.places.parse import normalise
from habcast.sources.tables import read_table

SHIPPED = Path(__file__).with_name("names.csv")
MAX_BYTES = 200_000_000
KINDS = ("province", "city", "county", "bay", "township", "island", "strait", "village", "shore")  # coarse to fine
COUNTY, TOWNSHIP = KINDS.index("county"), KINDS.index("township")
LAYERS = ("names", "shipped", "townships", "villages", "shore_points")  # most trusted first

_SUFFIX = re.compile("(..+?)(?:특별자치도|특별자치시|특별시|광역시|해수욕장|마을|[시군구읍면동리도섬항만])")


@dataclass(frozen=True)
class Place:
    name: str
    kind: str
    province: str
    county: str
    lat: float
    lon: float
    radius_km: float
    layer: str
    township: str = ""
    to: tuple[float, float] | None = None  # the other end of a long place; of a bay, its mouth
    outline: np.ndarray | None = field(default=None, compare=False)  # (lat, lon) rows

    @property
    def rank(self) -> int:
        return KINDS.index(self.kind)

    @property
    def trusted(self) -> bool:
        """Whether it was listed for bulletins, and is not one of a gazetteer's many namesakes."""
        return self.layer in ("names", "shipped")


def apart_km(one: Place, other: Place) -> float:
    return KM_PER_DEGREE * hypot(one.lat - other.lat, (one.lon - other.lon) * cos(radians(one.lat)))


def touches(place: Place, box: Box) -> bool:
    lon = float(box.unwrap(place.lon))
    north, east = max(box.south - place.lat, place.lat - box.north, 0), max(box.west - lon, lon - box.east, 0)
    return KM_PER_DEGREE * hypot(north, east * cos(radians(place.lat))) <= place.radius_km


def stem(name: str) -> str:
    """A name without its suffix: 돌산읍, 돌산도 and 돌산 are one stem."""
    return match[1] if (match := _SUFFIX.fullmatch(name)) else name


def short_province(name: str) -> str:
    return name[0] + name[2] if re.match("(전라|경상|충청)[남북]", name) else name[:2]


def load_places(files: Mapping[str, Sequence[Path]]) -> list[Place]:
    """The shipped places, and those in the files given for each of the other `LAYERS`."""
    places = _read(SHIPPED, lambda path: _own(path, pd.read_csv(path, comment="#"), "shipped"))
    readers: dict[str, Callable[[Path], Iterator[Place]]] = {
        "villages": _villages,
        "townships": lambda path: _townships(path, places),
        "shore_points": _shore_points,
        "names": lambda path: _own(path, read_table(path, name=path.name).cells.map(str.strip), "names"),
    }
    for layer, reader in readers.items():
        for path in files.get(layer, ()):
            places += _read(path, reader)
    return places


def _read(path: Path, reader: Callable[[Path], Iterator[Place]]) -> list[Place]:
    if path.stat().st_size > MAX_BYTES:
        raise HabcastError(f"{path.name} is over {MAX_BYTES // 10**6} MB. Cut the gazetteer to the study's coast.")
    try:
        return list(reader(path))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise HabcastError(
            f"{path.name} cannot be read as this kind of gazetteer: {error!r}. docs/places.md gives the layouts."
        ) from error


def _own(path: Path, table: pd.DataFrame, layer: str) -> Iterator[Place]:
    if missing := {"name", "lat", "lon"} - set(table):
        raise HabcastError(f"{path.name} has no column {', '.join(sorted(missing))}. It needs name, lat and lon.")
    defaults = {"kind": "shore", "province": "", "county": "", "radius_km": 1, "to_lat": np.nan, "to_lon": np.nan}
    for number, record in table.to_dict("index").items():
        row = defaults | {key: value for key, value in record.items() if pd.notna(value) and value != ""}
        name = normalise(str(row.get("name", "")))
        lat, lon, radius, to_lat, to_lon = (
            float(pd.to_numeric(row.get(key, np.nan), errors="coerce"))
            for key in ("lat", "lon", "radius_km", "to_lat", "to_lon")
        )
        to = None if np.isnan(to_lat) and np.isnan(to_lon) else (to_lat, to_lon)
        on_earth = all(abs(y) <= 90 and -180 <= x <= 360 for y, x in [(lat, lon), to or (lat, lon)])
        if not (name.isalpha() and on_earth and 0 < radius <= 200 and row["kind"] in KINDS):
            raise HabcastError(
                f"{path.name}, row {number}: cannot use {record}. Give a name of one word, lat and lon in degrees, "
                f"radius_km up to 200, and a kind from {', '.join(KINDS)}."
            )
        province, county = short_province(str(row["province"])), str(row["county"])
        yield Place(name, str(row["kind"]), province, county, lat, lon, radius, layer, to=to)


def _villages(path: Path) -> Iterator[Place]:
    """VWorld's centres, each named in full: province, county, township, village."""
    table = pd.read_csv(path)
    numbers = table[["dnlatitude", "dnlongitude", "dnradius"]].astype(float).dropna()
    centres = defaultdict(list)
    for full, (lat, lon, radius) in zip(table["dnname"][numbers.index], numbers.to_numpy().tolist(), strict=True):
        region, county, *_, name = full.split()
        province, township = short_province(region), next((w for w in full.split()[2:] if w[-1] in "읍면"), "")
        kind = "township" if name == township else "village"
        centres[province, county].append((lat, lon))
        yield Place(name, kind, province, county, lat, lon, radius, "villages", township)
    for (province, county), points in centres.items():
        yield _around(county, "county", np.array(points), "villages", province, county)


def _townships(path: Path, known: Sequence[Place]) -> Iterator[Place]:
    """KOSTAT's TopoJSON. It names no counties, so each code takes the county of the known places around it."""
    topology = read_json(path)
    scale, shift = (np.array(topology["transform"][key]) for key in ("scale", "translate"))
    arcs = [(np.cumsum(arc, axis=0) * scale + shift)[:, ::-1] for arc in topology["arcs"]]
    located = [place for place in known if place.county]
    tree = KDTree([(place.lat, place.lon) for place in located])
    by_code = defaultdict(list)
    for layer in topology["objects"].values():
        for shape in layer["geometries"]:
            polygons = shape["arcs"] if shape["type"] == "MultiPolygon" else [shape["arcs"]]
            outline = np.concatenate([arcs[max(i, ~i)] for polygon in polygons for ring in polygon for i in ring])
            name, code = shape["properties"]["name"], str(shape["properties"]["code"])
            by_code[code[:5]].append(_around(name, "township", outline, "townships", "", ""))
    for townships in by_code.values():
        _, nearest = tree.query([(place.lat, place.lon) for place in townships])
        province, county = Counter((located[i].province, located[i].county) for i in nearest).most_common(1)[0][0]
        yield from (replace(place, province=province, county=county, township=place.name) for place in townships)


def _around(name: str, kind: str, points: np.ndarray, layer: str, province: str, county: str) -> Place:
    (south, west), (north, east) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    radius = max(north - south, east - west) * 55  # half the span, in km
    outline = points if kind == "township" else None
    return Place(name, kind, province, county, (south + north) / 2, (west + east) / 2, radius, layer, outline=outline)


def _shore_points(path: Path) -> Iterator[Place]:
    """Points named like `거제도 남부 · 망치마을 곶부리`: the word after the dot is the place."""
    for point in read_json(path):
        name = point["name"].rpartition(" · ")[2].split()[0].partition("마을")[0]
        county = point.get("sigungu") or ""
        yield Place(name, "shore", point["region"], county, float(point["lat"]), float(point["lon"]), 1, "shore_points")
