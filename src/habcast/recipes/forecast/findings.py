"""What the forecast recipe's report says of the domains' cells, and the numbers that DVC compares."""

from collections.abc import Mapping

import xarray as xr

from habcast.files import read_json
from habcast.recipes.forecast.cell_verdict import cell_verdict
from habcast.recipes.forecast.place_findings import with_places
from habcast.scoring import figures, skill
from habcast.scoring.domains import INFERRED, Domains
from habcast.scoring.findings import Findings, Row, Section
from habcast.scoring.hindcasts import LOGISTIC, MODEL, QUIET_DAYS, SHOWN_LEADS, TREES, Hindcasts
from habcast.scoring.paper_table import TABLE_4, is_papers_coast
from habcast.scoring.place_hindcasts import open_place_hindcasts
from habcast.scoring.plots import lead_charts
from habcast.scoring.reliability import reliability_section
from habcast.scoring.verdict import compare, counted
from habcast.targets import COAST
from habcast.workspace import Workspace

SCORES = "average_precision", "brier_skill", "csi"
GROUPS = {
    "sightings": "recent records nearby",
    "habitat": "where blooms usually are",
    "hotspots": "cells that bloom more than their neighbours",
    "calendar": "the time of year",
    "surveys": "the state of the whole coast",
    "forcing": "weather and ocean",
    "places": "seasons with positions inferred from place names",
}


def forecast_findings(workspace: Workspace) -> Findings:
    params, domains, calendar = workspace.params, Domains(workspace), workspace.params.study.calendar
    tested = Hindcasts.gather(((domain, data.compute()) for domain, data in domains.hindcasts.items()), calendar)
    table = skill.skill_table(tested)
    by_domain = {domain: skill.skill_table(tested.part("domain", [domain])) for domain in domains.labels}
    by_season = {
        calendar.season(year).name: skill.skill_table(tested.part("season", [year])) for year in tested.seasons
    }
    intervals = [row for lead in SHOWN_LEADS for row in skill.intervals(tested, lead, seed=params.seed)]
    charts = lead_charts(table, SCORES)
    parts = {f"Domain {domains.labels[domain]}": rows for domain, rows in by_domain.items()}
    parts |= {f"Season {name}": rows for name, rows in by_season.items()}
    sections = [
        Section(
            "Skill by lead",
            "All domains together. Brier skill is against each cell's climatology. The last four scores judge each "
            "forecast's own yes or no.",
            figures.charted(charts),
            _shown(table),
            {"All leads": table},
        ),
        Section(
            "Uncertainty",
            f"90% intervals from resampling blocks of {skill.BLOCK_DAYS} days. A gain whose interval spans zero could "
            "be chance. The verdict says that habcast is clearly ahead only if every gain's interval lies above zero.",
            table=intervals,
        ),
        _by_part(parts),
        reliability_section(
            {
                f"{counted(lead, 'day')} ahead": {name: tested.cases(name, lead) for name in (MODEL, LOGISTIC, TREES)}
                for lead in SHOWN_LEADS
            }
        ),
        *_warnings(tested),
        domains.examples(SHOWN_LEADS),
        _contributions(workspace),
        *_from_place_names(tested, domains),
    ]
    found = Findings(
        verdict=cell_verdict(domains, tested, table, intervals, by_domain, by_season),
        sections=sections,
        metrics={
            f"lead_{row['lead_days']}": {key: row[key] for key in SCORES} for row in table if row["forecast"] == MODEL
        },
        skill_charts=charts,
        event_charts=domains.event_charts(),
        domains={
            domain: {"table": _shown(rows), "beats_baselines": skill.beats_baselines(rows)}
            for domain, rows in by_domain.items()
        },
        scores=[{"domain": domain, **row} for domain, rows in {"Total": table, **by_domain}.items() for row in rows],
    )
    return domains.completed(with_places(found, params, open_place_hindcasts(workspace)))


def _shown(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["lead_days"] in SHOWN_LEADS]


def _by_part(parts: Mapping[str, list[Row]]) -> Section:
    table = []
    for part, rows in parts.items():
        first = [row for row in rows if row["lead_days"] == SHOWN_LEADS[0]]
        ours, best = next(row for row in first if row["forecast"] == MODEL), compare(first, "average_precision")
        table.append(
            {"part": part, **{key: ours[key] for key in ("cases", "blooms", "brier_skill", "average_precision")}}
            | {"best_baseline": best.rival, "its_average_precision": best.theirs}
        )
    text = f"habcast's scores {counted(SHOWN_LEADS[0], 'day')} ahead. Each part's own table has every lead."
    return Section("Skill by domain and season", text, table=table, more=dict(parts))


def _warnings(tested: Hindcasts) -> list[Section]:
    return [
        Section(
            "Onsets",
            f"An onset is a cell's first bloom after {QUIET_DAYS} days without one. It is caught if any lead warned of "
            "it, and its notice is the longest lead that did. A forecast that warns more often catches more, so read "
            "this beside the false alarm ratios.",
            table=skill.onsets(tested),
            digits=1,
        ),
        Section(
            "False alarms",
            "What habcast would have caught and cost, had it warned from each chance. Hits and false alarms are cases "
            "in an average season, and events are those of all seasons.",
            table=[row for lead in SHOWN_LEADS for row in skill.false_alarms(tested, lead)],
        ),
    ]


def _contributions(workspace: Workspace) -> Section:
    with xr.open_dataset(workspace.hindcast(COAST)) as coast:
        events = int(((coast.bloom > 0) & (coast.observed > 0)).sum())
    table = [
        {"group": row["group"], "what_it_holds": GROUPS.get(row["group"], "")}
        | {
            f"{counted(lead, 'day')}, {side}": row[side].get(f"val_average_precision_{lead}d")
            for lead in SHOWN_LEADS
            for side in ("with", "without")
        }
        for row in read_json(workspace.pool / "pool.json")["groups"]
    ]
    text = (
        "Average precision of one network, the search's first setting, fitted with and without each group. It is "
        f"scored over the whole grid, where the held-out seasons have {counted(events, 'event')}."
    )
    return Section("What each group of inputs adds", text, table=table)


def _from_place_names(tested: Hindcasts, domains: Domains) -> list[Section]:
    sections, path = [], domains.workspace.model(COAST) / TABLE_4
    if table := skill.from_text(tested):
        text = f"The same models, given only the bulletins' text, as with the live feed. {INFERRED}"
        sections.append(Section("Forecasts from place names alone", text, table=_shown(table)))
    if path.exists() and is_papers_coast(domains.params):
        text = (
            "Table 4 of the paper that habcast builds on (J. Mar. Sci. Eng. 2022, 10, 31), in percent: its years' days "
            f"with a bloom in any domain, forecast one day ahead with each season held out. {INFERRED} The network is "
            "fitted again to those maps, so this is not the model in service."
        )
        sections.append(Section("On the paper's ground", text, table=domains.labelled(read_json(path)), digits=2))
    return sections
