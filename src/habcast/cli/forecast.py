"""`habcast forecast` and `habcast verify`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

FAILED, PARTIAL = 1, 3  # 2 is a mistake in the command line
DAY = ["%Y-%m-%d"]


def forecast(
    date: Annotated[
        datetime | None, typer.Option(formats=DAY, help="The day of issue. By default today; a past day is replayed.")
    ] = None,
    sites: Annotated[
        Path | None,
        typer.Option(help="A table with name, lat and lon. By default data/sites.csv or farms.csv, or the stations."),
    ] = None,
    areas: Annotated[
        Path | None,
        typer.Option(help="GeoJSON polygons with names. By default data/areas.geojson or counties.geojson."),
    ] = None,
    through: Annotated[datetime | None, typer.Option(formats=DAY, help="Replay each day from --date to this.")] = None,
) -> None:
    """Write a map, ranked sites and a bulletin to forecasts/DAY/. Exits 0 if complete, 3 if partial, 1 if failed."""
    from habcast.bulletin.replay import Replay
    from habcast.progress import tracked
    from habcast.workspace import Workspace

    states = set()
    for issued in tracked(Replay.of(Workspace.open(), date, through, sites, areas), "Replaying days"):
        states.add(issued.state)
        for problem in issued.problems:
            print(problem, file=sys.stderr, flush=True)
        print(issued.summary, issued.bulletin, sep="\n", flush=True)
    if states != {"complete"}:
        raise typer.Exit(FAILED if states == {"failed"} else PARTIAL)


def verify() -> None:
    """Score past forecasts against the reports that have arrived since, and log the scores to MLflow."""
    from habcast.daily.verify import METRICS, PLACE_METRICS, verify
    from habcast.scoring.cases import shown
    from habcast.workspace import Workspace

    workspace = Workspace.open()
    result = verify(workspace)
    print("SIMULATED DATA. " * result["simulated"] + result["rule"])
    tables = {
        "cells": (result["scores"], ("lead_days", "forecast", "days", "cases", "blooms", *METRICS)),
        "stations" if workspace.params.labels.at_stations else "sites and areas": (
            result["place_scores"],
            ("place", "level", "days", *PLACE_METRICS),
        ),
    }
    for title, (scores, columns) in tables.items():
        for kind in dict.fromkeys(row["kind"] for row in scores):
            own = [row | {"level": f"{row.get('level', 0):.10g}"} for row in scores if row["kind"] == kind]
            rows = [columns, *([shown(row[name], 4) for name in columns] for row in own)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            print(
                f"\n{kind.capitalize()}, {title}:",
                *("  ".join(map(str.rjust, row, widths, strict=True)) for row in rows),
                sep="\n",
            )
    if not result["scores"] and not result["place_scores"]:
        print("No forecast has a known outcome yet.")
    if days := result["days_judged_by_place_names"]:
        print(f"Days whose blooms are estimated from place names: {len(days)}.")
    if days := result["days_with_unplaced_blooms"]:
        print(f"Days with a possible bloom that could not be placed or read: {len(days)}.")
    print(workspace.root / "forecasts/verification/scores.json")
