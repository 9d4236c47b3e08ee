"""Where a record lies. A possible bloom at a position that cannot be right is unplaced, never just elsewhere."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from habcast.evidence.records import Placement, Records
from habcast.evidence.rules import Rules
from habcast.grid.coast import Shore
from habcast.grid.lattice import Box


def place[Kind: (Records, pd.DataFrame)](records: Kind, rules: Rules, shore: Shore | None) -> Kind:
    """Judge the given positions, and note the problem of those that are wrong. Without a shore, none is inland."""
    given = np.asarray(records.placement == Placement.GIVEN)
    lat, lon = np.asarray(records.lat), np.asarray(records.lon)
    outside = given & ~rules.region.locate(lat, lon)[2]
    suspects = np.flatnonzero(given & rules.may_be_bloom(records))
    mistakes = _mistakes(lat[suspects], lon[suspects], rules.region, shore)
    wrong, mistakes = suspects[mistakes != ""], mistakes[mistakes != ""]
    if not outside.any() and not len(wrong):
        return records
    placement = np.where(outside, Placement.ELSEWHERE, np.asarray(records.placement, str))
    problem = np.array(records.problem, object)
    placement[wrong] = Placement.UNPLACED
    problem[wrong] = [f"at {lat[n]:g}, {lon[n]:g} {text}" for n, text in zip(wrong, mistakes, strict=True)]
    return records.assign(placement=placement, problem=problem)


def _mistakes(lat: np.ndarray, lon: np.ndarray, region: Box, shore: Shore | None) -> np.ndarray:
    """What is wrong with each position, or nothing."""
    found = np.full(len(lat), "", object)
    if shore:
        found[shore.inland(lat, lon)] = "is far inland"
    found[(abs(lat) > 90) | (abs(lon) > 360) | ((lat == 0) & (lon == 0))] = "is no position"
    outside = np.flatnonzero(~region.locate(lat, lon)[2])
    if len(outside):
        for slip, *meant in _repairs(lat[outside], lon[outside]):
            possible = abs(meant[1]) <= 360
            found[outside[possible & region.locate(*meant)[2]]] = f"would lie in the region but for {slip}"
    return found


def _repairs(lat: np.ndarray, lon: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each slip of the hand, with the positions that would then have been meant."""
    yield "a swap of latitude and longitude", lon, lat
    yield "a sign", -lat, -lon
    for (slip, other_lat), (_, other_lon) in zip(_slips(lat), _slips(lon), strict=True):
        yield from ((slip, other_lat, lon), (slip, lat, other_lon), (slip, other_lat, other_lon))


def _slips(degrees: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    yield "a sign", -degrees
    for power in range(-6, 3):
        yield "a slipped decimal point", degrees * 10.0**power
    sign, size = np.sign(degrees), abs(degrees)
    ones, tens, hundreds = (size // unit % 10 for unit in (1, 10, 100))
    yield "two exchanged digits", sign * (size + 9 * (ones - tens))
    yield "two exchanged digits", sign * (size + 90 * (tens - hundreds))
    yield "a lost digit", sign * (size + 100)
