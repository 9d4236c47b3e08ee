"""The sections that every recipe's report has."""

import calendar
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.params import Params
from habcast.scoring import figures
from habcast.scoring.figures import Maps
from habcast.scoring.hindcasts import MODEL
from habcast.scoring.page import Section
from habcast.scoring.place_names import PlacesResult
from habcast.sources.places.confidence import CUT

Row = dict[str, Any]
INFERRED = "Positions are inferred from place names."
PUBLISHED_BUSIEST = {"A": "69 in September", "B": "118 in August", "C": "102 in August", "Any": "279 in all"}


class Findings(NamedTuple):
    summary: str
    sections: list[Section]
    metrics: dict[str, Any]
    curve: list[Row]  # `x`, `score` and `series`, for `dvc plots`
    domains: dict[str, dict[str, Any]]  # what each registered model carries
    scores: list[Row]  # for all domains together, and for each
    place_scores: Sequence[Row] = ()


def blooms(cube: xr.Dataset) -> xr.DataArray:
    return (cube.bloom >= CUT) & (cube.observed > 0)


def monthly(cubes: Mapping[str, xr.Dataset], months: list[int]) -> list[Row]:
    """Days with a bloom, and bloom cell-days, by month and domain: the paper's Figures 4 and 5."""
    area = pd.DataFrame({domain: blooms(cube).sum(["lat", "lon"]).to_series() for domain, cube in cubes.items()})
    area["Any"] = area.sum(axis=1)
    month = pd.DatetimeIndex(area.index).month
    return [
        {"domain": domain, "month": number, "bloom_days": int((cells > 0).sum()), "bloom_area": int(cells.sum())}
        for domain in area
        for number in months
        for cells in [area[domain][month == number]]
    ]


def examples(hindcasts: Mapping[str, xr.Dataset], maps: Maps, leads: Sequence[int]) -> Section:
    """Days are picked by the size of the bloom, never by how well they were forecast."""
    area = pd.concat([data.bloom.sum(["lat", "lon"]).to_series() for data in hindcasts.values()], axis=1)
    ranked = area.dropna().sum(axis=1).sort_values(ascending=False, kind="stable")
    if ranked.empty:
        return Section("Predicted and observed", "The domains have no test day in common.")
    picks = np.linspace(0, max((ranked > 0).sum() - 1, 0) / 2, 3).astype(int)
    panels = []
    for day, lead in zip(ranked.index[picks], np.resize(leads, 3), strict=True):
        days = [(maps.boxes[domain], data.sel(time=day)) for domain, data in hindcasts.items()]
        predicted = [(box, data.probability.sel(forecast=MODEL, lead=lead).values) for box, data in days]
        title = f"Forecast for {day:%Y-%m-%d}, lead {lead}" if lead else f"Predicted for {day:%Y-%m-%d}"
        panels.append((title, predicted, "Observed", [(box, data.bloom.values) for box, data in days]))
    text = "The test days with the largest, the upper quartile and the median bloom area."
    return Section("Predicted and observed", text, maps.pairs(panels, "Probability of a bloom"))


def record_sections(cubes: Mapping[str, xr.Dataset], months: list[Row], maps: Maps) -> list[Section]:
    layers = [(maps.boxes[domain], blooms(cube).sum("time").values) for domain, cube in cubes.items()]
    table: dict[str, Row] = {}
    for row in months:
        table.setdefault(row["domain"], {"domain": row["domain"]})[calendar.month_abbr[row["month"]]] = row[
            "bloom_days"
        ]
    for domain, row in table.items():
        row |= {"all": sum(list(row.values())[1:]), "the paper, 2010 to 2019": PUBLISHED_BUSIEST.get(domain, "")}
    return [
        Section(
            "Where blooms were", "As the paper's Figure 1: days with a bloom in each cell.", maps.cumulative(layers)
        ),
        Section(
            "When blooms were",
            "As the paper's Figures 4 and 5. The table counts days.",
            figures.by_month(months),
            list(table.values()),
        ),
    ]


def places_section(result: PlacesResult, maps: Maps, params: Params) -> Section:
    summary, region = result.summary, params.grid.region
    parts = {"all dates": summary, "whole county coast (baseline)": summary["county_baseline"]}
    parts |= {
        f"text names a {name}": scores
        for name, scores in summary["by_text_precision"].items()
        if name != "no placed text"
    }
    columns = ("dates", "f1", "precision_within_one_cell", "recall_within_one_cell", "f1_within_one_cell")
    panels = [
        (f"{day.date:%Y-%m-%d}, inferred from text", [(region, day.confidence)], "Reported", [(region, day.observed)])
        for day in result.examples
    ]
    return Section(
        "Place names against positions",
        f"{INFERRED} {summary['scored']}",
        maps.pairs(panels, "Confidence") if panels else None,
        [
            {"part": name.replace("a local", "a small place"), **{key: scores[key] for key in columns}}
            for name, scores in parts.items()
        ],
        {"Text that could not be placed, commonest first": result.unplaced.head(200).to_dict("records")},
    )
