"""From raw files to cubes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from habcast.errors import HabcastError
from habcast.files import atomic, write_json
from habcast.observations.view import Observations
from habcast.progress import tracked
from habcast.stages import ahead
from habcast.targets import COAST
from habcast.workspace import Workspace


def ingest(workspace: Workspace) -> None:
    from habcast.sources import ingest

    ingest.ingest(workspace, workspace.ingested)


def validate(workspace: Workspace) -> None:
    from habcast.observations import validate

    validate.validate(workspace, workspace.ingested, workspace.checked, workspace.reports / "validation")


def grid(workspace: Workspace, domain: str) -> None:
    workspace.params.box(domain)  # refuses an unknown name
    cubes = [ahead.cube(workspace.root, name) for name in workspace.params.domains]
    ahead.make_together(workspace, [ahead.cube(workspace.root, domain)], cubes, partial(_grid, workspace))


def _grid(workspace: Workspace, targets: Mapping[str, Path]) -> None:
    from habcast.grid.cubes import write_netcdf
    from habcast.observations.gridding import grid_seasons
    from habcast.observations.truth import labelled_seasons
    from habcast.recipes import recipe_of

    params, observations = workspace.params, _observations(workspace)
    seasons = recipe_of(workspace).domain_seasons(labelled_seasons(params, observations.records))
    for domain, target in tracked(targets.items(), "Domains gridded"):
        if not workspace.coast.sea_fraction(box := params.box(domain)).any():
            raise HabcastError(f"Domain {domain} holds no sea. Move domains.{domain} in params.yaml.")
        if not any(seasons):
            raise HabcastError("No season has a record with a position. Add such records, or check study.years.")
        write_netcdf(grid_seasons(workspace, observations, seasons, box, params.inputs, f"domain {domain}"), target)


def region(workspace: Workspace) -> None:
    (_stations if workspace.params.labels.at_stations else _whole_grid)(workspace)


def _stations(workspace: Workspace) -> None:
    from habcast.evidence.stations import Results, Stations
    from habcast.grid.cubes import write_netcdf
    from habcast.observations.checked import open_records
    from habcast.observations.station_cube import station_cube, study_seasons
    from habcast.observations.truth import Seasons

    records = open_records(workspace.checked).records
    results = Results.of(records, stations := Stations.of(records))
    with atomic(workspace.region) as folder:
        write_json(folder / "seasons.json", Seasons(study_seasons(workspace.params, results), [])._asdict())
    write_netcdf(station_cube(workspace.params, stations, results), workspace.cube(COAST))


def _whole_grid(workspace: Workspace) -> None:
    from habcast.grid.cubes import write_netcdf
    from habcast.observations.gridding import grid_seasons, sea_of_region, with_sites
    from habcast.observations.truth import Seasons, labelled_seasons
    from habcast.recipes import recipe_of

    params, observations = workspace.params, _observations(workspace)
    seasons = recipe_of(workspace).region_seasons(labelled_seasons(params, observations.records))
    with atomic(workspace.region) as folder:
        for year in tracked([*seasons.positioned, *seasons.named], "Seasons gridded"):
            alone = Seasons(*([year] if year in years else [] for years in seasons))
            cube = grid_seasons(
                workspace, observations, alone, params.grid.region, params.forecast.inputs, "whole grid"
            )
            write_netcdf(with_sites(cube, params, observations), folder / workspace.region_cube(year).name)
        write_json(folder / "seasons.json", seasons._asdict())
    write_netcdf(sea_of_region(workspace), workspace.cube(COAST))


def _observations(workspace: Workspace) -> Observations:
    from habcast.observations.checked import open_readings, open_records

    return replace(open_records(workspace.checked), inputs=open_readings(workspace.checked, workspace.params))
