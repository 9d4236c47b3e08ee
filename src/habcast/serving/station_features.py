"""What the network is shown of a station: its own results, its neighbours', its usual season, and the inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d
from scipy.sparse import csr_array
from scipy.special import expit

from habcast.evidence.stations import Results, Stations
from habcast.grid.lattice import KM_PER_DEGREE, distance_km
from habcast.seasons import day_numbers
from habcast.serving.features import MARGIN, time_of_year
from habcast.targets import LONGEST_LEAD

MEMORY_DAYS = 120  # of results that a forecast weighs, the issue day included
STEP_DAYS = 35  # two results further apart show no trend
RESULT_DAYS = MEMORY_DAYS + STEP_DAYS  # how old a result can be and still bear on a forecast
INPUT_DAYS = 45
OWN_KM, REGION_KM = 0.01, 30
RADII_KM = (OWN_KM, 8, REGION_KM, 120)
INPUT_RADII_KM = (120, REGION_KM, 2)  # widest first
HALF_LIVES = RECENT, OLDER, OLDEST = 5, 15, 45
FAINT = 0.05  # with fewer recent samples than this around a station, their mean shrinks away
PRIOR_SAMPLES = 2  # how strongly a station's season is drawn to its region's, and that to the whole coast's
FAINT_SHARE = 1 / 20  # of the level, under which results differ little
MOST_AT_ONCE = 50_000
MAP_CELL_KM, MAP_SIDE = 15, 2 * MARGIN + 1


class Asked(NamedTuple):
    """Forecasts to make: a station's number, an issue day's number and a lead for each."""

    station: np.ndarray
    issue_day: np.ndarray
    lead: np.ndarray

    def where(self, keep: np.ndarray) -> Asked:
        return Asked(*(column[keep] for column in self))

    def parts(self) -> list[np.ndarray]:
        """Their numbers in runs of issue days, each short enough to keep the sums over its past small."""
        order = np.argsort(self.issue_day, kind="stable")
        years = np.flatnonzero(np.diff(self.issue_day[order] // 365)) + 1
        return [part for part in np.split(order, sorted({*years, *range(0, len(order), MOST_AT_ONCE)})) if len(part)]


class StationFeatures(NamedTuple):
    maps: np.ndarray  # (forecast, MAP_SIDE, MAP_SIDE, channel): recent results on a map centred on the station
    cells: np.ndarray  # (forecast, channel); NaN where an input is missing
    groups: tuple[str, ...]  # the group of each channel of `cells`


def height(value: np.ndarray, level: float) -> np.ndarray:
    """A result on a log scale that is 0 for none and 1 at the level."""
    return np.log1p(np.maximum(value, 0) / (FAINT_SHARE * level)) / np.log1p(1 / FAINT_SHARE)


def nearly_over(heights: np.ndarray) -> np.ndarray:
    """From 0 well under the level to 1 well over it."""
    return expit(8 * (heights - 1))


def day_of_year(days: np.ndarray) -> np.ndarray:
    """From 0."""
    dates = days.astype("datetime64[D]")
    return (dates - dates.astype("datetime64[Y]")).astype(int)


@dataclass(frozen=True)
class Neighbours:
    """How much each station counts for each other."""

    stations: Stations

    @cached_property
    def within(self) -> dict[float, np.ndarray]:
        km = self.km_from(self.stations.lat, self.stations.lon)
        # Two stations can share a position, as when mussels and oysters are sampled at one farm.
        return {OWN_KM: np.eye(len(km), dtype="f4")} | {radius: _bell(km, radius) for radius in RADII_KM[1:]}

    def km_from(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return distance_km(lat[:, None], lon[:, None], self.stations.lat, self.stations.lon).astype("f4")

    @cached_property
    def on_maps(self) -> csr_array:
        """From a value per station to the sums in the cells of each station's map."""
        lat, lon, size = self.stations.lat, self.stations.lon, len(self.stations)
        north, east = lat[:, None] - lat, ((lon[:, None] - lon + 180) % 360 - 180) * np.cos(np.radians(lat))
        row, column = (np.rint(away * KM_PER_DEGREE / MAP_CELL_KM).astype("i4") for away in (north, east))
        at = other, centre = np.nonzero((abs(row) <= MARGIN) & (abs(column) <= MARGIN))
        cell = (centre * MAP_SIDE + row[at] + MARGIN) * MAP_SIDE + column[at] + MARGIN
        return csr_array((np.ones(len(cell), "f4"), (other, cell)), (size, size * MAP_SIDE**2))


