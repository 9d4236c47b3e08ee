"""Score the archive against the reports in data/. Every run starts afresh, so late reports count."""

import time
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Metric

from habcast.errors import HabcastError
from habcast.files import atomic, write_json
from habcast.forecast.archive import FORMAT, KINDS, REAL_TIME, Archive, Issue, open_archive
from habcast.forecast.morning import bloom_records, today
from habcast.forecast.record import COUNTS, RIVALS, SCORES, TALLIES
from habcast.forecast.reports import BLOOM, UNKNOWN, records_between, reported
from habcast.model.baselines import persistence
from habcast.model.features import LEADS
from habcast.registry.store import experiment, open_store
from habcast.scoring.scores import Counts, average_precision, brier, warning_scores
from habcast.sources.forms import Daily
from habcast.sources.tables.writing import write_csv
from habcast.workspace import Workspace

RULE = (
    "Of each day, the last real-time issue and the last replay that hold a forecast are scored, each with its own kind."
)
METRICS = "average_precision", "brier", "hit_rate", "false_alarm_ratio", "csi"
TALLY = ["kind", "issue_date", "issue", "lead_days", "valid_date", "forecast", *COUNTS]


def verify(workspace: Workspace) -> dict[str, Any]:
    """Write forecasts/verification/, log it to MLflow, and return what scores.json holds."""
    with open_archive(workspace) as archive:
        issues = [
            issue
            for day in archive.days()
            for issue in {issue.kind == REAL_TIME: issue for issue in archive.issues(day)}.values()
        ]
        if not issues:
            raise HabcastError(f"{archive.root} holds no forecast to score. Run `habcast forecast` first.")
        first, last = issues[0].day + pd.Timedelta(days=LEADS[0]), issues[-1].day + pd.Timedelta(days=LEADS[-1])
        daily, left_out = bloom_records(workspace, first, min(last, today(workspace.params)))
        if left_out:  # its blooms would count as quiet days
            raise HabcastError("\n".join(["Nothing was scored, as bloom records cannot be read.", *left_out.values()]))
        scores, tallies = _score(workspace, issues, daily)
        records, through = records_between(daily.sightings, first, last), daily.reported_through
        from_text = records.date[records.inferred & records.bloom].dt.strftime("%Y-%m-%d")
        result = {
            "format": FORMAT,
            "simulated": workspace.params.study.simulated,
            "reported_through": through.date().isoformat() if through else None,
            "days_judged_by_place_names": sorted(set(from_text) & set(tallies.valid_date)),
            "rule": RULE,
            "scores": scores,
            "issues": [{"issue_date": f"{it.day:%Y-%m-%d}", "issue": it.number, "kind": it.kind} for it in issues],
        }
        with atomic(archive.verification) as folder:
            write_json(folder / SCORES, result)
            write_csv(folder / TALLIES, tallies.assign(simulated=result["simulated"]))
        _log(workspace, archive, result)
    return result


def _score(workspace: Workspace, issues: list[Issue], daily: Daily) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """Both rivals are scored on the same cases: cells that have a forecast and a known outcome."""
    cases, tallies = defaultdict(list), []
    for issue in issues:
        maps = issue.maps()
        valid, known_then = pd.DatetimeIndex(maps.valid_time.values), maps.reported.values
        outcomes = reported(workspace.params, daily.sightings, issue.box, valid, daily.reported_through)
        persisted = persistence(known_then == BLOOM, known_then != UNKNOWN)[-1]
        for n, lead in enumerate(maps.lead.values.tolist()):
            probability = maps.probability.values[n]
            if not (known := (outcomes[n] != UNKNOWN) & ~np.isnan(probability)).any():
                continue
            bloom, forecasts = outcomes[n][known] == BLOOM, ((probability, maps.warning.values[n]), (persisted,) * 2)
            for name, (chance, warning) in zip(RIVALS, forecasts, strict=True):
                counts = Counts.of(warning[known] > 0, bloom)
                cases[KINDS.index(issue.kind), lead, name].append((chance[known], bloom, [counts]))
                days = f"{issue.day:%Y-%m-%d}", issue.number, lead, f"{valid[n]:%Y-%m-%d}"
                tallies.append((issue.kind, *days, name, *counts))
    scores = []
    for (kind, lead, name), parts in sorted(cases.items()):
        chance, bloom, tallied = map(np.concatenate, zip(*parts, strict=True))
        scores.append(
            {"kind": KINDS[kind], "lead_days": lead, "forecast": name}
            | {"days": len(parts), "cases": len(bloom), "blooms": int(bloom.sum())}
            | {"average_precision": average_precision(chance.astype("f8"), bloom), "brier": brier(chance, bloom)}
            | warning_scores(Counts(*tallied.sum(axis=0)))
        )
    return scores, pd.DataFrame(tallies, columns=TALLY)


def _log(workspace: Workspace, archive: Archive, result: dict[str, Any]) -> None:
    """A metric's steps are the leads."""
    study, now = workspace.params.study, int(time.time() * 1000)
    metrics = [
        Metric(f"{row['kind'].replace(' ', '_')}/{row['forecast']}/{name}", row[name], now, row["lead_days"])
        for row in result["scores"]
        for name in (*METRICS, "cases", "blooms")
        if row[name] is not None
    ]
    tags = {
        "study": study.name,
        "simulated": str(study.simulated).lower(),
        "reported_through": result["reported_through"],
    }
    with open_store(workspace) as client:
        run = client.create_run(experiment(workspace, client), tags=tags, run_name="verify").info.run_id
        client.log_batch(run, metrics)
        client.log_artifact(run, archive.verification / SCORES)
        client.set_terminated(run)
