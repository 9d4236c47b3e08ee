"""A model's probabilities, with the reasons for any that are unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.evidence.doubt import NEVER, Doubt, Extent
from habcast.grid.lattice import Box
from habcast.seasons import day_of
from habcast.targets import Target
from habcast.variables import VARIABLES

DIGITS = 7  # what single precision holds. Every interface gives the same ones.
DOUBTS = list(Doubt)
NO_DOUBT = -1
STANDING = (Doubt.UNSAMPLED, Doubt.UNCALIBRATED)  # these hold somewhere on any day, and are no fault of a feed


class Notice(StrEnum):
    """What a reader should know, though it takes no "low" away."""

    LATE = "late reports"
    FROM_NAMES = "positions from place names"
    MISSING_INPUT = "missing input"
    CARRIED_INPUT = "carried input"
    UNUSUAL_INPUT = "unusual input"
    OUT_OF_SEASON = "out of season"
    SET_ASIDE = "set aside"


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
    Doubt.UNSAMPLED: "Some cells have no recent sample near them.",
    Doubt.UNCALIBRATED: "The paper's network reads no bloom records and is not calibrated, so it cannot say low.",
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

    @property
    def message(self) -> str:
        if self.day is None and self.kind in (Doubt.STALE, Doubt.SILENCE):
            return "No usable bloom records reach this day. A quiet day needs a record that says so."
        label = VARIABLES[self.input].label if self.input else ""
        return MESSAGES[self.kind].format(day=self.day and self.day.date(), label=label)

    def as_json(self) -> dict[str, str]:
        facts = {"kind": str(self.kind), "message": self.message}
        if self.day is not None:
            facts["date"] = f"{self.day:%Y-%m-%d}"
        return facts | ({"input": self.input, "label": VARIABLES[self.input].label} if self.input else {})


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
    ) -> "Forecast":
        """A network's output in the light of the evidence: where there is doubt, a low chance becomes unknown."""
        doubt, flags = np.full((len(issue_days), *box.shape), NO_DOUBT, "i1"), [list(day) for day in notices]
        for kind in reversed([kind for kind in DOUBTS if kind in doubts]):
            cells, since = doubts[kind].cells & sea, doubts[kind].since
            doubt[cells] = DOUBTS.index(kind)
            for number in np.flatnonzero(cells.any(axis=(1, 2))):
                flags[number].insert(0, Flag(kind, None if since[number] == NEVER else day_of(since[number])))
        probability = np.round(output.astype("f8"), DIGITS)
        warning = (probability >= thresholds[..., None, None]) & sea
        probability[~sea | ((doubt != NO_DOUBT)[:, None] & (probability < low_below))] = np.nan
        return cls(box, sea, issue_days, targets, probability, thresholds, warning, doubt, flags)

    @property
    def status(self) -> list[Status]:
        """Per issue day."""

        def judge(probability: np.ndarray, flags: list[Flag]) -> Status:
            doubts = {flag.kind for flag in flags if isinstance(flag.kind, Doubt)}
            if np.isnan(probability).all() and doubts != {Doubt.UNCALIBRATED}:
                return Status.UNKNOWN
            return Status.DOUBTED if doubts.difference(STANDING) else Status.OK

        return list(map(judge, self.probability, self.flags))
