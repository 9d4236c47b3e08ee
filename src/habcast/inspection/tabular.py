"""Inspect tables and NIFS API replies."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from habcast.config.tables import Layout, StationsSource
from habcast.errors import HabcastError
from habcast.inspection.counted import add_sightings, add_toxins
from habcast.inspection.report import LISTED, NOTHING, Report, Setting
from habcast.observations.readings import usual_interval
from habcast.seasons import DAY
from habcast.sources.counts import per_litre
from habcast.sources.parameters import spread_parameters
from habcast.sources.sites import read_sites
from habcast.sources.station_places import station_places
from habcast.sources.stations import WIND, read_stations
from habcast.sources.tables import Table, UnitError, headers, read_table
from habcast.sources.toxins import is_toxin_table
from habcast.variables import Variables

TITLES = {
    "sightings": "bloom records",
    "places": "bloom records with place names",
    "stations": "station readings",
    "toxins": "toxin results",
}


def describe_table(path: Path, setting: Setting) -> Report:
    if path.suffix.lower() == ".json":
        from habcast.sources.places.nifs import reply_table

        if b"resultCode" not in (reply := path.read_bytes()):
            raise HabcastError(f"{path} is not a reply of the NIFS API, the only JSON that holds records for habcast.")
        table = reply_table(reply, str(path), setting.name)
    else:
        layout = setting.source if isinstance(setting.source, Layout) else None
        feeds = setting.workspace.params.feeds if setting.workspace else []
        table = read_table(path, layout, source=setting.name, strays=setting.name in feeds)
    kind = setting.source.kind if setting.source else _kind(table, setting.variables)
    of_cells = not (setting.workspace and setting.workspace.params.labels.quantity)
    if kind in ("sightings", "places") and of_cells and is_toxin_table(table) and not table.layout.headers("count"):
        kind = "toxins"
    if kind == "sites":
        return _sites(path, table)
    report = Report(str(path), TITLES.get(kind, f"a table. {NOTHING}"), {"rows": len(table.cells)})
    if kind == "toxins":
        add_toxins(table, setting, report)
    elif kind in TITLES:
        block: dict[str, Any] = {"kind": kind, "files": path.name}
        report.block = {setting.name: block}
        (_stations if kind == "stations" else add_sightings)(table, setting, report, block)
        block["columns"] = dict(table.found)
        if (
            kind == "sightings"
            and not setting.source
            and "lat" in table.found
            and any(map(table.find, setting.variables))
        ):
            _also_stations(path, table, setting, report)
    report.facts["left out"] = dict(+table.skipped)
    used = {*table.found.values(), *table.consulted}
    report.facts["unused"] = ", ".join(column for column in table.cells if column not in used) or {}
    return report


def _also_stations(path: Path, table: Table, setting: Setting, report: Report) -> None:
    """Samples often come with a temperature, which a second source can read. Its faults do not count against them."""
    readings, block = Report(str(path), ""), {"kind": "stations", "files": path.name}
    try:
        _stations(replace(table, found=dict(table.found)), setting, readings, block)
    except HabcastError as error:
        readings.refused.append(str(error))
    table.consulted.update(filter(None, map(table.find, setting.variables)))
    report.include(replace(readings, refused=[], cautions=[], set_aside=[]))
    report.facts["as readings"] = " ".join(readings.refused) or "a second source can read its inputs"
    report.block[f"{setting.name}_inputs"] = block


def _kind(table: Table, variables: Variables) -> str:
    if table.cells.columns.empty:
        raise table.lacks("date")
    positioned = table.find("lat") or table.find("lon") or table.find("points")
    if not (table.find("species") or table.find("genus")):
        spread_parameters(table, variables)
    measured = any(map(table.find, variables))
    units = [
        *table.units.values(),
        *(unit for own in table.matching(f".*({headers.UNITS})") for unit in set(table.cells[own])),
    ]
    counted = any(map(table.find, ("species", "genus", "points"))) or any(map(per_litre, units))
    dated = table.find("date") or table.find("day")
    if is_toxin_table(table):
        return "toxins"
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
    report.facts |= {"first names": ", ".join(sites.name[:LISTED]), "own columns": ", ".join(sites.columns[3:])}
    for axis in ("lat", "lon"):
        report.add_range(axis, "degrees", sites[axis])
    return report


def _stations(table: Table, setting: Setting, report: Report, block: dict[str, Any]) -> None:
    places = None
    if setting.workspace and isinstance(setting.source, StationsSource):
        places = station_places(setting.source, setting.workspace.data, setting.region)
    spread_parameters(table, setting.variables)
    ids = table.text("station").unique() if table.find("station") else []
    unplaced = places is None and not (table.find("lat") and table.find("lon"))
    if unplaced:
        places = pd.DataFrame(
            {"station": ids if len(ids) else [""], "lat": np.nan, "lon": np.nan, "since": pd.Timestamp(0)}
        )
        block["positions"] = {station: ["LAT", "LON"] for station in ids} if len(ids) > 1 else ["LAT", "LON"]
        report.refused.append(f"It has no latitude and longitude. Give them in {table.setting('positions')}.")
    times = table.times(setting.timezone, strays=True).dropna()
    report.facts["stations"] = len(ids) or 1

    inputs = setting.workspace.params.input_variables if setting.workspace and setting.source else setting.variables
    wind = table.find("wind_speed") and table.find("wind_from_direction")
    parts = []
    # One variable at a time, so that one without a unit does not hide the others.
    for name in (name for name in inputs if table.find(name) or (wind and name in WIND)):
        try:
            parts.append(read_stations(table, {name: inputs[name]}, setting.timezone, places, setting.region))
            report.add_range(name, inputs[name].units, parts[-1].value)
            if parts[-1].empty and len(table.cells):
                report.cautions.append(f"It gives no usable value of {name}. Check {table.setting(f'columns.{name}')}.")
        except UnitError as error:
            report.ask_for_unit(error, block)
    readings = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["lat", "lon"])
    located = readings[: 0 if unplaced else None]
    report.add_extent(times, located.lat, located.lon)
    if len(readings):
        series = readings.groupby(["station", "variable"], observed=True).time
        days = int(series.apply(lambda times: usual_interval(_steps(times))).median())
        report.facts["interval"] = f"{days} days" if days > 1 else {}
    if unplaced:
        readings = readings.assign(lat=0.0, lon=0.0)  # so that the other checks can be seen
    if parts or not report.refused:
        report.add_checks("stations", readings, setting)


def _steps(times: pd.Series) -> pd.Series:
    return times.dt.normalize().drop_duplicates().sort_values().diff() / DAY
