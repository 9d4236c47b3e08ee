"""The model of the whole coast: the pooled ensemble as it is, and a network for areas."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from habcast.errors import HabcastError
from habcast.files import atomic, fingerprint, read_json, write_json
from habcast.grid.cubes import write_netcdf
from habcast.grid.places import Area, Sites, at_sea
from habcast.observations.checked import open_records
from habcast.observations.truth import Seasons, site_truth
from habcast.progress import progress
from habcast.recipes.bundling import write_bundle
from habcast.recipes.forecast.area_rows import area_outcomes, write_area_rows
from habcast.recipes.forecast.ensemble import Ensemble
from habcast.recipes.forecast.folds import Fold, TrainingData
from habcast.recipes.forecast.pooled_search import ensemble_path
from habcast.recipes.forecast.splits import Years, outer_folds
from habcast.recipes.forecast.trained import Trained, fitted, untrained
from habcast.recipes.jobs import Arrays, Jobs, call, load_arrays
from habcast.scoring.climatology import seasonal_climatology
from habcast.scoring.hindcasts import SEASONAL, joined
from habcast.scoring.paper_table import PAPER_YEARS, TABLE_4, table_4
from habcast.scoring.place_hindcasts import AREA_HINDCASTS, PEAKS, SITE_HINDCASTS, Outcomes, make_place_hindcast, peaks
from habcast.seasons import Season
from habcast.serving.model import About
from habcast.sources.place_lists import load_place_lists
from habcast.targets import COAST, Place, Target, windows
from habcast.workspace import Workspace

MOST_SITES, STAND_INS = 1000, 100  # that are hindcast: of the study's own, or of cells if it lists none

ByForecast = tuple[Arrays, Arrays]  # chances, and where they were in doubt


class CoastTest(NamedTuple):
    """What every season's hindcast needs."""

    workspace: Workspace
    about: About
    sea_fraction: np.ndarray
    lat: np.ndarray  # of the sites, moved to the sea
    lon: np.ndarray
    areas: Sequence[Area]
    area_rows: Path


class Tested(NamedTuple):
    cells: xr.Dataset | None
    sites: ByForecast
    areas: ByForecast


def train_coast(workspace: Workspace, executor: Executor, target: Path) -> None:
    params, data, places = workspace.params, TrainingData(workspace.pool / "rows"), load_place_lists(workspace)
    if places.problems:
        raise HabcastError("\n".join(places.problems))
    pooled_search, labels = read_json(workspace.pool / "pool.json")["searches"][-1], params.labels
    observations, outers = open_records(workspace.checked), outer_folds(data.positioned, params.forecast)
    with xr.open_dataset(workspace.region_cube(data.positioned[0])) as cube:
        sea = cube.sea_fraction.load()
    labelled = Seasons(data.positioned, data.named)
    area_rows = workspace.cache / "area_rows.npz"
    write_area_rows(params, observations, places.areas, sea.values, [*data.named, *data.positioned], area_rows)
    jobs = Jobs(executor, workspace.cache / "fits/areas", [area_rows], pooled_search["key"])

    def area_fit(hidden: Years) -> Future[Path]:
        rows = {"area_rows": area_rows, "cell_rows": workspace.pool / "rows"}
        return jobs.submit("forecast.area_fits.fit_areas", **rows, hidden=hidden, seed=params.seed)

    ensembles = {year: ensemble_path(workspace.pool, outer) for outer in outers for year in outer.held_out}
    hidden = _hidden([*ensembles, *data.named * bool(places.areas)], labelled, params.forecast.test_from)
    fits = {years: area_fit(years) for years in ((), *hidden.values())}
    listed = _sites(
        workspace, places.sites, sea.values, data, max(outers, key=lambda outer: len(outer.held_out)).held_out
    )
    key = fingerprint(jobs.key, params.seed, listed[["lat", "lon"]].to_numpy().tolist())  # it carries their hindcasts
    digest, final = _digest(workspace, data.positioned), ensemble_path(workspace.pool, outers[-1])
    about = untrained(workspace, COAST, digest, observations, data.named, key=key, settings=pooled_search["best"])
    test = CoastTest(
        workspace, about, sea.values, listed.sea_lat.to_numpy(), listed.sea_lon.to_numpy(), places.areas, area_rows
    )

    def hindcast(year: int) -> Future[Tested]:
        arguments = {"test": test, "year": year, "ensemble": ensembles.get(year), "hidden": hidden[year]}
        arguments["area_fit"] = fits[hidden[year]].result()
        return executor.submit(call, "forecast.coast_hindcast.hindcast_season", arguments)

    def site_outcomes(season: Season) -> Outcomes:
        days, sites = Outcomes.days(season), Sites(listed.lat.to_numpy(), listed.lon.to_numpy(), labels.site_radius_km)
        daily = site_truth(params, observations, sites, labels.all_levels, days, np.zeros(len(days), bool))
        return Outcomes.of(season, daily, sampled=params.rules.sampled)

    with atomic(target) as folder, progress("Whole coast", len(hidden)) as advance:
        (bundle := folder / "bundle").mkdir(parents=True)
        exports = [
            Trained(executor, final).submit("finish", folder=bundle),
            executor.submit(call, "forecast.area_fits.finish", {"fit": fits[()].result(), "folder": bundle}),
        ]
        if (paper := Seasons(*([year for year in years if year in PAPER_YEARS] for years in labelled))).named:
            arguments = {"workspace": workspace, "seasons": paper}
            inferred = executor.submit(call, "forecast.inferred_maps.hindcast_inferred_maps", arguments)
        running = {year: hindcast(year) for year in hidden}
        for future in running.values():
            future.add_done_callback(advance)
        season = params.study.calendar.season
        at_sites = {year: site_outcomes(season(year)) for year in data.positioned}
        tested = {year: running[year].result() for year in sorted(running)}
        forecasts = {year: found.sites for year, found in tested.items() if found.cells is not None}
        sites = _beside_truth(list(listed["name"]), windows(labels.all_levels, Place.SITE), forecasts, at_sites, hidden)
        write_netcdf(sites, folder / SITE_HINDCASTS)
        peaks(sites, labels.level).to_parquet(bundle / PEAKS, index=False)
        if places.areas:
            years, names = [*data.named, *data.positioned], [area.name for area in places.areas]
            in_areas = {year: area_outcomes(params, observations, places.areas, season(year)) for year in years}
            forecasts, targets = (
                {year: found.areas for year, found in tested.items()},
                windows(labels.all_levels, Place.AREA),
            )
            write_netcdf(_beside_truth(names, targets, forecasts, in_areas, hidden), folder / AREA_HINDCASTS)
        if paper.named and (maps := inferred.result()):
            write_json(folder / TABLE_4, table_4(maps, lead=1))
        about, arrays = fitted(workspace, about, Ensemble.load(final), sea.values)
        arrays |= {name: values for name, values in load_arrays(fits[()].result()).items() if name.startswith("area_")}
        for export in exports:
            export.result()
        cells = joined([found.cells for found in tested.values() if found.cells is not None])
        write_bundle(workspace, bundle, about, arrays, sea.to_dataset(), cells)
        write_json(folder / "search.json", pooled_search)


