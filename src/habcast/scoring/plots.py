"""The tables behind `dvc plots`. They carry their own titles, so one dvc.yaml is true of every study and recipe."""

from collections.abc import Iterable, Sequence

import pandas as pd

from habcast.scoring.findings import Chart, Row
from habcast.scoring.glossary import heading

COLUMNS = ["title", "x_title", "y_title", "series", "order", "x", "y"]  # which .dvc/plots/habcast.json draws


def lead_charts(rows: Sequence[Row], scores: Iterable[str]) -> list[Chart]:
    """A chart for each score and a line for each `forecast`, from rows that have one `lead_days` each."""
    return [
        Chart(
            f"{heading(score)} by lead",
            heading("lead_days"),
            heading(score),
            lines(rows, "forecast", "lead_days", score),
        )
        for score in scores
    ]


def lines(rows: Iterable[Row], series: str, x: str, y: str) -> dict[str, Row]:
    """A chart's lines, from the columns with these names."""
    found: dict[str, Row] = {}
    for row in rows:
        found.setdefault(row[series], {})[row[x]] = row[y]
    return found


def plot_table(charts: Iterable[Chart], *, simulated: bool) -> pd.DataFrame:
    """A row for each point that is defined."""
    mark = " (simulated data)" if simulated else ""
    points = [
        (chart.title + mark, chart.x_title, chart.y_title, series, position if isinstance(x, str) else x, x, y)
        for chart in charts
        for series, line in chart.lines.items()
        for position, (x, y) in enumerate(line.items())
        if y is not None
    ]
    return pd.DataFrame(points, columns=COLUMNS)
