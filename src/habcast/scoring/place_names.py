"""How well cells read from place names match the positions reported on the same days."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation
from sklearn.linear_model import LogisticRegression

from habcast.evidence.records import Placement, Records
from habcast.sources.listing import list_source
from habcast.sources.places.bulletins import gazetteer_files, read_bulletins
from habcast.sources.places.confidence import FIT, FITTED_YEARS, FLOOR, TERMS, Fit, candidates, confidence
from habcast.workspace import Workspace

NOTE = "Positions are inferred from place names. They are estimates, not reported positions."
SCORED = (
    "Every date on which either the texts or the positioned records report a bloom in the grid, in the years that "
    "have both. Every cell of the grid. Counts are summed over the dates before dividing. No year is scored by "
    "coefficients or a cut that were fitted to its own points."
)
DETAILS = ("county", "township", "local")  # vaguest first
COUNTS = ["marked", "observed", "both", "marked_near", "observed_near"]
BANDS = [0, 0.05, 0.1, 0.2, 0.3, 0.5, 1]
OUTCOMES = {"placed": Placement.NAMED, "unplaced": Placement.UNPLACED, "outside": Placement.ELSEWHERE}
EXAMPLES = 4
CUTS = (0.1, 0.125, 0.15, 0.175, 0.2, 0.25)
UNFITTED = Fit(-np.inf, (0, 0, 0, 0), cut=0.2)  # the text alone


@dataclass(frozen=True)
class Example:
    date: pd.Timestamp
    texts: list[str]
    confidence: np.ndarray  # over the region; inferred from the texts
    observed: np.ndarray


@dataclass(frozen=True)
class PlacesResult:
    summary: dict[str, Any]
    unplaced: pd.DataFrame  # text, count and kind: a whole `row` that gave no cells, or an unknown `name` in one
    examples: list[Example]  # evenly spaced through the scored dates, whatever their scores


def evaluate_places(workspace: Workspace, records: Records) -> PlacesResult | None:
    """Score the study's `places` sources against the given positions in its records. None if it has no such source."""
    names = [name for name, source in workspace.params.sources.items() if source.kind == "places"]
    if not names:
        return None
    region = workspace.params.grid.region
    sea = workspace.coast.sea_fraction(region)
    sources = [read_bulletins(workspace, name, list_source(workspace, name).paths)[0] for name in names]
    rows = pd.concat(sources, ignore_index=True).astype({"date": "datetime64[us]", "bloom": bool})
    marks = pd.concat([candidates(part, sea).join(part[["date", "bloom"]], on="at") for part in sources])
    marks = marks[marks.bloom.astype(bool)]
    blooms = rows[rows.bloom]
    here = blooms[blooms.placement != Placement.ELSEWHERE]

    observed = _observed(workspace, records)
    years = {date.year for date in observed} & set(rows.date.dt.year)
    dates = sorted(date for date in {*observed, *here.date} if date.year in years)
    dates = dates if set(observed) & set(rows.date) else []

    marks_by_date = dict(list(marks.groupby("date")))

    def day(date: pd.Timestamp, fit: Fit) -> Example:
        chance, seen = np.zeros(sea.size), np.zeros(sea.size, bool)
        today = marks_by_date.get(date, marks[:0])
        np.maximum.at(chance, today.cell, confidence(today, fit))
        seen[observed.get(date, [])] = True
        texts = here.text[here.date == date].tolist()
        return Example(date, texts, chance.reshape(sea.shape), seen.reshape(sea.shape))

    def refit(without: int) -> Fit:
        """The shipped fit has seen some years' points, so those are scored by a fit to the other years."""
        others = [date for date in dates if date.year != without]
        cells = marks[marks.date.isin(others)]
        hit = [cell in observed.get(date, ()) for date, cell in zip(cells.date, cells.cell, strict=True)]
        if len(set(hit)) < 2:
            return UNFITTED
        model = LogisticRegression(solver="newton-cholesky").fit(cells[TERMS].to_numpy(), hit)
        fit = Fit(model.intercept_[0], tuple(model.coef_[0]), cut=0)
        maps = [day(date, fit) for date in others]

        def near_f1(cut: float) -> float:
            counts = [count_cells(example.confidence >= cut, example.observed) for example in maps]
            return scores(pd.DataFrame(counts, columns=COUNTS))["f1_within_one_cell"] or 0

        return fit._replace(cut=max(CUTS, key=near_f1))

    fits = {year: refit(year) if year in FITTED_YEARS else FIT for year in years}
    examples = [day(date, fits[date.year]) for date in dates]
    ours, baseline, details, bands = [], [], [], np.zeros((3, len(BANDS) - 1))
    for example in examples:
        today = here[here.date == example.date]
        counties = np.isin(np.arange(sea.size), np.concatenate([[], *today.county_cells])).reshape(sea.shape)
        ours.append(count_cells(example.confidence >= fits[example.date.year].cut, example.observed))
        baseline.append(count_cells(counties, example.observed))
        details.append(max(("", *DETAILS), key=today.detail[today.detail != ""].tolist().count))
        named = example.confidence >= FLOOR
        for total, weights in zip(bands, (None, example.confidence[named], example.observed[named] * 1.0), strict=True):
            total += np.histogram(example.confidence[named], BANDS, weights=weights)[0]
    counts, county_counts = (pd.DataFrame(values, columns=COUNTS, dtype=int) for values in (ours, baseline))
    year, detail = np.array([date.year for date in dates], int), np.array(details, str)

    def split(chosen: np.ndarray) -> dict[str, Any]:
        return scores(counts[chosen]) | {"county_baseline": scores(county_counts[chosen])}

    fitted = np.isin(year, FITTED_YEARS)
    summary = {
        "note": NOTE,
        "scored": SCORED,
        "confidence_cut": {str(value): fits[value].cut for value in sorted(fits)},
        **split(np.ones(len(dates), bool)),
        "development": {"years": sorted(set(year[fitted].tolist())), **split(fitted)},
        "held_out": {"years": sorted(set(year[~fitted].tolist())), **split(~fitted)},
        "by_year": {str(value): split(year == value) for value in sorted(set(year))},
        "by_text_precision": {key or "no placed text": split(detail == key) for key in (*DETAILS, "")},
        "reliability": [
            {"from": low, "cells": int(cells), "confidence": _ratio(expected, cells), "observed": _ratio(hits, cells)}
            for low, (cells, expected, hits) in zip(BANDS, bands.T, strict=False)
        ],
        **_placing(blooms),
        "rows_by_year": {str(value): _placing(part) for value, part in blooms.groupby(blooms.date.dt.year)},
        "gazetteers": {
            name: {layer: [path.name for path in paths] for layer, paths in gazetteer_files(workspace, name).items()}
            for name in names
        },
    }
    picks = sorted({int((step + 0.5) * len(dates) / EXAMPLES) for step in range(EXAMPLES)}) if dates else []
    return PlacesResult(summary, _unplaced(here), [examples[pick] for pick in picks])