def _hidden(testable: Sequence[int], seasons: Seasons, test_from: int | None) -> dict[int, Years]:
    """For each tested season, those that its network for areas must not see."""
    if not test_from:
        return {year: (year,) for year in testable}
    later = tuple(year for year in sorted([*seasons.positioned, *seasons.named]) if year >= test_from)
    return {year: later for year in testable if year in later}


def _digest(workspace: Workspace, years: Sequence[int]) -> xr.Dataset:
    """The region's cubes cut down to two cells, which hold each day's lowest and highest values."""

    def extremes(year: int) -> xr.Dataset:
        with xr.open_dataset(workspace.region_cube(year)) as cube:
            found = cube[["observed", *workspace.params.forecast.inputs]].load()
        ends = [found.reduce(end.reduce, ["lat", "lon"]) for end in (np.fmin, np.fmax)]
        return xr.concat(ends, "lon").expand_dims("lat")

    return xr.concat(map(extremes, years), "time")


def _sites(
    workspace: Workspace, given: pd.DataFrame, sea: np.ndarray, data: TrainingData, hidden: Years
) -> pd.DataFrame:
    """The study's sites that the model covers. Without any, shore cells or the most sampled ones stand in."""
    params, region = workspace.params, workspace.params.grid.region
    lat, lon, _ = at_sea(region, sea > 0, given.lat.to_numpy(), given.lon.to_numpy(), params.bulletin.site_reach_km)
    row, column, inside = region.locate(lat, lon)
    listed = given[["name", "lat", "lon"]].assign(sea_lat=lat, sea_lon=lon)[inside & (sea[row, column] > 0)]
    if len(listed):
        return listed.sample(min(len(listed), MOST_SITES), random_state=params.seed).sort_index()
    looks = sum(data.tallies[year][1] for year in Fold(data, hidden).positioned)
    merit = (looks if params.rules.sampled else sea < 1) + np.random.default_rng(params.seed).random(sea.shape)
    best = np.argsort(-merit * (sea > 0), axis=None)[: min(STAND_INS, np.count_nonzero(sea))]
    row, column = np.unravel_index(np.sort(best), sea.shape)
    lat, lon = region.lats[row], region.lons[column]
    names = [f"{north:.4f}, {east:.4f}" for north, east in zip(lat, lon, strict=True)]
    return pd.DataFrame({"name": names, "lat": lat, "lon": lon, "sea_lat": lat, "sea_lon": lon})


def _beside_truth(
    names: Sequence[str],
    targets: Sequence[Target],
    forecasts: Mapping[int, ByForecast],
    outcomes: Mapping[int, Outcomes],
    hidden: Mapping[int, Years],
) -> xr.Dataset:
    seasons = []
    for year, (chances, doubted) in forecasts.items():
        seen = [found for other, found in outcomes.items() if other not in hidden[year]]
        days = pd.DatetimeIndex(np.concatenate([found.issued for found in seen]))
        usual = seasonal_climatology(days, np.concatenate([found.reached for found in seen]), outcomes[year].issued)
        seasons.append(make_place_hindcast(names, targets, outcomes[year], chances | {SEASONAL: usual}, doubted))
    return joined(seasons, "issue_date")
