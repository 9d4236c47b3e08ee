"""A model's probabilities, with the reasons for any that are unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.evidence.doubt import NEVER, Doubt, Extent
from habcast.grid.lattice import Box
from habcast.grid.places import corners
from habcast.seasons import day_of
from habcast.serving.place_forecast import PlaceForecast, likeliest_day, ordered
from habcast.targets import ANY_REPORT, WINDOWS, Place, Target, windows

DIGITS = 7  # what single precision holds. Every interface gives the same ones.
DOUBTS = list(Doubt)
NO_DOUBT = -1
STANDING = (Doubt.SAME_SPOT, Doubt.UNSAMPLED, Doubt.UNCALIBRATED)  # these are no fault of a feed


class Notice(StrEnum):
    """What a reader should know, though it puts no cell in doubt."""

    LATE = "late reports"
    FROM_NAMES = "positions from place names"
    MISSING_INPUT = "missing input"
    CARRIED_INPUT = "carried input"
    UNUSUAL_INPUT = "unusual input"
    OUT_OF_SEASON = "out of season"
    SET_ASIDE = "set aside"
    UNCOUNTED = "bloom without a count"


class Status(StrEnum):
    OK = "ok"
    DOUBTED = "doubted"  # the warnings stand, but a fault in the records leaves other cells unknown
    UNKNOWN = "unknown"


MESSAGES: dict[Doubt | Notice, str] = {
    Doubt.UNPLACED: "A bloom of {day} has no usable position, so it could be anywhere.",
    Doubt.UNREADABLE: "A record of {day} cannot be read in full, and may be a bloom.",
    Doubt.CALLED_OFF: "The bulletin of {day} reports no survey.",
    Doubt.STALE: "The bloom records end on {day}.",
    Doubt.SILENCE: "No survey has followed up the bloom of {day}.",
    Doubt.SAME_SPOT: "On {day} a station's spot had a high result, in another shellfish or under another name.",
    Doubt.UNSAMPLED: "Some places have no recent sample.",
    Doubt.UNCALIBRATED: "The paper's network reads no bloom records and is not calibrated, so it cannot say low.",
    Doubt.PARTLY_OUTSIDE: "Part of the area lies outside the grid, where nothing is known.",
    Notice.UNCOUNTED: "A recent bloom nearby has no count, so it may be at any level.",
    Notice.LATE: "The forecast rests on the reports up to {day}, and looks further ahead than usual.",
    Notice.FROM_NAMES: "Some recent blooms are known only from place names.",
    Notice.MISSING_INPUT: "There is no recent {label}, so the forecast does without it.",
    Notice.CARRIED_INPUT: "An earlier day's {label} stands in for a missing one.",
    Notice.UNUSUAL_INPUT: "The {label} is far beyond what the model was trained on.",
    Notice.OUT_OF_SEASON: "The model was not trained on this time of year, and cannot rule out a bloom.",
    Notice.SET_ASIDE: "A sighting of {day} is dated after the issue day, and was set aside.",
}


class Flag(NamedTuple):
    kind: Doubt | Notice
    day: pd.Timestamp | None = None
    input: str = ""
    label: str = ""  # of the input

    @property
    def message(self) -> str:
        if self.day is None and self.kind in (Doubt.STALE, Doubt.SILENCE):
            return "No usable bloom records reach this day. A quiet day needs a record that says so."
        return MESSAGES[self.kind].format(day=self.day and self.day.date(), label=self.label)

    def as_json(self) -> dict[str, str]:
        facts = {"kind": str(self.kind), "message": self.message}
        if self.day is not None:
            facts["date"] = f"{self.day:%Y-%m-%d}"
        return facts | ({"input": self.input, "label": self.label} if self.input else {})


def gravest(doubts: Mapping[Doubt, Extent], sea: np.ndarray, days: int) -> np.ndarray:
    """As (issue day, row, column), the first of DOUBTS that holds, or NO_DOUBT."""
    doubt = np.full((days, *sea.shape), NO_DOUBT, "i1")
    for kind in reversed([kind for kind in DOUBTS if kind in doubts]):
        doubt[doubts[kind].cells & sea] = DOUBTS.index(kind)
    return doubt


def without_low(
    chances: np.ndarray, doubt: np.ndarray, low_below: float, uncounted: np.ndarray | bool = False
) -> np.ndarray:
    """Rounded, and NaN where a chance is low and is in doubt or `uncounted`. `doubt` lacks axis 1, the targets."""
    chances = np.round(chances.astype("f8"), DIGITS)
    return np.where(((doubt != NO_DOUBT)[:, None] | uncounted) & (chances < low_below), np.nan, chances)


def levels_in_doubt(targets: Sequence[Target], uncounted: np.ndarray) -> np.ndarray:
    """As (issue day, target, place): the targets that are counts, where a bloom nearby was not counted."""
    return np.array([target.level != ANY_REPORT for target in targets])[:, None] & uncounted[:, None]


@dataclass(frozen=True)
class Forecast:
    box: Box
    sea: np.ndarray  # (row, column)
    issue_days: pd.DatetimeIndex
    targets: tuple[Target, ...]
    probability: np.ndarray  # (issue day, target, row, column); NaN on land and where unknown
    thresholds: np.ndarray  # (issue day, target): the probabilities from which the model warns
    warning: np.ndarray  # as `probability`: whether the output reaches them, in doubt or not
    doubt: np.ndarray  # (issue day, row, column): the gravest of DOUBTS that holds, or NO_DOUBT
    flags: list[list[Flag]]  # per issue day
    site_targets: tuple[Target, ...]
    # (issue day, site target, row, column): for a site at each cell's centre, before doubt has taken any away
    around: np.ndarray
    uncounted: np.ndarray  # as in `Assessment`
    low_below: float

    @classmethod
    def weighed(
        cls,
        box: Box,
        sea: np.ndarray,
        issue_days: pd.DatetimeIndex,
        targets: tuple[Target, ...],
        *,
        output: np.ndarray,
        thresholds: np.ndarray,
        doubts: Mapping[Doubt, Extent],
        low_below: float,
        notices: list[list[Flag]],
        levels: Sequence[float] = (),
        around: np.ndarray | None = None,
        uncounted: np.ndarray | bool = False,
    ) -> Forecast:
        """A network's output in the light of the evidence: where there is doubt, a low chance becomes unknown.

        A model without chances of its own `around` sites, at `levels`, gives each site its own cell's likeliest day.
        """
        doubt, flags = gravest(doubts, sea, len(issue_days)), [list(day) for day in notices]
        for kind in reversed([kind for kind in DOUBTS if kind in doubts]):
            cells, since = doubts[kind].cells & sea, doubts[kind].since
            for number in np.flatnonzero(cells.any(axis=(1, 2))):
                flags[number].insert(0, Flag(kind, None if since[number] == NEVER else day_of(since[number])))
        level, least = targets[0].level, likeliest_day(output)
        if around is None:
            levels, around = [level], least
        site_targets, around = windows(levels, Place.SITE), around.astype("f4")
        own = slice(first := list(levels).index(level) * len(WINDOWS), first + len(WINDOWS))
        around[:, own] = np.fmax(around[:, own], least)
        probability = without_low(np.where(sea, output, np.nan), doubt, low_below)
        warning = (np.round(output.astype("f8"), DIGITS) >= thresholds[..., None, None]) & sea
        of_cells = box, sea, issue_days, targets, probability, thresholds, warning, doubt, flags
        return cls(*of_cells, site_targets, ordered(around), np.broadcast_to(uncounted, doubt.shape), low_below)

    @property
    def peak_target(self) -> int:
        """The place among `site_targets` of the one that ranks: the study's own level, in the first window."""
        return [target.level for target in self.site_targets].index(self.targets[0].level)

    @property
    def own_level(self) -> slice:
        """The places among `site_targets` of the study's own level, in every window."""
        return slice(self.peak_target, self.peak_target + len(WINDOWS))

    @property
    def peak(self) -> np.ndarray:
        """That chance for a site at each cell's centre, as (issue day, row, column)."""
        chance = np.where(self.sea, self.around[:, [self.peak_target]], np.nan)
        return without_low(chance, self.doubt, self.low_below)[:, 0]

    def at_sites(self, lat: np.ndarray, lon: np.ndarray, *, exact: bool) -> PlaceForecast:
        """For positions in sea cells. If `exact`, between the cells around each; otherwise in its own cell."""
        row, column, inside = self.box.locate(lat, lon)
        covered, chances = inside & self.sea[row, column], self.around[:, :, row, column].astype("f8")
        if exact:
            rows, columns, shares = corners(self.box, self.sea, np.where(covered, lat, 0), np.where(covered, lon, 0))
            chances = np.where(shares > 0, self.around[:, :, rows, columns] * shares, 0).sum(axis=2)
            own = self.own_level
            chances[:, own] = np.fmax(chances[:, own], likeliest_day(self.probability[:, :, row, column]))
        doubt = self.doubt[:, row, column]
        uncounted = levels_in_doubt(self.site_targets, self.uncounted[:, row, column])
        probability = without_low(np.where(covered, ordered(chances), np.nan), doubt, self.low_below, uncounted)
        return PlaceForecast(self.issue_days, self.site_targets, probability, doubt, covered)

    @property
    def status(self) -> list[Status]:
        """Per issue day."""

        def judge(probability: np.ndarray, peak: np.ndarray, flags: list[Flag]) -> Status:
            doubts = {flag.kind for flag in flags if isinstance(flag.kind, Doubt)}
            if np.isnan(probability).all() and np.isnan(peak).all() and doubts != {Doubt.UNCALIBRATED}:
                return Status.UNKNOWN
            return Status.DOUBTED if doubts.difference(STANDING) else Status.OK

        return list(map(judge, self.probability, self.peak, self.flags, strict=True))
