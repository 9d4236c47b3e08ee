"""What the network for areas is shown: the area's own reports, those around it, and the state of the coast."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt

from habcast.evidence.areas import AreaDays, area_days
from habcast.evidence.records import CONCLUSIVE, Records, among, is_bloom
from habcast.grid.places import Area, km_per_degree
from habcast.observations.view import Observations
from habcast.seasons import day_numbers
from habcast.serving.features import Design, density, time_of_year
from habcast.serving.history import WINDOW, Reports
from habcast.targets import ANY_REPORT

HALF_LIVES = (0.7, 3, 10)  # days
LAST_DAYS = 3  # that are shown one by one
REACHES_KM = (8, 30, 100)
LEAST_FREQUENCY = 1e-3


def area_features(
    design: Design,
    areas: Sequence[Area],
    known: Observations,
    reports: Reports,
    issue_days: np.ndarray,
    lag: np.ndarray,
) -> np.ndarray:
    """As (issue day, area, channel), from what was known `lag` days before each issue day."""
    seen_on = issue_days - lag
    days = np.arange(seen_on.min() - WINDOW + 1, seen_on.max() + 1)
    age = seen_on[:, None] - days
    fades = [np.where((age >= 0) & (age < WINDOW), 0.5 ** (abs(age) / half_life), 0) for half_life in HALF_LIVES]
    fades = [weights / weights.sum(axis=1, keepdims=True) for weights in fades]
    own = area_days(known.records, areas, design.region, days, known.evidence)
    channels = [lag[:, None], lag[:, None] > 0, *(wave[:, 0] for wave in time_of_year(issue_days))]
    for series in _own(design, own):
        channels += [*(series[seen_on - back - days[0]] for back in range(LAST_DAYS)), *(w @ series for w in fades)]
    for series in (*_around(design, areas, reports, days), *_coast(known.evidence, days)):
        channels += [series[seen_on - days[0]], *(weights @ series for weights in fades)]
    return np.stack([np.broadcast_to(value, (len(issue_days), len(areas))) for value in channels], axis=-1, dtype="f4")


def area_habitat(named: ArrayLike, cells: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    """As (area, channel): its size, how often it blooms, and whether bulletins name it.

    `cells` is (area, row, column), and true on each area's sea.
    """
    inside = cells * frequency
    totals = cells.sum(axis=(1, 2)) + 1, inside.sum(axis=(1, 2)), inside.max(axis=(1, 2))
    return np.column_stack([*np.log(np.array(totals) + LEAST_FREQUENCY), np.asarray(named)]).astype("f4")


def _own(design: Design, own: AreaDays) -> Iterator[np.ndarray]:
    yield density(own.value)
    yield from (np.nan_to_num(own.reach(level)) for level in design.levels)
    if design.threshold:
        yield own.looked.astype("f4")


def _around(design: Design, areas: Sequence[Area], reports: Reports, days: np.ndarray) -> Iterator[np.ndarray]:
    """Per day and area, the nearest bloom and the densest one near, each fading with its distance from the area."""
    region = design.region
    row, column, inside = region.locate(reports.lat, reports.lon)
    kept = inside & (reports.bloom > 0) & (reports.day >= days[0]) & (reports.day <= days[-1])
    # A named cell's credence is at most a half.
    belief = np.minimum(2 * reports.bloom[kept], 1)
    strengths = belief, belief * density(reports.value[kept])
    found = np.zeros((len(REACHES_KM), len(strengths), len(areas), len(days)), "f4")
    cell_km = km_per_degree(region) * [region.cell_lat, region.cell_lon]
    for number, area in enumerate(areas):
        km = distance_transform_edt(~area.cells(region), cell_km)[row[kept], column[kept]]
        for by_strength, reach in zip(found, REACHES_KM, strict=True):
            for highest, strength in zip(by_strength, strengths, strict=True):
                np.maximum.at(
                    highest[number], reports.day[kept] - days[0], (strength * np.exp(-km / reach)).astype("f4")
                )
    yield from found.reshape(-1, len(areas), len(days)).swapaxes(1, 2)


def _coast(records: Records, days: np.ndarray) -> Iterator[np.ndarray]:
    """Per day, whether anyone reported, whether they found the target, and its highest density."""
    day = day_numbers(records.date) - days[0]
    kept = (day >= 0) & (day < len(days)) & among(records.finding, CONCLUSIVE)
    present = is_bloom(records, ANY_REPORT)
    for values in (kept, present, present * density(records.value)):
        highest = np.zeros(len(days), "f4")
        np.maximum.at(highest, day[kept], values[kept].astype("f4"))
        yield highest[:, None]
