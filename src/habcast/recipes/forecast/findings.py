"""What the forecast recipe's report says, and the numbers that DVC compares."""

from collections.abc import Mapping

import xarray as xr

from habcast.config.params import Params
from habcast.scoring import figures, skill
from habcast.scoring.figures import Maps
from habcast.scoring.hindcasts import BASELINES, MODEL, QUIET_DAYS, SHOWN_LEADS, Hindcasts
from habcast.scoring.page import Section
from habcast.scoring.sections import INFERRED, Findings, Row, examples

BANDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def forecast_findings(params: Params, hindcasts: Mapping[str, xr.Dataset], groups: list[Row], maps: Maps) -> Findings:
    calendar = params.study.calendar
    tested = Hindcasts.gather(((domain, data.compute()) for domain, data in hindcasts.items()), calendar)
    names = {year: calendar.season(year).name for year in tested.seasons}
    table = skill.skill_table(tested)
    by_domain = {domain: skill.skill_table(tested.part("domain", [domain])) for domain in hindcasts}
    more = {"All leads": table} | {f"Domain {domain}": rows for domain, rows in by_domain.items()}
    more |= {f"Season {name}": skill.skill_table(tested.part("season", [year])) for year, name in names.items()}
    curves = {
        lead: {name: tested.cases(name, lead).reliability(BANDS) for name in (MODEL, *BASELINES)}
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
            table=[row for lead in SHOWN_LEADS for row in skill.intervals(tested, lead, seed=params.seed)],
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
            table=skill.onsets(tested),
        ),
        Section(
            "False alarms",
            "Observed cell-days per season, had warnings been given from each probability.",
            table=[row for lead in SHOWN_LEADS for row in skill.false_alarms(tested, lead)],
        ),
        Section(
            "What each group of inputs adds",
            "Average precision on the held-out seasons over the whole grid, from the search's first setting refitted "
            f"with and without the group. The group places is the seasons known from text alone. {INFERRED}",
            table=[_contribution(row) for row in groups],
        ),
        examples(hindcasts, maps, SHOWN_LEADS),
    ]
    if text := skill.from_text(tested):
        note = f"The same models, given only the bulletins' text, as with the live feed. {INFERRED}"
        sections.append(Section("Forecasts from place names alone", note, table=_shown(text)))
    bloom, unknown = tested.facts.bloom.to_numpy(), ~tested.scored(SHOWN_LEADS[0])
    summary = (
        f"Hindcasts of {', '.join(names.values())}, each by a model that never saw that season: "
        f"{len(bloom):,} observed cell-days, {bloom.sum():,} with a bloom. One day ahead, doubt about the records "
        f"left {unknown.sum():,} of them unknown, {bloom[unknown].sum():,} with a bloom. "
        "No forecast is scored on those."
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
    scores = [{"domain": domain, **row} for domain, rows in {"Total": table, **by_domain}.items() for row in rows]
    return Findings(summary, sections, metrics, curve, domains, scores)


def on_inferred_maps(table: list[Row]) -> Section:
    text = (
        "The paper's Table 4, in percent: its years' days with a bloom in any domain, forecast one day ahead with each "
        f"season held out. {INFERRED} The network is fitted again to those maps, so this is not the model in service."
    )
    return Section("On the paper's ground", text, table=table, digits=2)


def _shown(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["lead_days"] in SHOWN_LEADS]


def _contribution(row: Row) -> Row:
    return {"group": row["group"]} | {
        f"lead {lead} {side}": row[side].get(f"val_average_precision_{lead}d")
        for lead in SHOWN_LEADS
        for side in ("with", "without")
    }