def count_cells(marked: np.ndarray, observed: np.ndarray) -> list[int]:
    """`COUNTS` of one date's maps. A cell is near the other map if that has it or one of its eight neighbours."""
    near_observed, near_marked = (binary_dilation(cells, np.ones((3, 3))) for cells in (observed, marked))
    maps = (marked, observed, marked & observed, marked & near_observed, observed & near_marked)
    return [int(cells.sum()) for cells in maps]


def scores(counts: pd.DataFrame) -> dict[str, Any]:
    """Precision, recall and their harmonic mean, from `COUNTS` by date. None where undefined."""
    total = counts.sum()
    result: dict[str, Any] = {"dates": len(counts), "marked_cells": int(total.marked)}
    result["observed_cells"] = int(total.observed)
    for suffix, right, found in (
        ("", total.both, total.both),
        ("_within_one_cell", total.marked_near, total.observed_near),
    ):
        result[f"precision{suffix}"] = _ratio(right, total.marked)
        result[f"recall{suffix}"] = _ratio(found, total.observed)
        nothing_right = 0.0 if total.marked or total.observed else None
        result[f"f1{suffix}"] = (
            _ratio(2 * right * found, right * total.observed + found * total.marked) or nothing_right
        )
    return result


def _observed(workspace: Workspace, records: Records) -> dict[pd.Timestamp, list[int]]:
    """By date, the region's cells with a reported bloom position."""
    rules = workspace.params.rules
    given = records[rules.is_bloom(records) & (records.placement == Placement.GIVEN)]
    row, column, _ = rules.region.locate(given.lat, given.lon)
    return pd.Series(row * rules.region.columns + column).groupby(given.date).agg(list).to_dict()


def _placing(blooms: pd.DataFrame) -> dict[str, Any]:
    """What became of the bloom rows. Shares are of all those not recognised as outside the grid."""
    here = blooms[blooms.placement != Placement.ELSEWHERE]
    return {
        "bloom_rows": {name: int((blooms.placement == placement).sum()) for name, placement in OUTCOMES.items()},
        "placed_share": _ratio((here.placement == Placement.NAMED).sum(), len(here)),
        "placed_finer_than_county_share": _ratio(here.detail.isin(DETAILS[1:]).sum(), len(here)),
        "names_known_share": _ratio(here.names.sum() - sum(map(len, here.unknown)), here.names.sum()),
    }


def _unplaced(rows: pd.DataFrame) -> pd.DataFrame:
    found = Counter((text, "row") for text in rows.text[rows.placement == Placement.UNPLACED])
    found.update((word, "name") for words in rows.unknown for word in words)
    listed = [(text, count, kind) for (text, kind), count in found.most_common()]
    return pd.DataFrame(listed, columns=["text", "count", "kind"])


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None
