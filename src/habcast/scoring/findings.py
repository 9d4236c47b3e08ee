"""What a recipe hands to the `evaluate` stage. Nothing here knows of cells, domains or stations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from matplotlib.figure import Figure

Row = dict[str, Any]


@dataclass(frozen=True)
class Section:
    """A part of the report. A table's `cases` and `blooms` columns count what its scores rest on."""

    title: str  # also names the figure's file
    text: str
    figure: Figure | None = None
    table: list[Row] = field(default_factory=list)
    more: dict[str, list[Row]] = field(default_factory=dict)  # tables that start folded
    digits: int = 3


class Verdict(NamedTuple):
    headline: str
    points: list[str]  # the evidence for it, and its limits
    tested: str  # what was forecast, where and when


class Chart(NamedTuple):
    """A panel of `dvc plots`."""

    title: str
    x_title: str
    y_title: str
    lines: Mapping[str, Mapping[Any, float | None]]  # by series, then by x: a number, or a label in its order


@dataclass(frozen=True, kw_only=True)
class Findings:
    verdict: Verdict
    sections: list[Section]
    metrics: dict[str, Any]
    skill_charts: list[Chart]
    event_charts: list[Chart]
    domains: dict[str, Row]  # for each model to register, its `table` of scores and whether it `beats_baselines`
    terms: Mapping[str, str] = field(default_factory=dict)  # definitions that add to the glossary's, or replace them
    scores: Sequence[Row] = ()
    place_scores: Sequence[Row] = ()
    place_names: Row = field(default_factory=dict)
    # Both are by forecast: MODEL, and FROM_TEXT if there is one. Cells come in parts, to bound memory.
    cell_hindcasts: Mapping[str, Iterable[pa.Table]] = field(default_factory=dict)
    place_hindcasts: Mapping[str, pd.DataFrame] = field(default_factory=dict)