class Usual(NamedTuple):
    """What is usual at each time of year, as (day of year, station)."""

    height: np.ndarray
    share: np.ndarray  # of samples that are over the level
    regional: np.ndarray  # heights
    coastal: np.ndarray

    @classmethod
    def of(cls, tallies: np.ndarray, neighbours: Neighbours) -> Usual:
        """`tallies` holds smoothed sums of samples, `height` and `nearly_over`, for the first of the stations."""
        looks, *totals = np.pad(tallies, [(0, 0), (0, 0), (0, len(neighbours.stations) - tallies.shape[-1])])
        sums, near = np.array(totals), neighbours.within[REGION_KM]
        coastal = sums.sum(axis=-1, keepdims=True) / (looks.sum(axis=-1, keepdims=True) + 2 * FAINT)
        regional = (sums @ near + PRIOR_SAMPLES * coastal) / (looks @ near + PRIOR_SAMPLES)
        own = (sums + PRIOR_SAMPLES * regional) / (looks + PRIOR_SAMPLES)
        return cls(own[0], own[1], regional[0], np.broadcast_to(coastal[0], looks.shape))


class Past:
    """Sums over the days up to each issue day. No sum for a day depends on a later one."""

    def __init__(self, asked: Asked, memory: int) -> None:
        issue_days, row = np.unique(asked.issue_day, return_inverse=True)
        self.days, self.at = np.arange(issue_days[0] - memory + 1, issue_days[-1] + 1), (row, asked.station)
        self.age, self.memory = issue_days[:, None] - self.days, memory

    def table(self, day: np.ndarray, place: np.ndarray, values: np.ndarray, places: int) -> np.ndarray:
        """Sums as (day, place)."""
        table, keep = np.zeros((len(self.days), places), "f4"), (day >= self.days[0]) & (day <= self.days[-1])
        np.add.at(table, (day[keep] - self.days[0], place[keep]), values[keep].astype("f4"))
        return table

    def faded(self, table: np.ndarray, half_life: float) -> np.ndarray:
        """As (issue day, place), halved every `half_life` days."""
        known = (self.age >= 0) & (self.age < self.memory)
        return (known * 0.5 ** (np.maximum(self.age, 0) / half_life)).astype("f4") @ table


