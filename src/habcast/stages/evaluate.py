"""Write the report, the tables of hindcasts, and DVC's metrics and plots."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xarray as xr

from habcast.files import atomic, write_json, write_text
from habcast.observations.checked import open_records
from habcast.recipes import recipe_of
from habcast.scoring.figures import Maps
from habcast.scoring.hindcasts import FROM_TEXT, MODEL
from habcast.scoring.page import write_report
from habcast.scoring.place_hindcasts import open_place_hindcasts, place_table
from habcast.scoring.place_names import evaluate_places
from habcast.scoring.sections import monthly, places_section, record_sections
from habcast.workspace import Workspace


def evaluate(workspace: Workspace) -> None:
    params, reports = workspace.params, workspace.reports
    boxes = {domain: params.box(domain) for domain in params.domains}
    cubes = {domain: xr.open_dataset(workspace.cube(domain), cache=False) for domain in boxes}
    tested = {domain: xr.open_dataset(workspace.hindcast(domain), cache=False) for domain in boxes}
    maps = Maps(workspace.coast, boxes)
    findings = recipe_of(workspace).findings(tested, maps)
    months = monthly(cubes, params.study.calendar.in_order)
    sections, summary = [*findings.sections, *record_sections(cubes, months, maps)], findings.summary
    if inferred := next(iter(cubes.values())).inferred_seasons:
        summary += (
            f" In {inferred.replace(' ', ', ')}, positions are inferred from place names, in every table and figure."
        )
    if places := evaluate_places(workspace, open_records(workspace.checked).records):
        sections.append(places_section(places, Maps(workspace.coast, boxes, params.grid.region), params))

    write_report(reports / "report.html", params.study, summary, sections)
    write_json(reports / "places.json", places.summary if places else {})
    labels = {"simulated": params.study.simulated, "positions_inferred": bool(inferred)}
    write_json(reports / "metrics.json", labels | {"upper_bound": bool(params.forecast.ahead)} | findings.metrics)
    write_json(reports / "scores.json", [row | {"simulated": params.study.simulated} for row in findings.scores])
    write_json(reports / "domains.json", findings.domains)
    write_text(reports / "plots/scores.csv", pd.DataFrame(findings.curve).dropna().to_csv(index=False))
    write_text(reports / "plots/blooms.csv", pd.DataFrame(months).to_csv(index=False))
    simulated, at_places = {"simulated": params.study.simulated}, open_place_hindcasts(workspace)
    write_json(reports / "place_scores.json", [row | simulated for row in findings.place_scores])
    for folder, forecast in ((reports, MODEL), (reports / "text_only", FROM_TEXT)):
        _write_hindcasts(tested, forecast, folder / "hindcasts.parquet", params.study.simulated)
        with atomic(folder / "place_hindcasts.parquet") as path:
            place_table(at_places, forecast).assign(**simulated).to_parquet(path, index=False)


def _write_hindcasts(tested: Mapping[str, xr.Dataset], forecast: str, target: Path, simulated: bool) -> None:
    """A row per sea cell, valid day and lead, unless the model left it unknown."""
    with atomic(target) as path:
        writer = None
        for domain, data in tested.items():
            ours = data.reindex(forecast=[forecast]).isel(forecast=0)
            at = lead, day, row, column = np.nonzero(
                ~np.isnan(ours.probability.values) & (data.sea_fraction.values > 0)
            )
            columns = {
                "valid_date": data.time.values[day],
                "lead_days": data.lead.values[lead],
                "lat": data.lat.values[row],
                "lon": data.lon.values[column],
                "probability": ours.probability.values[at],
                "warning": ours.warning.values[at] > 0,
                "domain": pa.repeat(domain, len(day)),
                "simulated": pa.repeat(simulated, len(day)),
            }
            table = pa.table(columns)
            writer = writer or pq.ParquetWriter(path, table.schema)
            writer.write_table(table)
        if writer:
            writer.close()
