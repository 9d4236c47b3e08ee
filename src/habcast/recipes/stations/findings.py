"""What the report says of a programme of stations."""

import calendar

import numpy as np
import pandas as pd

from habcast.files import read_json
from habcast.scoring import figures
from habcast.scoring.cases import Cases
from habcast.scoring.findings import Chart, Findings, Row, Section, Verdict
from habcast.scoring.hindcasts import LOGISTIC, MODEL, PERSISTENCE, SEASONAL, TREES
from habcast.scoring.place_hindcasts import band_scores
from habcast.scoring.plots import lead_charts
from habcast.scoring.reliability import reliability_section
from habcast.scoring.skill import BLOCK_DAYS, beats_baselines, gain_intervals
from habcast.scoring.station_cases import PERSISTS_DAYS, STATION_HINDCASTS, as_place_table, station_scores
from habcast.scoring.verdict import compare, counted
from habcast.seasons import day_numbers
from habcast.serving.bundle import read_about
from habcast.serving.model import About
from habcast.targets import COAST, Place
from habcast.workspace import Workspace

SCORES = "average_precision", "onset_precision", "brier_skill"
GROUPS = {"sightings": "recent results", "habitat": "the station's usual season"}
TERMS = {
    "cases": "The number of samples that were forecast without doubt.",
    "blooms": "The samples that reached the level. One bloom gives many, so they are not independent.",
    "onsets": "Those of the events whose station was under the level on the day of issue.",
    "brier_skill": "1 minus the ratio of the chances' mean squared error to that of the seasonal climatology. 1 is "
    "perfect, and 0 is no better.",
    PERSISTENCE: f"A baseline that ranks stations by their last result, if that is at most {PERSISTS_DAYS} days old.",
    LOGISTIC: "A baseline: logistic regression on the model's own features.",
    TREES: "A baseline: gradient-boosted trees on the model's own features.",
}


def station_findings(workspace: Workspace) -> Findings:
    bundle, params = workspace.model(COAST) / "bundle", workspace.params
    about, cases = read_about(bundle), pd.read_parquet(bundle / STATION_HINDCASTS)
    assert about.programme
    lead, at_level = about.programme.shown_lead, cases[cases.level == about.rules.level]
    shown, ahead = at_level[at_level.lead == lead], f"{counted(lead, 'day')} ahead"
    by_lead, trusted = _by(at_level, "lead", "lead_days"), shown[shown.trusted]
    table = [row for row in by_lead if row["lead_days"] == lead]
    chances = {row["forecast"]: Cases.of(trusted[row["forecast"]], trusted.outcome) for row in table}
    intervals = _intervals(chances, trusted, params.seed)
    charts, levels = lead_charts(by_lead, SCORES), _by(cases[cases.lead == lead], "level")
    for row in levels:
        row["level"] = _amount(about, row["level"])
    sections = [
        Section(
            "Skill by lead",
            f"All stations together, at {_amount(about, about.rules.level)}. The table is for samples {ahead}.",
            figures.charted(charts),
            table,
            {"All leads": by_lead},
        ),
        Section(
            "Uncertainty",
            f"90% intervals from resampling blocks of {BLOCK_DAYS} days. A gain whose interval spans zero could "
            "be chance.",
            table=intervals,
        ),
        Section("Skill by level", f"Samples {ahead}.", table=levels),
        Section("Skill by season", f"Samples {ahead}.", table=_beside_climatology(shown, "season", "season")),
        Section(
            "Skill by station",
            f"Samples {ahead}, with most events first. A station without any has no skill to measure.",
            table=sorted(_beside_climatology(shown, "site", "station"), key=lambda row: -row["blooms"]),
        ),
        reliability_section({ahead: {name: part for name, part in chances.items() if name != PERSISTENCE}}),
        Section(
            "The bulletin's bands",
            f"How often a sample reached the level after each band, {ahead}.",
            table=band_scores(trusted, params.bulletin.bands),
        ),
        _inputs(workspace, about),
    ]
    scored = [row | {"place": str(Place.STATION)} for row in _by(cases, ["level", "lead"], ["level", "lead_days"])]
    beats = beats_baselines(by_lead) if by_lead else False
    return Findings(
        verdict=_verdict(about, shown, table, intervals, ahead),
        sections=sections,
        metrics={f"{score}_{lead}d": row[score] for row in table[:1] for score in SCORES} | {"beats_baselines": beats},
        skill_charts=charts,
        event_charts=[_by_month(about, shown)],
        domains={COAST: {"table": table, "beats_baselines": beats}},
        terms=TERMS,
        scores=by_lead,
        place_scores=scored,
        place_hindcasts={MODEL: as_place_table(cases)},
    )


