"""Inspect tables and NIFS API replies."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from habcast.config.study import Labels
from habcast.config.tables import Layout, SightingsSource, StationsSource
from habcast.errors import HabcastError
from habcast.evidence.placement import place
from habcast.evidence.records import DOUBTFUL, Finding, is_bloom
from habcast.evidence.taxa import is_species
from habcast.inspection.report import NOTHING, Report, Setting
from habcast.sources.counts import per_litre
from habcast.sources.sightings import read_sightings
from habcast.sources.sites import read_sites
from habcast.sources.stations import WIND, read_stations, station_ids, station_places
from habcast.sources.tables import Table, UnitError, headers, read_table
from habcast.variables import VARIABLES

USUAL_SPECIES = ("Cochlodinium", "Karenia brevis")
COMMONEST = 6
TITLES = {
    "sightings": "bloom records",
    "places": "bloom records with place names",
    "stations": "station readings",
}


def describe_table(path: Path, setting: Setting) -> Report:
    if path.suffix.lower() == ".json":
        from habcast.sources.places.nifs import reply_table

        if b"resultCode" not in (reply := path.read_bytes()):
            raise HabcastError(f"{path} is not a reply of the NIFS API, the only JSON that holds records for habcast.")
        table = reply_table(reply, str(path), setting.name)
    else:
        layout = setting.source if isinstance(setting.source, Layout) else None
        table = read_table(path, layout, source=setting.name, strays=isinstance(layout, SightingsSource))
    kind = setting.source.kind if setting.source else _kind(table)
    if kind == "sites":
        return _sites(path, table)
    report = Report(str(path), TITLES.get(kind, f"a table. {NOTHING}"), {"rows": len(table.cells)})
    if kind in TITLES:
        block: dict[str, Any] = {"kind": kind, "files": path.name}
        report.block = {setting.name: block}
        (_stations if kind == "stations" else _sightings)(table, setting, report, block)
        block["columns"] = table.found
    report.facts["left out"] = dict(+table.skipped)
    report.facts["unused"] = ", ".join(column for column in table.cells if column not in table.found.values()) or {}
    return report


def _kind(table: Table) -> str:
    if table.cells.columns.empty:
        raise table.lacks("date")
    positioned = table.find("lat") or table.find("lon") or table.find("points")
    measured = any(map(table.find, VARIABLES))
    counted = table.find("species") or table.find("points") or any(map(per_litre, table.units.values()))
    dated = table.find("date") or table.find("day")
    if positioned and not dated and not measured and table.find("name"):
        return "sites"
    if counted or (not measured and (table.find("count") or (positioned and dated))):
        return "places" if table.find("place") and not positioned else "sightings"
    return "stations" if measured else ""


def _sites(path: Path, table: Table) -> Report:
    sites = read_sites(path)
    use = "station positions, for a source's `positions`" if table.find("from") else "sites, for `forecast --sites`"
    report = Report(str(path), use, {"rows": len(sites), "unplaced": int(sites.lat.isna().sum())})
    report.add_extent(None, sites.lat, sites.lon)
    report.facts |= {"first names": ", ".join(sites.name[:COMMONEST]), "own columns": ", ".join(sites.columns[3:])}
    for axis in ("lat", "lon"):
        report.add_range(axis, "degrees", sites[axis])
    return report


def _sightings(table: Table, setting: Setting, report: Report, block: dict[str, Any]) -> None:
    labels = setting.workspace.params.labels if setting.workspace else _likely_labels(table)
    if not (positioned := block["kind"] == "sightings"):
        places = table.text("place")
        report.facts["place texts"] = places[places != ""].nunique()
    read = partial(read_sightings, table, labels, setting.timezone, setting.region, from_text=not positioned)
    try:
        records, unit_known = read(), True
    except UnitError as error:
        _ask_for_unit(error, report, block)
        table.units[table.column("count")] = "cells/L"  # any unit tells a count from none
        records, unit_known = read(), False
    if setting.workspace:
        records = place(records, setting.workspace.params.rules, setting.workspace.coast.shore)
    bloom = is_bloom(records, labels.level)
    report.add_extent(records.date, records.lat, records.lon)
    if "species" in table.found:
        report.facts["names"] = table.text("species").replace("", "blank").value_counts()[:COMMONEST].to_dict()
    threshold = labels.threshold_cells_per_litre
    report.facts |= {
        "bloom means": f"{labels.species} {f'at {threshold:g} cells/L or more' if threshold else 'present'}",
        "bloom days": records.date[bloom].nunique(),
        "positions": f"{records.lat.count()}, of which {(bloom & records.lat.notna()).sum()} with bloom",
        "doubtful": records.row[records.finding.isin([*DOUBTFUL, Finding.CALLED_OFF])].nunique() or {},
    }
    report.add_range("count", "cells/L", records.value[: None if unit_known else 0])
    for axis in ("lat", "lon"):
        report.add_range(axis, "degrees", records[axis])
    report.add_checks("sightings", records, setting)
    if positioned and len(records) and records.lat.isna().all():
        report.refused.append("No record has a position, so its seasons stay unlabelled.")


def _likely_labels(table: Table) -> Labels:
    """Outside a study, the species is a usual one that the table names, or else the one that it names most."""
    names = table.text("species").value_counts().index.drop("", errors="ignore") if table.find("species") else []
    counted = [headers.split(column)[0] for column in table.cells if per_litre(table.units[column])]
    usual = [species for species in USUAL_SPECIES if any(is_species(name, species) for name in [*names, *counted])]
    species = next(filter(None, [*usual, *names, *(() if table.find("count") else counted)]), "the species")
    return Labels(kind="presence-only", species=species)


def _stations(table: Table, setting: Setting, report: Report, block: dict[str, Any]) -> None:
    places = None
    if setting.workspace and isinstance(setting.source, StationsSource):
        places = station_places(setting.source, setting.workspace.data, setting.region)
    ids = station_ids(table).unique() if table.find("station") else []
    unplaced = places is None and not (table.find("lat") or table.find("lon"))
    if unplaced:
        places = pd.DataFrame({"station": ids if len(ids) else [""], "lat": 0.0, "lon": 0.0, "since": pd.Timestamp(0)})
        block["positions"] = {station: ["LAT", "LON"] for station in ids} if len(ids) > 1 else ["LAT", "LON"]
        report.refused.append(f"It has no latitude and longitude. Give them in {table.setting('positions')}.")
    times = table.times(setting.timezone)
    report.facts["stations"] = len(ids) or 1

    inputs = setting.workspace.params.inputs if setting.workspace else VARIABLES
    wind = table.find("wind_speed") and table.find("wind_from_direction")
    parts = []
    # One variable at a time, so that one without a unit does not hide the others.
    for name in (name for name in inputs if table.find(name) or (wind and name in WIND)):
        try:
            parts.append(read_stations(table, [name], setting.timezone, places, setting.region))
            report.add_range(name, VARIABLES[name].units, parts[-1].value)
        except UnitError as error:
            _ask_for_unit(error, report, block)
    readings = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["lat", "lon"])
    located = readings[: 0 if unplaced else None]
    report.add_extent(times, located.lat, located.lon)
    if parts or not report.refused:
        report.add_checks("stations", readings, setting)


def _ask_for_unit(error: UnitError, report: Report, block: dict[str, Any]) -> None:
    if error.args[0] not in block.setdefault("units", {}):
        block["units"][error.args[0]] = "UNIT"
        report.refused.append(str(error))
