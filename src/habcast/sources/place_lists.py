"""The sites and areas that a workspace forecasts for."""

import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.grid.places import Area, read_areas
from habcast.sources.sites import SITE_COLUMNS, read_sites, sites_from_frame
from habcast.workspace import Workspace

SITE_FILES, AREA_FILES = ("sites.csv", "farms.csv"), ("areas.geojson", "counties.geojson")  # in data/
MAX_AREA_BYTES = 100_000_000


class Places(NamedTuple):
    sites: pd.DataFrame  # SITE_COLUMNS, then the user's own columns
    areas: list[Area]
    files: dict[str, Path]  # those that they came from
    problems: list[str]  # why the areas were left out


def load_place_lists(
    workspace: Workspace, sites: Path | pd.DataFrame | None = None, areas: Path | None = None
) -> Places:
    """By default, each comes from the first of its usual files that data/ has.

    If that file of areas cannot be read, the sites still get their warnings.
    """
    region, files = workspace.params.grid.region, {}
    if workspace.params.labels.at_stations and areas:
        raise HabcastError("A study of stations has no forecasts for areas. Leave out --areas.")
    if isinstance(sites, pd.DataFrame):
        table = sites_from_frame(sites, region)
    elif file := sites or _usual(workspace, SITE_FILES):
        table, files["sites"] = read_sites(file, region), file
    else:
        table = pd.DataFrame(columns=list(SITE_COLUMNS)).astype(SITE_COLUMNS)
    if not (file := areas or _usual(workspace, AREA_FILES)):
        return Places(table, [], files, [])
    try:
        return Places(table, read_area_file(file, region), files | {"areas": file}, [])
    except HabcastError as error:
        if areas:
            raise
        return Places(table, [], files, [f"No area is forecast: {error}"])


def read_area_file(path: Path, region: Box) -> list[Area]:
    if path.stat().st_size > MAX_AREA_BYTES:
        raise HabcastError(f"{path} is over {MAX_AREA_BYTES // 10**6} MB. Simplify its polygons.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise HabcastError(f"{path} is not GeoJSON in UTF-8: {error}. Export it again.") from error
    return read_areas(document, str(path), region)


def _usual(workspace: Workspace, names: tuple[str, ...]) -> Path | None:
    if workspace.params.labels.at_stations:  # its places come with its samples
        return None
    return next((path for name in names if (path := workspace.data / name).is_file()), None)
