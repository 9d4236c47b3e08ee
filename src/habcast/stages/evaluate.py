"""Write what the recipe found: the report, the tables of hindcasts, and DVC's metrics and plots."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from habcast.files import atomic, write_json, write_text
from habcast.progress import Advance, progress
from habcast.recipes import recipe_of
from habcast.scoring.findings import Findings
from habcast.scoring.hindcasts import FROM_TEXT, MODEL
from habcast.scoring.page import write_report
from habcast.scoring.place_hindcasts import place_table
from habcast.scoring.plots import plot_table
from habcast.tracking.lineage import lineage
from habcast.workspace import Workspace

CELL_TABLE = pa.schema(
    {"valid_date": pa.timestamp("ns"), "lead_days": pa.int64(), "lat": pa.float64(), "lon": pa.float64()}
    | {"probability": pa.float32(), "warning": pa.bool_(), "domain": pa.string(), "simulated": pa.bool_()}
)


def evaluate(workspace: Workspace) -> None:
    with progress("Scores, report and tables", 3) as advance:
        findings = recipe_of(workspace).findings()
        advance()
        write_findings(workspace, findings, advance)


def write_findings(workspace: Workspace, findings: Findings, advance: Advance = lambda: None) -> None:
    """Every study gets every file, since dvc.yaml lists them all. Those that it has nothing for are empty."""
    params, reports, simulated = workspace.params, workspace.reports, workspace.params.study.simulated
    mark = {"simulated": simulated}
    write_report(reports, params.study, findings, lineage(workspace))
    advance()
    labels = mark | {"positions_inferred": False, "upper_bound": bool(params.forecast.ahead)}
    write_json(reports / "metrics.json", labels | findings.metrics)
    write_json(reports / "scores.json", [row | mark for row in findings.scores])
    write_json(reports / "place_scores.json", [row | mark for row in findings.place_scores])
    write_json(reports / "domains.json", findings.domains)
    write_json(reports / "places.json", findings.place_names)
    with atomic(reports / "plots") as folder:
        for name, charts in (("skill", findings.skill_charts), ("events", findings.event_charts)):
            write_text(folder / f"{name}.csv", plot_table(charts, simulated=simulated).to_csv(index=False))
    for folder, forecast in ((reports, MODEL), (reports / "text_only", FROM_TEXT)):
        _write_cells(findings.cell_hindcasts.get(forecast, ()), folder / "hindcasts.parquet", simulated)
        with atomic(folder / "place_hindcasts.parquet") as path:
            places = findings.place_hindcasts.get(forecast, place_table([], forecast))
            places.assign(**mark).to_parquet(path, index=False)
    advance()


def _write_cells(parts: Iterable[pa.Table], target: Path, simulated: bool) -> None:
    with atomic(target) as path, pq.ParquetWriter(path, CELL_TABLE) as writer:
        for part in parts:
            writer.write_table(part.append_column("simulated", pa.repeat(simulated, len(part))).cast(CELL_TABLE))
