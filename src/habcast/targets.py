"""What is forecast."""

from dataclasses import dataclass
from typing import Literal

ANY_REPORT = 0.0  # the level that every report of the target reaches
LEADS = tuple(range(1, 8))


@dataclass(frozen=True)
class Target:
    """The event that a level is reached at a place, on any day of a window of leads.

    The level is in the unit of the records' values. The place is a cell of the grid, a site with a radius or an area.
    """

    level: float
    first_lead: int
    last_lead: int
    place: Literal["cell", "site", "area"] = "cell"


def daily_maps(level: float) -> tuple[Target, ...]:
    """A target for each lead on its own, in each cell."""
    return tuple(Target(level, lead, lead) for lead in LEADS)
