"""Score the archive against the reports in data/. Every run starts afresh, so late reports count."""

import time
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Metric

from habcast.config.params import Params
from habcast.daily.archive import FORMAT, KINDS, REAL_TIME, Archive, Issue, open_archive
from habcast.daily.track_record import SCORES, TALLIES
from habcast.daily.verify_places import bearing_on, place_cases, place_scores
from habcast.daily.verify_stations import sampled_cases
from habcast.errors import HabcastError
from habcast.files import atomic, write_json
from habcast.observations.gather import gather_records
from habcast.observations.truth import reported
from habcast.observations.view import Observations
from habcast.progress import tracked
from habcast.scoring.cases import Cases, Counts
from habcast.scoring.hindcasts import MODEL, PERSISTENCE, persistence
from habcast.scoring.place_hindcasts import PEAKS
from habcast.seasons import DAY
from habcast.sources.tables.writing import write_csv
from habcast.targets import LEADS, WINDOWS, Place
from habcast.tracking.store import experiment, open_store
from habcast.workspace import Workspace

RULE = "Real-time forecasts and replays are scored apart. If a day was issued twice, its last forecast counts."
RIVALS = MODEL, PERSISTENCE
PERSISTS_FROM = 0.2  # the confidence from which persistence repeats a bloom known by place name
METRICS = "average_precision", "brier", "hit_rate", "false_alarm_ratio", "csi"
PLACE_METRICS = "cases", "blooms", "average_precision", "brier"
TALLY = ["kind", "issue_date", "issue", "lead_days", "valid_date", "by_place_names", "forecast", *Counts._fields]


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
        observations, losses = gather_records(workspace)
        if losses.unreadable:  # their blooms would count as quiet days
            reasons = losses.unreadable.values()
            raise HabcastError("\n".join(["Nothing was scored, as bloom records cannot be read.", *reasons]))
        at_stations = workspace.params.labels.at_stations
        span = pd.DatetimeIndex([issues[0].day, issues[-1].day + LEADS[-1] * DAY])
        known = bearing_on(observations, span).counted()
        scores, tallies = _score(workspace, [] if at_stations else issues, known)
        at_places = sampled_cases(issues, observations) if at_stations else place_cases(workspace.params, issues, known)
        records, through = known.records.to_frame(), observations.reported_through
        lost = sorted(
            set(records.date[workspace.params.rules.casts_doubt(records) & ~(records.superseded & records.from_text)])
        )
        forecast_days = {issue.day + lead * DAY for issue in issues for lead in LEADS}
        result = {
            "format": FORMAT,
            "simulated": workspace.params.study.simulated,
            "reported_through": through.date().isoformat() if through else None,
            "days_judged_by_place_names": sorted(set(tallies.valid_date[tallies.by_place_names.astype(bool)])),
            "days_with_unplaced_blooms": [f"{day:%Y-%m-%d}" for day in lost if day in forecast_days],
            "rule": RULE,
            "scores": scores,
            "place_scores": place_scores(at_places),
            "issues": [{"issue_date": f"{it.day:%Y-%m-%d}", "issue": it.number, "kind": it.kind} for it in issues],
        }
        with atomic(archive.verification) as folder:
            write_json(folder / SCORES, result)
            write_csv(folder / TALLIES, tallies.assign(simulated=result["simulated"]))
            _peaks(workspace.params, at_places).to_parquet(folder / PEAKS, index=False)
        _log(workspace, archive, result)
    return result


def _peaks(params: Params, cases: pd.DataFrame) -> pd.DataFrame:
    """The cases of the chance that ranks and bands."""
    if params.labels.at_stations:
        ranking = cases.last_lead.between(*params.forecast.station_windows[0])
    else:
        ranking = (cases.place == Place.SITE) & (cases.last_lead == WINDOWS[0])
    return cases[ranking & (cases.level == params.labels.level)]


def _score(
    workspace: Workspace, issues: list[Issue], observations: Observations
) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """Both rivals are scored on the same cases: cells that have a forecast and a known outcome."""
    days, tallies = defaultdict(list), []
    for issue in tracked(issues, "Scoring maps"):
        maps = issue.maps()
        valid, known_then = pd.DatetimeIndex(maps.valid_time.values), maps.reported.values
        outcomes = reported(workspace.params, bearing_on(observations, valid), issue.box, valid)
        persisted = persistence(np.nan_to_num(known_then), ~np.isnan(known_then))[-1]
        # Of the forecasts made in doubt only the high ones are known, and they alone would flatter any score.
        doubted = maps.doubted.values > 0 if "doubted" in maps else False
        for n, lead in enumerate(maps.lead.values.tolist()):
            probability = np.where(doubted, np.nan, maps.probability.values[n])
            if not (known := ~np.isnan(outcomes[n] + probability)).any():
                continue
            forecasts = (probability, maps.warning.values[n] > 0), (persisted, persisted >= PERSISTS_FROM)
            estimated = (outcomes[n][known] % 1).any()
            facts = issue.kind, f"{issue.day:%Y-%m-%d}", issue.number, lead, f"{valid[n]:%Y-%m-%d}", estimated
            for name, (chance, warning) in zip(RIVALS, forecasts, strict=True):
                day = Cases.of(chance, outcomes[n], weight=known, warning=warning)
                days[KINDS.index(issue.kind), lead, name].append(day)
                tallies.append((*facts, name, *day.counts()))
    scores = [
        {"kind": KINDS[kind], "lead_days": lead, "forecast": name, "days": len(parts)} | _scores(Cases.joined(parts))
        for (kind, lead, name), parts in sorted(days.items())
    ]
    return scores, pd.DataFrame(tallies, columns=TALLY)


def _scores(cases: Cases) -> dict[str, Any]:
    return {
        "cases": round(cases.size),
        "blooms": round(cases.blooms),
        "average_precision": cases.average_precision(),
        "brier": cases.brier(),
        **cases.counts().warning_scores(),
    }


def _log(workspace: Workspace, archive: Archive, result: dict[str, Any]) -> None:
    """A metric's steps are the leads, or the lengths of the windows."""
    study, now = workspace.params.study, int(time.time() * 1000)
    metrics = [
        Metric(f"{row['kind'].replace(' ', '_')}/{row['forecast']}/{name}", row[name], now, row["lead_days"])
        for row in result["scores"]
        for name in (*METRICS, "cases", "blooms")
        if row[name] is not None
    ]
    metrics += [
        Metric(
            f"{row['kind'].replace(' ', '_')}/{row['place']}/{row['level']:.10g}/{name}", row[name], now, row["days"]
        )
        for row in result["place_scores"]
        for name in PLACE_METRICS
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
