"""Cover a stretch of coast with domains."""

import numpy as np
from ruamel.yaml.comments import CommentedMap

from habcast.config.params import load_params
from habcast.errors import HabcastError
from habcast.files import atomic
from habcast.grid.lattice import Box
from habcast.setup.create import round_trip
from habcast.workspace import Workspace


def add_tiles(workspace: Workspace, bounds: str | None) -> int:
    """Add a domain for each tile that holds sea which no domain covers yet."""
    params, grid, region = workspace.params, workspace.params.grid, workspace.params.grid.region
    wanted = (workspace.coast.sea_fraction(region) > 0) & _inside(region, bounds)
    taken = np.zeros(region.shape, bool)
    for domain in params.domains:
        taken[region.window(params.box(domain))] = True
    yaml = round_trip()
    document, added = yaml.load(workspace.root / "params.yaml"), 0
    for row in range(0, region.rows, grid.domain_rows):
        for column in range(0, region.columns, grid.domain_columns):
            corner = min(row, region.rows - grid.domain_rows), min(column, region.columns - grid.domain_columns)
            box = region.part(*corner, grid.domain_rows, grid.domain_columns)
            window = region.window(box)
            if not (wanted & ~taken)[window].any():
                continue
            tile = CommentedMap(south=round(box.south, 6), west=round(box.west, 6))
            # Its own correction would stop dead at the edge of the domain that it overlaps.
            if taken[window].any():
                tile["tune"] = False
            tile.fa.set_flow_style()
            name = f"T{corner[0]:03}-{corner[1]:03}"
            document["domains"][name + "b" * (name in document["domains"])] = tile
            taken[window], added = True, added + 1
    with atomic(workspace.root / "params.yaml") as path:
        yaml.dump(document, path)
        load_params(path)
    return added


def _inside(region: Box, bounds: str | None) -> np.ndarray:
    if bounds is None:
        return np.ones(region.shape, bool)
    try:
        south, west, north, east = map(float, bounds.split(","))
    except ValueError:
        raise HabcastError(f"--box {bounds!r} is not four numbers: SOUTH,WEST,NORTH,EAST.") from None
    west, east = region.unwrap([west, east])
    rows = (region.lats + region.cell_lat / 2 > south) & (region.lats - region.cell_lat / 2 < north)
    columns = (region.lons + region.cell_lon / 2 > west) & (region.lons - region.cell_lon / 2 < east)
    if not rows.any() or not columns.any():
        raise HabcastError(f"--box {bounds} holds no cell of the grid. Give SOUTH,WEST,NORTH,EAST, or widen the grid.")
    return np.outer(rows, columns)
