"""Training rows for the network of areas: an issue day and an area, with its features and outcomes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from habcast.config.params import Params
from habcast.grid.lattice import Box
from habcast.grid.places import Area, km_per_degree
from habcast.observations.truth import area_truth
from habcast.observations.view import Observations
from habcast.recipes.forecast.folds import Fold, TrainingData
from habcast.recipes.forecast.rows import design_of
from habcast.recipes.jobs import Arrays, load_arrays, save_arrays
from habcast.scoring.place_hindcasts import Outcomes
from habcast.seasons import Season, day_numbers
from habcast.serving.area_features import area_habitat
from habcast.serving.areas import shown_of_areas
from habcast.serving.history import WINDOW
from habcast.serving.scaling import Scaler

MOST_OWN = 60  # of the study's own areas that are trained on
MADE_UP, SMALLEST_KM, LARGEST_KM = 16, 3, 80  # squares that teach it other sizes and places
MADE_UP_WEIGHT = 0.3
QUIET_DAYS, KEPT_OF_QUIET = 10, 0.2  # the share that is kept of rows with no bloom on the coast lately, nor to come


def area_outcomes(params: Params, observations: Observations, areas: Sequence[Area], season: Season) -> Outcomes:
    daily = area_truth(params, observations, areas, params.labels.all_levels, Outcomes.days(season))
    return Outcomes.of(season, daily, sampled=params.rules.sampled)


def write_area_rows(
    params: Params, observations: Observations, own: Sequence[Area], sea: np.ndarray, years: Sequence[int], target: Path
) -> None:
    """Seasons without positions take part too, since a report about an area needs no position."""
    random, region, calendar = np.random.default_rng(params.seed), params.grid.region, params.study.calendar
    rules = params.rules
    own = [own[number] for number in np.sort(random.permutation(len(own))[:MOST_OWN]).tolist()]
    areas, dates = [*own, *_made_up(region, sea, random)], observations.evidence.date
    blooms = np.unique(day_numbers(dates[rules.is_bloom(observations.evidence)]))
    parts = []
    for season in map(calendar.season, sorted(years)):
        outcomes = area_outcomes(params, observations, areas, season)
        shown, _ = shown_of_areas(design_of(params), observations, areas, rules, outcomes.issued)
        reached, issued = outcomes.reached.swapaxes(1, 2), day_numbers(outcomes.issued)
        lately = np.searchsorted(blooms, issued, "right") > np.searchsorted(blooms, issued - QUIET_DAYS)
        share = np.where(lately[:, None] | (reached > 0).any(axis=2), 1, KEPT_OF_QUIET)
        draw = np.random.default_rng([params.seed, season.year]).random(share.shape)
        at = day, area = np.nonzero(~np.isnan(reached).all(axis=2) & (draw < share))
        weight = ~np.isnan(reached[at]) * (np.where(area < len(own), 1, MADE_UP_WEIGHT) / share[at])[:, None]
        part = {"shown": shown[at], "target": np.nan_to_num(reached[at]), "weight": weight.astype("f4"), "area": area}
        parts.append(part | {"season": np.full(len(day), season.year), "issue_day": issued[day]})
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    cells = np.array([area.cells(region) & (sea > 0) for area in areas])
    save_arrays(target, rows | {"cells": cells, "named": [bool(area.bulletin_name) for area in areas]})


def _made_up(region: Box, sea: np.ndarray, random: np.random.Generator) -> list[Area]:
    shore = (sea > 0) & (sea < 1)
    row, column = random.choice(np.argwhere(shore if shore.any() else sea > 0), MADE_UP).T
    tall, wide = (np.geomspace(SMALLEST_KM, LARGEST_KM, MADE_UP)[:, None] / km_per_degree(region) / 2).T
    lat, lon = region.lats[row], region.lons[column]
    return [Area("", shape) for shape in shapely.box(lon - wide, lat - tall, lon + wide, lat + tall)]


@dataclass(frozen=True)
class AreaFold:
    """The rows from which the held-out seasons cannot be seen."""

    rows: Arrays
    cells: Fold

    @classmethod
    def open(cls, area_rows: Path, cell_rows: Path, held_out: Collection[int]) -> AreaFold:
        rows, fold = load_arrays(area_rows), Fold(TrainingData(cell_rows), held_out)
        kept = ~np.isin(rows["season"], list(held_out))
        for first, last in (fold.data.spans[str(year)] for year in held_out):
            kept &= (rows["issue_day"] < first) | (rows["issue_day"] - WINDOW > last)
        by_row = ("shown", "target", "weight", "area", "season")
        return cls(rows | {name: rows[name][kept] for name in by_row}, fold)

    @cached_property
    def features(self) -> np.ndarray:
        rows = self.rows

        def habitat(without: int) -> np.ndarray:
            return area_habitat(rows["named"], rows["cells"], self.cells.frequency(without))

        years, year = np.unique(rows["season"], return_inverse=True)
        return np.column_stack([rows["shown"], np.array(list(map(habitat, years.tolist())))[year, rows["area"]]])

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.fit(self.features)

    def arrays(self) -> Arrays:
        """What a model needs for areas, besides the network."""
        mean, spread = self.scaler
        return {"area_mean": mean, "area_spread": spread, "area_frequency": self.cells.frequency().astype("f4")}
