"""Forecasts for areas: a small network of their own, kept in line with the forecasts of their cells and sites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from habcast.evidence.doubt import Assessment, Doubt
from habcast.evidence.rules import Rules
from habcast.grid.places import Area
from habcast.observations.view import Observations
from habcast.seasons import day_numbers
from habcast.serving.area_features import area_features, area_habitat
from habcast.serving.features import Design
from habcast.serving.forecast import DOUBTS, NO_DOUBT, Forecast, gravest, levels_in_doubt, without_low
from habcast.serving.inputs import HISTORY, reports_of
from habcast.serving.model import Network
from habcast.serving.place_forecast import PlaceForecast, likeliest_day, ordered
from habcast.serving.scaling import Scaler
from habcast.targets import Place, windows

# The share of an area that must lie in the grid for a "low". Bulletins name an area wherever in it the bloom is.
LEAST_SHARE, LEAST_NAMED_SHARE = 0.99, 0.5


def shown_of_areas(
    design: Design, observations: Observations, areas: Sequence[Area], rules: Rules, days: pd.DatetimeIndex
) -> tuple[np.ndarray, Assessment]:
    """The features that need no training, as (issue day, area, channel), and what the records leave in doubt."""
    known, numbers = observations.as_of(days[-1], since=days[0] - HISTORY), day_numbers(days)
    assessment = known.assessed(rules, design.region, numbers)
    reports = reports_of(known.evidence, rules)
    return area_features(design, areas, known, reports, numbers, assessment.lag), assessment


@dataclass(frozen=True)
class AreaModel:
    design: Design
    sea: np.ndarray  # over the study's grid
    arrays: Mapping[str, np.ndarray]
    network: Network

    def forecast(
        self,
        observations: Observations,
        areas: Sequence[Area],
        rules: Rules,
        days: pd.DatetimeIndex,
        inside: Forecast | None = None,
    ) -> PlaceForecast:
        """`inside` is the forecast of the grid's cells, for the same days."""
        design, arrays = self.design, self.arrays
        shown, assessment = shown_of_areas(design, observations, areas, rules, days)
        cells = np.array([area.cells(design.region) & self.sea for area in areas])
        habitat = area_habitat([bool(area.bulletin_name) for area in areas], cells, arrays["area_frequency"])
        shown = np.concatenate([shown, np.broadcast_to(habitat, (len(days), *habitat.shape))], axis=-1)
        scaled = Scaler(arrays["area_mean"], arrays["area_spread"]).apply(shown)
        chances = self.network({"areas": scaled[:, :, None]})[:, :, 0].swapaxes(1, 2).astype("f8")
        if inside:
            for number, area in enumerate(areas):
                chances[..., number] = _in_line(chances[..., number], area, cells[number], inside, design.radius_km)
        shapes = [area.shape for area in areas]
        outer, inner = shapely.STRtree(shapes).query(shapes, predicate="covers")
        np.maximum.at(chances.T, outer, chances.T[inner])

        by_cell = gravest(assessment.doubts, self.sea, len(days))
        doubt = np.column_stack([_doubt(by_cell[:, own]) for own in cells])
        least = [LEAST_NAMED_SHARE if area.bulletin_name else LEAST_SHARE for area in areas]
        partly = np.array([area.share_in(design.region) for area in areas]) < least
        doubt[(doubt == NO_DOUBT) & partly] = DOUBTS.index(Doubt.PARTLY_OUTSIDE)
        covered, targets = cells.any(axis=(1, 2)), windows(design.levels, Place.AREA)
        uncounted = np.column_stack([assessment.uncounted[:, own].any(axis=1) for own in cells])
        chances = np.where(covered, ordered(chances), np.nan)
        probability = without_low(chances, doubt, rules.low_below, levels_in_doubt(targets, uncounted))
        return PlaceForecast(days, targets, probability, doubt, covered)


def by_position_alone(areas: Sequence[Area]) -> list[Area]:
    return [replace(area, bulletin_name="") for area in areas]


def _in_line(chances: np.ndarray, area: Area, cells: np.ndarray, inside: Forecast, radius_km: float) -> np.ndarray:
    """No higher than a site that holds the whole area, and no lower than a site or a cell that the area holds."""
    lat, lon, size_km = area.circle(inside.box)
    if size_km <= radius_km:
        around = inside.at_sites(np.array([lat]), np.array([lon]), exact=True).probability[..., 0]
        chances = np.fmin(chances, around)
    held = inside.at_sites(*area.core(inside.box, radius_km), exact=True).probability
    chances = np.fmax(chances, np.fmax.reduce(held, axis=2, initial=0))
    whole = cells & shapely.contains_xy(area.shape, *np.meshgrid(inside.box.lons, inside.box.lats))
    own = inside.own_level
    likeliest = np.fmax.reduce(likeliest_day(inside.probability[:, :, whole]), axis=2, initial=0)
    chances[:, own] = np.fmax(chances[:, own], likeliest)
    return chances


def _doubt(cells: np.ndarray) -> np.ndarray:
    """Per day, the gravest doubt of an area's cells. It is unsampled only if all of them are."""
    unsampled, none = DOUBTS.index(Doubt.UNSAMPLED), len(DOUBTS)
    worst = np.where(cells == NO_DOUBT, none, cells).min(axis=1, initial=none)
    vouched = (worst == unsampled) & (cells == NO_DOUBT).any(axis=1)
    return np.where((worst == none) | vouched, NO_DOUBT, worst).astype("i1")
