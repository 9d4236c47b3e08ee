"""What each recipe's report says, and the numbers that DVC compares."""

import calendar
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.params import Params
from habcast.model.hindcast import BASELINES, MODEL
from habcast.model.pooled_search import SHOWN_LEADS
from habcast.model.studies import SearchRecord
from habcast.scoring import figures, paper, skill
from habcast.scoring.cases import QUIET_DAYS, Cases
from habcast.scoring.figures import Maps
from habcast.scoring.page import Section
from habcast.scoring.places import PlacesResult
from habcast.scoring.scores import reliability, shown

Row = dict[str, Any]
BANDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
INFERRED = "Positions are inferred from place names."


class Findings(NamedTuple):
    summary: str
    sections: list[Section]
    metrics: dict[str, Any]
    curve: list[Row]  # `x`, `score` and `series`, for `dvc plots`
    domains: dict[str, dict[str, Any]]  # what each registered model carries


def paper_findings(tests: Mapping[str, xr.Dataset], searches: Mapping[str, SearchRecord], maps: Maps) -> Findings:
    table = paper.table_4(tests)
    rows = {(row["domain"], row["forecast"]): row for row in table}
    domains = {}
    for domain in tests:
        ours, never = rows[domain, paper.OURS], rows[domain, paper.NO_BLOOM]
        domains[domain] = {
            "table": [ours, never],
            "beats_baselines": (ours["mean_iu"] or 0) > (never["mean_iu"] or 100),
        }
    metrics = {name: {key: row[key] for key in paper.SCORES} for (name, by), row in rows.items() if by == paper.OURS}
    curve = [
        {
            "x": trial["params"]["epochs"],
            "score": trial["scores"]["val_mse"],
            "series": f"{domain}, {trial['params']['layers']} layers",
        }
        for domain, search in searches.items()
        for trial in sorted(search["trials"], key=lambda trial: trial["params"]["epochs"])
    ]
    chosen = "; ".join(
        f"{name}, {s['best']['layers']} layers and {s['best']['epochs']} epochs" for name, s in searches.items()
    )
    sections = [
        Section(
            "Table 4: test scores",
            "In percent, on the shuffled test days. The published rows are for Korea in 2010 to 2019, from GFS and "
            "HYCOM, on domains whose bounds were not given.",
            table=table,
            digits=2,
        ),
        Section(
            "Table 3: validation scores",
            f"Mean squared error and binary accuracy by number of epochs. The lowest error wins: {chosen}.",
            table=paper.table_3(searches),
            digits=4,
        ),
        _examples(tests, maps, [0]),
    ]
    total = [shown(rows["Total", name]["mean_iu"], 1) for name in (paper.OURS, paper.NO_BLOOM)]
    summary = (
        f'The paper\'s recipe gives a mean IU of {total[0]}, where always saying "no bloom" gives {total[1]}. '
        "Test days lie between training days and quiet days are left out, so this is a replication, not a forecast."
    )
    return Findings(summary, sections, metrics, curve, domains)


def forecast_findings(params: Params, hindcasts: Mapping[str, xr.Dataset], groups: list[Row], maps: Maps) -> Findings:
    cases = Cases.gather((domain, data.compute()) for domain, data in hindcasts.items())
    table = skill.skill_table(cases)
    by_domain = {domain: skill.skill_table(cases.part(domain=domain)) for domain in hindcasts}
    more = {"All leads": table} | {f"Domain {domain}": rows for domain, rows in by_domain.items()}
    more |= {f"Season {year}": skill.skill_table(cases.part(seasons=[year])) for year in cases.seasons}
    curves = {
        lead: {
            name: reliability(cases.probability[cases.at(name, lead)], cases.bloom, BANDS)
            for name in (MODEL, *BASELINES)
        }
        for lead in SHOWN_LEADS
    }
    sections = [
        Section(
            "Skill",
            "Brier skill is against each cell's climatology in the training seasons. Hit rate, false alarm ratio, CSI "
            "and the fractions skill score, over 3 x 3 cells, judge each forecast's own yes or no.",
            figures.by_lead(table),
            _shown(table),
            more,
        ),
        Section(
            "Uncertainty",
            f"90% intervals from resampling blocks of {skill.BLOCK_DAYS} days. A gain whose interval spans zero is not "
            "established.",
            table=[row for lead in SHOWN_LEADS for row in skill.intervals(cases, lead, seed=params.seed)],
        ),
        Section(
            "Reliability",
            "A calibrated forecast lies on the diagonal. Larger dots hold more cases.",
            figures.reliability_diagram(curves),
        ),
        Section(
            "Onsets",
            f"An onset is a cell's first bloom after {QUIET_DAYS} days without one. It is caught if any lead warned of "
            "it, and its notice is the longest lead that did.",
            table=skill.onsets(cases),
        ),
        Section(
            "False alarms",
            "Observed cell-days per season, had warnings been given from each probability.",
            table=[row for lead in SHOWN_LEADS for row in skill.false_alarms(cases, lead)],
        ),
        Section(
            "What each group of inputs adds",
            "Average precision on the held-out seasons over the whole grid, from the search's first setting refitted "
            f"with and without the group. The group places is the seasons known from text alone. {INFERRED}",
            table=[_contribution(row) for row in groups],
        ),
        _examples(hindcasts, maps, SHOWN_LEADS),
    ]
    if text := skill.from_text(cases):
        note = f"The same models, given only the bulletins' text, as with the live feed. {INFERRED}"
        sections.append(Section("Forecasts from place names alone", note, table=_shown(text)))
    summary = (
        f"Hindcasts of {', '.join(map(str, cases.seasons))}, each by a model that never saw that season: "
        f"{len(cases.bloom):,} observed cell-days, {cases.bloom.sum():,} with a bloom."
    )
    if params.forecast.ahead:
        summary += " These scores are an upper bound: analyses stood in for forecasts of the valid days."
    metrics = {
        f"lead_{row['lead_days']}": {key: row[key] for key in ("average_precision", "brier_skill", "csi")}
        for row in table
        if row["forecast"] == MODEL
    }
    curve = [{"x": row["lead_days"], "score": row["average_precision"], "series": row["forecast"]} for row in table]
    domains = {
        domain: {"table": _shown(rows), "beats_baselines": skill.beats_baselines(rows)}
        for domain, rows in by_domain.items()
    }
    return Findings(summary, sections, metrics, curve, domains)


def _shown(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["lead_days"] in SHOWN_LEADS]


def _contribution(row: Row) -> Row:
    return {"group": row["group"]} | {
        f"lead {lead} {side}": row[side].get(f"val_average_precision_{lead}d")
        for lead in SHOWN_LEADS
        for side in ("with", "without")
    }


def _examples(hindcasts: Mapping[str, xr.Dataset], maps: Maps, leads: tuple[int, ...] | list[int]) -> Section:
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
    layers = [(maps.boxes[domain], paper.blooms(cube).sum("time").values) for domain, cube in cubes.items()]
    table: dict[str, Row] = {}
    for row in months:
        table.setdefault(row["domain"], {"domain": row["domain"]})[calendar.month_abbr[row["month"]]] = row[
            "bloom_days"
        ]
    for domain, row in table.items():
        row |= {"all": sum(list(row.values())[1:]), "the paper, 2010 to 2019": paper.PUBLISHED_BUSIEST.get(domain, "")}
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
