"""Inspect bloom records and toxin results."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from habcast.config.study import Labels
from habcast.config.tables import Located
from habcast.evidence.placement import place
from habcast.evidence.records import DOUBTFUL, NOT_FOUND, Bound, Finding, is_bloom
from habcast.evidence.taxa import QUALIFIERS, Taxon, identify, is_species
from habcast.inspection.report import LISTED, Report, Setting, rounded
from habcast.sources.counts import count_columns, has_count_unit, without_unit
from habcast.sources.names import read_names
from habcast.sources.positions import read_positions
from habcast.sources.sightings import read_sightings
from habcast.sources.station_places import station_places
from habcast.sources.tables import Table, UnitError
from habcast.sources.toxins import read_toxin, toxin_columns

USUAL_SPECIES = ("Cochlodinium", "Karenia brevis")
UNNAMED = "target"


def add_sightings(table: Table, setting: Setting, report: Report, block: dict[str, Any]) -> None:
    labels = setting.workspace.params.labels if setting.workspace else _likely_labels(table)
    if not (positioned := block["kind"] == "sightings"):
        places = table.text("place")
        report.facts["place texts"] = places[places != ""].nunique()
    columns, unit_known, listed = count_columns(table, labels.species) if labels.species else [], True, None
    if setting.workspace and isinstance(setting.source, Located):
        listed = station_places(setting.source, setting.workspace.data, setting.region)
    read = partial(
        read_sightings, timezone=setting.timezone, region=setting.region, from_text=not positioned, places=listed
    )
    try:
        records = read(table, labels)
    except UnitError as error:
        if labels.quantity:
            raise
        report.ask_for_unit(error, block)
        # Any unit tells a count from none, but no threshold can be applied.
        table.layout = table.layout.model_copy(update={"units": {"count": "cells/L"}})
        labels, unit_known = Labels(kind="presence-only", species=labels.species), False
        records = read(table, labels)
    if setting.workspace:
        records = place(records, setting.workspace.params.rules, setting.workspace.shore)
    bloom, names = (
        is_bloom(records, labels.level),
        read_names(replace(table), labels.species) if labels.species else None,
    )
    report.add_extent(records.date, records.lat, records.lon)
    if names is not None:
        report.facts["names"] = names.replace("", "blank").value_counts()[:LISTED].to_dict()
    threshold, values = labels.threshold, records.value[: None if unit_known else 0]
    clear = records.finding.isin(NOT_FOUND) | ((records.finding == Finding.VALUE) & (records.value >= 0))
    highest = values.groupby(records.date).max().dropna()[:LISTED]
    report.facts |= {
        "bloom means": f"{labels.target} {f'at {threshold:g} {labels.unit} or more' if threshold else 'present'}",
        "bloom days": records.date[bloom].nunique(),
        "clear days": len(set(records.date[clear]) - set(records.date[bloom])),
        "first blooms": ", ".join(sorted(set(records.date[bloom].dt.strftime("%Y-%m-%d")))[:LISTED]) or {},
        "first counts": {f"{day:%Y-%m-%d}": rounded(value) for day, value in highest.items()},
        "summed": ", ".join(columns) if len(columns) > 1 else {},
        "positions": f"{records.lat.count()}, of which {(bloom & records.lat.notna()).sum()} with bloom",
        "doubtful": records.row[records.finding.isin([*DOUBTFUL, Finding.CALLED_OFF])].nunique() or {},
    }
    if labels.at_stations:
        report.facts["stations"] = records.station.nunique()
    report.add_range("count" if labels.species else labels.quantity, labels.unit, values)
    for axis in ("lat", "lon"):
        report.add_range(axis, "degrees", records[axis])
    report.add_checks("sightings", records, setting)
    if positioned and len(records) and records.lat.isna().all():
        report.refused.append("No record has a position, so its seasons stay unlabelled.")
    if len(records) and labels.species:
        report.cautions += _cautions(table, labels.species, columns, names)


def _cautions(table: Table, species: str, columns: list[str], names: pd.Series | None) -> list[str]:
    found = [
        f"The column {column!r} holds no count. If another does, name it in {table.setting('columns.count')}."
        for column in columns
        if (table.with_role("count", column).text("count") == "").all()
    ]
    if names is not None and not any(is_species(name, species) for name in names.unique()):
        found.append(f"No row names {species}. Check labels.species and {table.setting('columns.species')}.")
    if names is None and not columns and "bloom" not in table.found:
        found.append("It has no column of species, counts or presence, so every row is taken for a bloom.")
    return found


def _likely_labels(table: Table) -> Labels:
    """Outside a study, the species is a usual one that the table names, or else the taxon that it names most."""
    counted = [without_unit(column) for column in table.cells if has_count_unit(table, column)]
    counted = [name for name in counted if identify(name, UNNAMED) != Taxon.BLANK and name != table.find("count")]
    in_rows = None if counted and not table.find("count") else read_names(table, UNNAMED)
    names = Counter(([] if table.find("count") else counted) if in_rows is None else in_rows)
    for species in USUAL_SPECIES:
        if any(is_species(name, species) for name in [*names, *counted, *table.cells]):
            return Labels(kind="presence-only", species=species)
    named = [name for name, _ in names.most_common() if identify(name, UNNAMED) == Taxon.OTHER] or [UNNAMED]
    genus = Counter(map(_genus, named)).most_common(1)[0]
    return Labels(kind="presence-only", species=genus[0] if genus[1] > 1 else named[0])


def _genus(name: str) -> str:
    words = re.split(r"[\s_]+", re.sub(r"(?i)^(pseudo)[\s_]", r"\1-", name))
    return next((word for word in words if word not in QUALIFIERS), name)


def add_toxins(table: Table, setting: Setting, report: Report) -> None:
    times = table.times(setting.timezone, strays=True) if table.find("date") or table.find("day") else None
    located = table.find("lat") and table.find("lon")
    positions = read_positions(table, None, strays=True) if located else pd.DataFrame(columns=["lat", "lon"])
    report.add_extent(None if times is None else times.dropna(), positions.lat, positions.lon)
    if table.find("species"):
        report.facts["shellfish"] = table.text("species").replace("", "blank").value_counts()[:LISTED].to_dict()
    for column in toxin_columns(table):
        results = read_toxin(table, column)
        readable = results[np.isfinite(results.value)]
        report.facts[column] = {f"row {row}": _result(result) for row, result in results[:LISTED].iterrows()}
        report.facts[f"{column} results"] = readable.bound.value_counts().to_dict()
        for unit, measured in readable[readable.bound == Bound.EXACT].groupby("unit"):
            report.add_range(column, str(unit) or "not given", measured.value)
    report.refused.append("A study of cells cannot read it. Forecast a toxin with `habcast init --target NAME`.")


def _result(result: pd.Series) -> str:
    if not np.isfinite(result.value):
        return "missing" if np.isnan(result.value) else "unreadable"
    if result.bound == Bound.NON_DETECT:
        return result.bound
    return f"{'' if result.bound == Bound.EXACT else result.bound} {result.value:g} {result.unit}".strip()
