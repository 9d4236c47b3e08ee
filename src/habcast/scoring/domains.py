"""What every study with domains reports, whatever its recipe: maps, the blooms on record, and place names."""

import calendar
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr

from habcast.observations.checked import open_records
from habcast.scoring import figures
from habcast.scoring.figures import Maps
from habcast.scoring.findings import Chart, Findings, Row, Section
from habcast.scoring.hindcasts import FROM_TEXT, MODEL
from habcast.scoring.paper_table import PUBLISHED_BUSIEST, is_papers_coast
from habcast.scoring.place_names import PlacesResult, evaluate_places
from habcast.scoring.plots import lines
from habcast.scoring.verdict import counted, listed
from habcast.sources.places.confidence import CUT
from habcast.workspace import Workspace

INFERRED = "Positions are inferred from place names."
ANY = "Any"  # domain
MOST_UNPLACED = 200  # texts in the report
MOST_NAMED = 8  # domains in a sentence


class Domains:
    """A study's domains, with their cubes and hindcasts."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.params = workspace, workspace.params
        settings = self.params.domains
        self.labels = {key: f"{key} ({domain.name})" if domain.name else key for key, domain in settings.items()}
        self.cubes = {domain: xr.open_dataset(workspace.cube(domain), cache=False) for domain in settings}
        self.hindcasts = {domain: xr.open_dataset(workspace.hindcast(domain), cache=False) for domain in settings}
        self.maps = Maps(workspace.coast, {domain: self.params.box(domain) for domain in settings})
        self.blooms = {domain: (cube.bloom >= CUT) & (cube.observed > 0) for domain, cube in self.cubes.items()}
        self._months = self._monthly()

    def described(self, cell: str = "sea cell") -> str:
        """The domains and the event, in sentences."""
        grid, labels = self.params.grid, self.params.labels
        names = f": {listed(self.labels.values())}" if len(self.labels) <= MOST_NAMED else ""
        if labels.kind == "sampled":
            event = f"a sample from the cell has {labels.level:,.0f} cells/L of {labels.species} or more"
        else:
            event = f"a bloom of {labels.species} is reported in the cell"
        return (
            f"The study has {counted(len(self.labels), 'domain')} of {grid.domain_rows} x {grid.domain_columns} cells"
            f"{names}. A case is one observed {cell} on one day, and it is an event if {event}."
        )

    def labelled(self, rows: list[Row]) -> list[Row]:
        """With each domain's name beside its key."""
        return [row | {"domain": self.labels.get(row["domain"], row["domain"])} for row in rows]

    def event_charts(self) -> list[Chart]:
        months = self.labelled(self._months)
        return [
            Chart(f"{title}, by month and domain", "Month", unit, lines(months, "domain", "month", column))
            for column, title, unit in (("days", "Days with a bloom", "Days"), ("area", "Bloom area", "Cell-days"))
        ]

    def examples(self, leads: Sequence[int]) -> Section:
        """Days are picked by the size of the bloom, never by how well they were forecast."""
        area = pd.concat([data.bloom.sum(["lat", "lon"]).to_series() for data in self.hindcasts.values()], axis=1)
        ranked = area.dropna().sum(axis=1).sort_values(ascending=False, kind="stable")
        if ranked.empty:
            return Section("Predicted and observed", "The domains have no test day in common.")
        picks = np.linspace(0, max((ranked > 0).sum() - 1, 0) / 2, 3).astype(int)
        panels = []
        for day, lead in zip(ranked.index[picks], np.resize(leads, 3), strict=True):
            days = [(self.maps.boxes[domain], data.sel(time=day)) for domain, data in self.hindcasts.items()]
            predicted = [(box, data.probability.sel(forecast=MODEL, lead=lead).values) for box, data in days]
            title = f"Forecast for {day:%Y-%m-%d}, {counted(lead, 'day')} ahead" if lead else f"Predicted for {day:%F}"
            panels.append((title, predicted, "Observed", [(box, data.bloom.values) for box, data in days]))
        text = (
            "The test days with the largest, the upper quartile and the median bloom area. They are picked by the "
            "size of the bloom, not by how well it was predicted."
        )
        return Section("Predicted and observed", text, self.maps.pairs(panels, "Chance of a bloom"))

    def completed(self, found: Findings) -> Findings:
        """A recipe's own findings, with the sections and files that all studies with domains have."""
        sections, points = [*found.sections, self._where(), self._when()], list(found.verdict.points)
        if inferred := next(iter(self.cubes.values())).inferred_seasons.split():
            points.append(f"In {listed(inferred)}, positions are inferred from place names, in every table and figure.")
        if places := evaluate_places(self.workspace, open_records(self.workspace.checked).records):
            sections.append(self._place_names(places))
        return replace(
            found,
            verdict=found.verdict._replace(points=points),
            sections=sections,
            metrics={"positions_inferred": bool(inferred)} | found.metrics,
            place_names=places.summary if places else {},
            cell_hindcasts={forecast: self._table(forecast) for forecast in (MODEL, FROM_TEXT)},
        )

    def _monthly(self) -> list[Row]:
        area = pd.DataFrame({domain: blooms.sum(["lat", "lon"]).to_series() for domain, blooms in self.blooms.items()})
        month = pd.DatetimeIndex(area.index).month
        return [
            {"domain": domain, "month": calendar.month_abbr[number]}
            | {"days": int((cells[month == number] > 0).sum()), "area": int(cells[month == number].sum())}
            for domain, cells in [*area.items(), (ANY, area.sum(axis=1))]
            for number in self.params.study.calendar.in_order
        ]

    def _seasons(self) -> str:
        """Those in which any cell was observed. A cube also has some days around each."""
        seasons = self.params.study.calendar
        days = [cube.time.values[cube.observed.any(["lat", "lon"]).values] for cube in self.cubes.values()]
        years = np.unique(seasons.year_of(np.concatenate(days)))
        first, last = (seasons.season(int(year)).name for year in years[[0, -1]])
        return f"the seasons from {first} to {last}" if first != last else f"the season {first}"

    def _where(self) -> Section:
        layers = [(self.maps.boxes[domain], blooms.sum("time").values) for domain, blooms in self.blooms.items()]
        table = [
            {"domain": self.labels[domain], "latitude": [box.south, box.north], "longitude": [box.west, box.east]}
            | {"sea_cells": int((self.cubes[domain].sea_fraction > 0).sum()), "blooms": int(days.sum())}
            for domain, (box, days) in zip(self.blooms, layers, strict=True)
        ]
        text = f"The domains, and each cell's days with a bloom in {self._seasons()}. The coastline is from GSHHG."
        return Section("Where blooms were", text, self.maps.cumulative(layers), table, digits=2)

    def _when(self) -> Section:
        table = []
        for domain, days in lines(self._months, "domain", "month", "days").items():
            table.append({"domain": domain, **days, "all": sum(days.values())})
            if is_papers_coast(self.params):
                table[-1]["the paper, 2010 to 2019"] = PUBLISHED_BUSIEST.get(domain, "")
        text = f"Totals over {self._seasons()}. The table counts the days with a bloom."
        return Section("When blooms were", text, figures.charted(self.event_charts()), self.labelled(table))

    def _place_names(self, result: PlacesResult) -> Section:
        summary, region = result.summary, self.params.grid.region
        parts = {"all dates": summary, "whole county coast (baseline)": summary["county_baseline"]}
        parts |= {
            f"text names a {name.replace('local', 'small place')}": scores
            for name, scores in summary["by_text_precision"].items()
            if name != "no placed text"
        }
        columns = "dates", "observed_cells", "f1", *(f"{key}_within_one_cell" for key in ("precision", "recall", "f1"))
        panels = [
            (f"{day.date:%F}, inferred from text", [(region, day.confidence)], "Reported", [(region, day.observed)])
            for day in result.examples
        ]
        alike = result.unplaced.head(MOST_UNPLACED).groupby(["count", "kind"], sort=False)
        unplaced = alike.text.agg("; ".join).reset_index()
        return Section(
            "Place names against positions",
            f"Some records only name places, and their positions are inferred from the text. This compares inferred "
            f"cells with reported ones. {summary['scored']}",
            Maps(self.workspace.coast, self.maps.boxes, region).pairs(panels, "Confidence") if panels else None,
            [{"part": name, **{key: scores[key] for key in columns}} for name, scores in parts.items()],
            {"Text that could not be placed, commonest first": unplaced.to_dict("records")},
        )

    def _table(self, forecast: str) -> Iterator[pa.Table]:
        """A row per sea cell, valid day and lead, unless the model left it unknown."""
        for domain, data in self.hindcasts.items():
            ours = data.reindex(forecast=[forecast]).isel(forecast=0)
            known = ~np.isnan(ours.probability.values) & (data.sea_fraction.values > 0)
            at = lead, day, row, column = np.nonzero(known)
            yield pa.table(
                {"valid_date": data.time.values[day], "lead_days": data.lead.values[lead]}
                | {"lat": data.lat.values[row], "lon": data.lon.values[column]}
                | {"probability": ours.probability.values[at], "warning": ours.warning.values[at] > 0}
                | {"domain": pa.repeat(domain, len(day))}
            )
