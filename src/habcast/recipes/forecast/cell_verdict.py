"""The report's opening words on the domains' cells."""

from collections.abc import Mapping

from habcast.scoring import skill
from habcast.scoring.domains import Domains
from habcast.scoring.findings import Row, Verdict
from habcast.scoring.hindcasts import MODEL, SHOWN_LEADS, Hindcasts
from habcast.scoring.paper_table import is_papers_coast
from habcast.scoring.verdict import FEW_EVENTS, Comparison, compare, counted, listed, percent, standings

Tables = Mapping[str, list[Row]]


def cell_verdict(
    domains: Domains, tested: Hindcasts, table: list[Row], intervals: list[Row], by_domain: Tables, by_season: Tables
) -> Verdict:
    first, last, params = SHOWN_LEADS[0], SHOWN_LEADS[-1], domains.params

    def by_lead(score: str) -> dict[int, Comparison]:
        return {
            lead: compare(
                _at(table, lead), score, [row[score] for row in _at(intervals, lead) if row["forecast"] != MODEL]
            )
            for lead in SHOWN_LEADS
        }

    def words(found: dict[int, Comparison]) -> str:
        return standings({counted(lead, "day"): one for lead, one in found.items()}, "at {}")

    precision, brier, csi = map(by_lead, ("average_precision", "brier_skill", "csi"))
    points = [
        f"At {counted(first, 'day')}, its average precision is {precision[first]}, the best baseline. "
        f"At {last} days it is {precision[last]}.",
        f"In Brier skill, which also asks that the chances be true, it is {words(brier)}.",
        f"As a plain yes or no, by CSI, it is {words(csi)}.{_warnings(tested)}",
    ]
    parts = {domains.labels[name]: compare(_at(rows, first), "average_precision") for name, rows in by_domain.items()}
    points.append(f"By domain, its average precision at {counted(first, 'day')} is {standings(parts, 'in {}')}.")
    if thin := [name for name, rows in by_season.items() if rows[0]["blooms"] < FEW_EVENTS]:
        points.append(
            f"A season with under {FEW_EVENTS} events cannot be judged alone, which applies to {listed(thin)}."
        )
    if params.forecast.ahead:
        points.append("These scores are an upper bound: analyses stood in for forecasts of the valid days.")
    if is_papers_coast(params) and not params.study.simulated:
        points.append("These scores may flatter: habcast's features were designed on this coast's seasons to 2021.")
    bloom, unknown = tested.facts.bloom.to_numpy(), ~tested.scored(first)
    scope = (
        f"The forecasts are hindcasts of {listed(by_season)}, each by a model that never saw that season. "
        f"{domains.described()} There are {counted(len(bloom), 'case')} and {counted(bloom.sum(), 'event')}. At a lead "
        f"of {counted(first, 'day')}, the records were in doubt for {counted(unknown.sum(), 'case')}, with "
        f"{counted(bloom[unknown].sum(), 'event')}. Neither habcast nor any baseline is scored on those."
    )
    return Verdict(f"In ranking which cells will bloom, habcast is {words(precision)}.", points, scope)


def _at(rows: list[Row], lead: int) -> list[Row]:
    return [row for row in rows if row["lead_days"] == lead]


def _warnings(tested: Hindcasts) -> str:
    """What its warnings caught and cost, as far as that is defined."""
    lead, onsets, said = SHOWN_LEADS[0], skill.onsets(tested)[0], ""
    calls = tested.cases(MODEL, lead).counts().warning_scores()
    if (hits := calls["hit_rate"]) is not None and (false := calls["false_alarm_ratio"]) is not None:
        said += (
            f" At {counted(lead, 'day')} it warned of {percent(hits)} of the events, and {percent(false)} of its "
            "warnings were false."
        )
    if onsets["onsets"]:
        said += f" It foresaw {onsets['caught']:,} of {counted(onsets['onsets'], 'onset')} of a new bloom in a cell."
    return said
