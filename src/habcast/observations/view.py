"""The one view of a study's data that training, hindcasts, the morning run, the server and verification all take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from habcast.evidence.coverage import Stretch, until
from habcast.evidence.doubt import Assessment, assess, report_age
from habcast.evidence.merging import counted_once
from habcast.evidence.records import Records
from habcast.evidence.rules import Rules
from habcast.grid.lattice import Box

POINTS = ["date", "lat", "lon", "value"]
LONG_AGO = pd.Timestamp("1800-01-01")


class Inputs(Protocol):
    """Weather and ocean data: checked readings, a cube, or the arrays of a request."""

    def values(self, name: str, box: Box, days: pd.DatetimeIndex) -> np.ndarray:
        """Daily means as (day, row, column), NaN where there is none. No gap is filled."""


class PointInputs(Protocol):
    """The same data as a programme of stations takes it."""

    def points(self, name: str, lat: np.ndarray, lon: np.ndarray, days: pd.DatetimeIndex) -> pd.DataFrame:
        """POINTS of what was measured anywhere, and of the fields at these positions."""


class NoInputs:
    def points(self, name: str, lat: np.ndarray, lon: np.ndarray, days: pd.DatetimeIndex) -> pd.DataFrame:
        return pd.DataFrame({"date": days[:0], **dict.fromkeys(POINTS[1:], np.empty(0))})

    def values(self, name: str, box: Box, days: pd.DatetimeIndex) -> np.ndarray:
        return np.full((len(days), *box.shape), np.nan, "f4")


@dataclass(frozen=True)
class Observations:
    records: Records  # with those that are superseded, repeated or from elsewhere
    covered: Sequence[Stretch]
    inputs: Inputs = NoInputs()  # noqa: RUF009

    def as_of(self, day: pd.Timestamp, since: pd.Timestamp = LONG_AGO) -> Observations:
        """What was known at the end of a day. With `since`, older records are left out."""
        known, covered = _dated(self.records, since, day), until(self.covered, day)
        if known.all() and covered == self.covered:
            return self  # with its `evidence`
        view = replace(self, records=self.records[known], covered=covered)
        if "evidence" in vars(self):  # each day's records are counted apart, so they need not be counted again
            vars(view)["evidence"] = self.evidence[_dated(self.evidence, since, day)]
        return view

    def from_text_alone(self) -> Observations:
        """As if only the feeds that name places existed."""
        records = self.records[self.records.from_text]
        records = records.assign(superseded=np.zeros(len(records), bool))
        return replace(self, records=records, covered=[stretch for stretch in self.covered if stretch.from_text])

    def from_text_on(self, days: pd.DatetimeIndex) -> Observations:
        """As if, on these days, only the feeds that name places had reported."""
        text = self.from_text_alone().records
        return replace(self, records=self.records[~np.isin(self.records.date, days)] + text[np.isin(text.date, days)])

    @cached_property
    def evidence(self) -> Records:
        """The records that bear on the region, each once."""
        return counted_once(self.records)

    def counted(self) -> Observations:
        """With its `evidence` worked out now, which then serves every view that `as_of` gives."""
        _ = self.evidence
        return self

    def assessed(self, rules: Rules, box: Box, days: np.ndarray) -> Assessment:
        """What the evidence leaves in doubt. Each domain asks, and the areas do, so what they share is kept."""
        ages, assessments, when = *self._kept, (rules, days.tobytes())
        if when not in ages:
            ages[when] = report_age(self.evidence, self.covered, rules, days)
        if (when, box) not in assessments:
            assessments[when, box] = assess(self.evidence, self.covered, rules, box, days, ages[when])
        return assessments[when, box]

    @cached_property
    def _kept(self) -> tuple[dict[object, np.ndarray], dict[object, Assessment]]:
        return {}, {}

    @property
    def feeds_through(self) -> dict[str, pd.Timestamp]:
        """The last day that each feed covers."""
        return {stretch.feed: stretch.last for stretch in sorted(self.covered, key=lambda stretch: stretch.last)}

    @property
    def reported_through(self) -> pd.Timestamp | None:
        """The last day that a feed covers, reports or not."""
        return max((stretch.last for stretch in self.covered), default=None)


def _dated(records: Records, first: pd.Timestamp, last: pd.Timestamp) -> np.ndarray:
    return (records.date >= first.to_datetime64()) & (records.date <= last.to_datetime64())
