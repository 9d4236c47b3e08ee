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
from habcast.forecast.morning import bloom_records
from habcast.forecast.record import COUNTS, RIVALS, SCORES, TALLIES
from habcast.forecast.reports import outcomes_between, reported, unplaced_days
from habcast.model.baselines import persistence
from habcast.model.features import LEADS
from habcast.registry.store import experiment, open_store
from habcast.scoring.scores import Counts, precision_from_counts, warning_scores
from habcast.sources.feeds import today
from habcast.sources.forms import Daily
from habcast.sources.tables.writing import write_csv
from habcast.workspace import Workspace

RULE = (
    "Of each day, the last real-time issue and the last replay that hold a forecast are scored, each with its own kind."
)
PERSISTS_FROM = 0.2  # the confidence from which persistence repeats a bloom known by place name
METRICS = "average_precision", "brier", "hit_rate", "false_alarm_ratio", "csi"
TALLY = ["kind", "issue_date", "issue", "lead_days", "valid_date", "by_place_names", "forecast", *COUNTS]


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
        daily, left_out = bloom_records(workspace, first, min(last, today(workspace.params.study.timezone)))
        if left_out:  # its blooms would count as quiet days
            raise HabcastError("\n".join(["Nothing was scored, as bloom records cannot be read.", *left_out.values()]))
        scores, tallies = _score(workspace, issues, daily)
        records, through = outcomes_between(daily.sightings, first, last), daily.reported_through
        forecast_days = {issue.day + pd.Timedelta(days=lead) for issue in issues for lead in LEADS}
        result = {
            "format": FORMAT,
            "simulated": workspace.params.study.simulated,
            "reported_through": through.date().isoformat() if through else None,
            "days_judged_by_place_names": sorted(set(tallies.valid_date[tallies.by_place_names.astype(bool)])),
            "days_with_unplaced_blooms": [f"{day:%Y-%m-%d}" for day in unplaced_days(records) if day in forecast_days],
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
        outcomes = reported(workspace.params, daily, issue.box, valid)
        persisted = persistence(np.nan_to_num(known_then), ~np.isnan(known_then))[-1]
        for n, lead in enumerate(maps.lead.values.tolist()):
            probability = maps.probability.values[n]
            if not (known := ~np.isnan(outcomes[n] + probability)).any():
                continue
            bloom = outcomes[n][known].astype("f8")
            forecasts = (probability, maps.warning.values[n] > 0), (persisted, persisted >= PERSISTS_FROM)
            facts = issue.kind, f"{issue.day:%Y-%m-%d}", issue.number, lead, f"{valid[n]:%Y-%m-%d}", (bloom % 1).any()
            for name, (chance, warning) in zip(RIVALS, forecasts, strict=True):
                warned = warning[known]
                counts = bloom @ warned, bloom @ ~warned, (1 - bloom) @ warned, (1 - bloom) @ ~warned
                cases[KINDS.index(issue.kind), lead, name].append((chance[known], bloom, [counts]))
                tallies.append((*facts, name, *counts))
    scores = [
        {"kind": KINDS[kind], "lead_days": lead, "forecast": name, "days": len(parts)}
        | _scores(*map(np.concatenate, zip(*parts, strict=True)))
        for (kind, lead, name), parts in sorted(cases.items())
    ]
    return scores, pd.DataFrame(tallies, columns=TALLY)


def _scores(chance: np.ndarray, bloom: np.ndarray, counts: np.ndarray) -> dict[str, Any]:
    """The usual scores. A cell that a place name gives a confidence c counts as c of a bloom and 1 - c of none."""
    level = np.unique(chance, return_inverse=True)[1]
    return {
        "cases": len(bloom),
        "blooms": round(bloom.sum()),
        "average_precision": precision_from_counts(np.bincount(level, bloom), np.bincount(level)),
        "brier": float(np.mean(bloom * (1 - chance) ** 2 + (1 - bloom) * chance**2)),
        **warning_scores(Counts(*counts.sum(axis=0))),
    }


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
