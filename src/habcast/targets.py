"""What is forecast."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

ANY_REPORT = 0.0  # the level that every report of the target reaches
LEADS = tuple(range(1, 8))
WINDOWS = (3, 7)  # the last leads of the windows that start tomorrow. Places are ranked by the first.
LONGEST_LEAD = 14  # that a study of stations may ask for
STATION_WINDOWS = ((1, 7), (8, 14))  # first and last leads, unless the study gives its own
OK, NO_FORECAST, NOT_COVERED = STATUSES = "ok", "unknown", "not covered"  # of a place
COAST = "coast"  # the domain that is the whole grid


class Place(StrEnum):
    CELL = "cell"
    SITE = "site"  # everything within a radius of a position
    AREA = "area"  # a polygon
    STATION = "station"  # the event is that a sample taken there reaches the level


@dataclass(frozen=True)
class Target:
    """The event that a level, in the unit of the records' values, is reached at a place on any day of a window."""

    level: float
    first_lead: int
    last_lead: int
    place: Place = Place.CELL


def daily_maps(level: float) -> tuple[Target, ...]:
    """A target for each lead on its own, in each cell."""
    return tuple(Target(level, lead, lead) for lead in LEADS)


def windows(levels: Sequence[float], place: Place) -> tuple[Target, ...]:
    """A target for each level, lowest first, and within it for each window."""
    return tuple(Target(level, LEADS[0], last, place) for level in levels for last in WINDOWS)
