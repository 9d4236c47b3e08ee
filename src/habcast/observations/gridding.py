"""Observations as cubes."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from habcast.config.params import Params
from habcast.evidence.records import CONCLUSIVE, Placement, among
from habcast.evidence.rules import Rules
from habcast.grid.cubes import cell_centres, make_cube
from habcast.grid.gaps import carry_forward
from habcast.grid.lattice import Box
from habcast.grid.places import Sites
from habcast.observations.truth import Seasons, site_truth, truth
from habcast.observations.view import Observations
from habcast.seasons import DAY, days_from
from habcast.workspace import Workspace

BEFORE, AFTER = 21 * DAY, 7 * DAY  # around each season, for forecasts of its first and last days


def grid_seasons(
    workspace: Workspace, observations: Observations, seasons: Seasons, box: Box, inputs: Sequence[str], title: str
) -> xr.Dataset:
    """A cube of the seasons and the days around them. Only the seasons' own days are observed."""
    params, calendar, fill_days = workspace.params, workspace.params.study.calendar, workspace.params.grid.fill_days
    years, parts = sorted(seasons.positioned + seasons.named), []
    sea_fraction = workspace.coast.with_water(box, _sampled_cells(observations, params.rules, box)).sea_fraction(box)
    for season in map(calendar.season, years):
        days = days_from(season.first - BEFORE, season.last + AFTER)
        with_earlier = days_from(days[0] - fill_days * DAY, days[-1])
        values = {}
        for name in inputs:
            filled, carried = carry_forward(observations.inputs.values(name, box, with_earlier), fill_days)
            values[params.variable(name)] = filled[fill_days:], carried[fill_days:]
        year = calendar.year_of(days)
        found = truth(params, observations, box, days, np.isin(year, seasons.named))
        found.observed[~np.isin(year, years)] = False
        parts.append(make_cube(box, days, values, found, sea_fraction))
    cube = xr.concat(parts, "time", data_vars="minimal").drop_duplicates("time") if parts[1:] else parts[0]
    return cube.assign_attrs(
        **params.study.provenance,
        title=f"{params.study.title or params.study.name}, {title}",
        inferred_seasons=" ".join(map(str, seasons.named)),
    )


def with_sites(cube: xr.Dataset, params: Params, observations: Observations) -> xr.Dataset:
    """A cube of one season, with the truth for a site at the centre of each sea cell."""
    days, sea = cube.indexes["time"], cube.sea_fraction.values > 0
    rows, columns = np.nonzero(sea)
    by_names = np.full(len(days), bool(cube.inferred_seasons))
    sites = Sites(cube.lat.values[rows], cube.lon.values[columns], params.labels.site_radius_km)
    found = site_truth(params, observations, sites, params.labels.all_levels, days, by_names)
    found[~cube.observed.values.any(axis=(1, 2))] = np.nan
    near = np.full((*found.shape[:2], *sea.shape), np.nan, "f4")
    near[..., sea] = found
    about = {"long_name": f"level reached within {params.labels.site_radius_km:g} km", "units": "1"}
    return cube.assign_coords(level=("level", list(params.labels.all_levels), {"units": "L-1"})).assign(
        near=(("time", "level", "lat", "lon"), near, about)
    )


def sea_of_region(workspace: Workspace) -> xr.Dataset:
    """The whole grid's cells. Its days are too many for one cube, so each season has its own."""
    region, cell = workspace.params.grid.region, ("lat", "lon")
    sea = cell, workspace.coast.sea_fraction(region), {"standard_name": "sea_area_fraction", "units": "1"}
    return xr.Dataset({"sea_fraction": sea}, cell_centres(region), workspace.params.study.provenance)


def _sampled_cells(observations: Observations, rules: Rules, box: Box) -> np.ndarray:
    """A station is on water, even in a lagoon that the shoreline misses. A report of a bloom proves no such thing."""
    records, cells = observations.evidence, np.zeros(box.shape, bool)
    row, column, inside = box.locate(records.lat, records.lon)
    samples = inside & (records.placement == Placement.GIVEN) & among(records.finding, CONCLUSIVE) & rules.sampled
    cells[row[samples], column[samples]] = True
    return cells