def _by(cases: pd.DataFrame, columns: str | list[str], names: str | list[str] = "") -> list[Row]:
    keys, labels = ([part] if isinstance(part, str) else part for part in (columns, names or columns))
    return [
        {label: np.asarray(value).item() for label, value in zip(labels, values, strict=True)} | row
        for values, part in cases.groupby(keys)
        for row in station_scores(part)
    ]


def _beside_climatology(cases: pd.DataFrame, column: str, name: str) -> list[Row]:
    """One row for each, since a station's baselines would make the table five times as long."""
    rows = _by(cases[cases.trusted].drop(columns=[PERSISTENCE, LOGISTIC, TREES], errors="ignore"), column, name)
    return [
        {key: str(value) if key == name else value for key, value in ours.items() if key != "forecast"}
        | ({} if ours["blooms"] else {"brier_skill": None})
        | {"precision_of_climatology": usual["average_precision"]}
        for ours, usual in zip(rows[::2], rows[1::2], strict=True)
    ]


def _intervals(chances: dict[str, Cases], trusted: pd.DataFrame, seed: int) -> list[Row]:
    rows = gain_intervals(chances, day_numbers(trusted.issue_date), SEASONAL, seed=seed) if chances else []
    return [
        {
            key: None if key == "brier_skill" and PERSISTENCE in row["forecast"] else value
            for key, value in row.items()
            if key != "csi"
        }
        for row in rows
    ]


def _verdict(about: About, shown: pd.DataFrame, table: list[Row], intervals: list[Row], ahead: str) -> Verdict:
    seasons, doubted = (about.calendar.season(end(shown.season)).name for end in (min, max)), shown[~shown.trusted]
    tested = (
        f"The chance that a sample has {about.rules.species} at {_amount(about, about.rules.level)} or more, at "
        f"{counted(shown.site.nunique(), 'station')}. The seasons {' to '.join(dict.fromkeys(seasons))} were each "
        "forecast by a model that never saw them."
    )
    left_out = (
        f"{counted(len(doubted), 'sample')} with {counted(int(doubted.outcome.sum()), 'event')} are not scored: the "
        "station had no recent result, its records were in doubt, or the day was out of season."
    )
    if not table:
        return Verdict("No held-out sample could be scored.", [left_out], tested)
    ranking = compare(table, "average_precision", [row["average_precision"] for row in intervals[1:]])
    onsets = compare([row | {"blooms": row["onsets"]} for row in table], "onset_precision")
    brier = compare(table, "brier_skill")
    points = [
        f"Average precision is {ranking}, on {counted(table[0]['blooms'], 'event')}.",
        f"On the {counted(table[0]['onsets'], 'onset')} it is {onsets}, so habcast is {onsets.standing} there.",
        f"Brier skill is {brier}.",
        "The logistic model and the trees are given the network's own features, so they are hard to beat.",
        left_out,
    ]
    return Verdict(f"For samples {ahead}, habcast is {ranking.standing}.", points, tested)


def _inputs(workspace: Workspace, about: About) -> Section:
    rows = [
        {
            "input": GROUPS.get(group["group"]) or about.known_variables[group["group"]].label,
            "in_service": "yes" if group["group"] in (*GROUPS, *about.uses) else "no",
            **{f"precision_{side}": group[side].get("val_average_precision") for side in ("with", "without")},
        }
        for group in read_json(workspace.pool / "pool.json")["groups"]
    ]
    text = (
        "One network refitted with and without each, and scored on the held-out seasons over all leads. The search "
        "never sees these scores: it keeps an input only if that lowers the loss on its own validation seasons."
    )
    return Section("What each input adds", text, table=rows)


def _by_month(about: About, shown: pd.DataFrame) -> Chart:
    months = (shown.issue_date + pd.to_timedelta(shown.lead, "D")).dt.month
    events = {
        calendar.month_abbr[month]: float(shown.outcome[months == month].sum()) for month in about.calendar.in_order
    }
    return Chart("Held-out samples that reached the level, by month", "Month", "Samples", {"all stations": events})


def _amount(about: About, level: float) -> str:
    return f"{level:,.10g} {about.programme.unit if about.programme else ''}".strip()