def station_features(
    neighbours: Neighbours,
    results: Results,
    usual: Usual,
    inputs: Mapping[str, pd.DataFrame],
    asked: Asked,
    level: float,
) -> StationFeatures:
    """Each input is a table of `date`, `lat`, `lon` and a `value` that is already scaled."""
    past, valid_day = Past(asked, MEMORY_DAYS), asked.issue_day + asked.lead
    heights = height(results.value, level)

    def table(values: np.ndarray) -> np.ndarray:
        return past.table(results.day, results.station, values, len(neighbours.stations))

    sampled, measured = table(np.ones(len(heights))), table(heights)
    looks = {half_life: past.faded(sampled, half_life) for half_life in HALF_LIVES}
    weights = {
        (half_life, radius): (looks[half_life] @ neighbours.within[radius])[past.at] + FAINT
        for half_life in HALF_LIVES
        for radius in RADII_KM
    }

    def means(values: np.ndarray, half_lives: tuple[int, ...], radii: tuple[float, ...]) -> Iterator[np.ndarray]:
        for half_life in half_lives:
            total = past.faded(table(values), half_life)
            yield from ((total @ neighbours.within[radius])[past.at] / weights[half_life, radius] for radius in radii)

    follows = np.append(False, (np.diff(results.station) == 0) & (np.diff(results.day) < STEP_DAYS))[: len(heights)]
    peaks = (maximum_filter1d(measured, days, axis=0, origin=days // 2, mode="constant") for days in (21, 61))
    last_day, last = _last(results, asked, asked.issue_day, level)
    before_day, before = _last(results, asked, last_day - 1, level, otherwise=last)
    gap, longer_gap = valid_day - last_day, valid_day - before_day
    sightings = [
        *(last * _left(gap, half_life) for half_life in (np.inf, 14, 45)),
        *(part * _left(gap, 21) for part in (np.maximum(last - 0.5, 0), nearly_over(last), np.minimum(last, 0.4))),
        *(part * _left(longer_gap, 21) for part in (before, np.maximum(last - before, 0))),
        *(_left(gap, 14), np.log(gap), asked.lead / LONGEST_LEAD),
        *(peak[asked.issue_day - past.days[0], asked.station] for peak in peaks),
        *means(heights, HALF_LIVES, RADII_KM),
        *map(np.sqrt, means(nearly_over(heights), (RECENT, OLDER), RADII_KM[1:])),
        *means(np.clip(results.value / level, 0, 4) ** 0.7, (RECENT,), RADII_KM[:-1]),
        *means(np.diff(heights, prepend=0) * follows, (RECENT,), RADII_KM[1:]),
        # Which stations happened to be sampled matters less once each is measured from its own season.
        *means(heights - usual.height[day_of_year(results.day), results.station], (RECENT, OLDER), RADII_KM),
    ]
    now = day_of_year(valid_day), asked.station
    habitat = [
        *(usual.height[now], np.sqrt(usual.share[now]), usual.regional[now], usual.coastal[now]),
        *(usual.height.mean(axis=0)[asked.station], np.sqrt(usual.share.mean(axis=0))[asked.station]),
        usual.height[day_of_year(last_day), asked.station] * _left(gap, 21),
        *(usual.height[now] * last, usual.height[now] * (1 - _left(gap, 14))),
        *(wave[:, 0, 0] for wave in time_of_year(valid_day)),
    ]
    channels = [*(("sightings", value) for value in sightings), *(("habitat", value) for value in habitat)]
    channels += [(name, value) for name, points in inputs.items() for value in _input(neighbours, points, asked)]

    def mapped(values: np.ndarray) -> np.ndarray:
        return (values @ neighbours.on_maps).reshape(len(values), -1, MAP_SIDE, MAP_SIDE)[past.at]

    maps = [mapped(past.faded(measured, life)) / (mapped(looks[life]) + FAINT) for life in (RECENT, OLDER)]
    return StationFeatures(
        np.stack([*maps, np.minimum(mapped(looks[OLDER]), 1)], axis=-1, dtype="f4"),
        np.stack([value for _, value in channels], axis=-1, dtype="f4"),
        tuple(group for group, _ in channels),
    )


def _last(
    results: Results, asked: Asked, until: np.ndarray, level: float, otherwise: np.ndarray | float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The day and height of each station's last result. One that is out of memory is as none."""
    (day, value), forgotten = results.latest(asked.station, until), asked.issue_day - MEMORY_DAYS
    return np.maximum(day, forgotten), np.where(day > forgotten, height(value, level), otherwise)


def _input(neighbours: Neighbours, points: pd.DataFrame, asked: Asked) -> Iterator[np.ndarray]:
    """Recent means around each station. Where little was measured nearby, a wider mean stands in."""
    past, day, value = Past(asked, INPUT_DAYS), day_numbers(points.date), points.value.to_numpy(float)
    current = (day >= past.days[0]) & (day <= past.days[-1])
    place, places = pd.factorize((points.lat.to_numpy(float) + 1j * points.lon.to_numpy(float))[current])
    tables = [past.table(day[current], place, part[current], len(places)) for part in (value, np.ones(len(value)))]
    km = neighbours.km_from(places.real, places.imag)
    bells = [_bell(km, radius) for radius in INPUT_RADII_KM]
    for half_life in (RECENT, OLDER):
        faded, mean = [past.faded(table, half_life) for table in tables], None
        for bell in bells:
            total, looks = ((sums @ bell)[past.at] for sums in faded)
            widest = total / np.where(looks > FAINT**2, looks, np.nan)
            mean = widest if mean is None else (total + FAINT * mean) / (looks + FAINT)
            yield mean


def _left(days: np.ndarray, half_life: float) -> np.ndarray:
    return 0.5 ** (days / half_life)


def _bell(km: np.ndarray, radius: float) -> np.ndarray:
    # Weights too small to matter would be denormal numbers, which are very slow.
    return np.where(km < 5 * radius, np.exp(-0.5 * np.minimum(km / radius, 5) ** 2), 0).astype("f4")
