"""From observations to the forecast recipe's features. Training and every forecast come here."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from habcast.evidence.doubt import MAX_LAG
from habcast.evidence.records import CONCLUSIVE, Placement, Records, among
from habcast.evidence.rules import Rules
from habcast.grid.gaps import carry_forward
from habcast.grid.lattice import Box
from habcast.observations.view import Inputs
from habcast.seasons import DAY, day_numbers, days_from
from habcast.serving.features import Design
from habcast.serving.history import WINDOW, Reports

HISTORY = (WINDOW - 1 + MAX_LAG) * DAY  # how old a record can be and still bear on a forecast


class Series(NamedTuple):
    """An input as each issue day sees it: (issue day, offset, row, column), over the design's offsets."""

    values: np.ndarray
    carried: np.ndarray  # where an earlier day stands in


def reports_of(evidence: Records, rules: Rules) -> Reports:
    records = evidence[among(evidence.finding, CONCLUSIVE)]
    lat, lon = np.where(records.placement == Placement.UNPLACED, np.nan, [records.lat, records.lon])
    bloom, named = rules.is_bloom(records) * records.credence, records.placement == Placement.NAMED
    return Reports(day_numbers(records.date), lat, lon, bloom, records.value, named)


def input_days(design: Design, name: str, issue_days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    first, *_, last = design.forcing_offsets(name).tolist()
    return days_from(issue_days[0] + first * DAY, issue_days[-1] + last * DAY)


def read_series(
    design: Design, uses: Collection[str], fill_days: int, inputs: Inputs, box: Box, issue_days: pd.DatetimeIndex
) -> dict[str, Series]:
    """Each of the design's inputs, for consecutive issue days. One that is not used is not read."""
    found = {}
    for name in design.inputs:
        days = input_days(design, name, issue_days)
        values = inputs.values(name, box, days) if name in uses else np.full((len(days), *box.shape), np.nan, "f4")
        by_offset = np.moveaxis(sliding_window_view(values, len(design.forcing_offsets(name)), axis=0), -1, 0)
        carried = np.broadcast_to(False, by_offset.shape)
        if name in uses and np.isnan(values).any():
            by_offset, carried = carry_forward(by_offset, fill_days)
        found[name] = Series(by_offset.swapaxes(0, 1), carried.swapaxes(0, 1))
    return found


def delayed(values: np.ndarray, lag: np.ndarray) -> np.ndarray:
    """A series as seen from `lag` days before each issue day."""
    if not lag.any():
        return values
    offset = np.arange(values.shape[1]) - lag[:, None]
    return np.where((offset >= 0)[..., None, None], values[np.arange(len(lag))[:, None], offset], np.nan)
