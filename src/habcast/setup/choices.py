"""Work out a study of stations from its records: grid, time zone, season, leads and held-out seasons."""

import calendar
import math
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from ruamel.yaml import CommentedMap, CommentedSeq
from tzfpy import get_tz

from habcast.config.study import Quality
from habcast.errors import HabcastError
from habcast.evidence.records import Placement, Records
from habcast.evidence.stations import NO_STATION, Results, Stations
from habcast.grid.lattice import distance_km
from habcast.observations.station_cube import sampled_seasons
from habcast.seasons import MONTHS, Calendar, today
from habcast.setup.create import station_settings
from habcast.setup.survey import Found, Wishes, survey
from habcast.sources.tables.slips import STRAY_SHARE
from habcast.targets import LONGEST_LEAD, STATION_WINDOWS

MARGIN_DEGREES, MARGIN_SHARE = 0.5, 0.1  # around the stations, for those that open later
CELLS_ACROSS = 120
SLIGHT_MONTH = 0.005  # a month with no more than this share of the samples is outside the season
SOUTHERN_OPENING = 7  # so that a southern summer is one season
WEEKLY_DAYS = 10  # the longest usual interval that still has a sample in most weeks
FEWEST_SEASONS, SEASONS_FOR_LATE_TEST, TESTED_SHARE = 3, 6, 3 / 8
FEWEST_EVENTS = 10
MOST_NAMES = 4
STATION_KM = 15  # how far a sample may lie from its station's usual position


class Choice(NamedTuple):
    setting: str  # its place in params.yaml
    value: Any
    said: str
    why: str


def worked_out(folder: Path, data: Path, wishes: Wishes) -> tuple[Any, list[str]]:
    """The study's params.yaml, and what was chosen and why, in lines."""
    found = survey(data, wishes)
    records = found.records[found.records.date <= today("UTC").to_datetime64()]
    if (negative := records.value < 0).mean() > Quality().max_bad_share:
        raise HabcastError(
            f"{records.file[negative][0]}, row {records.row[negative][0]}: {negative.sum():,} results are negative, "
            f"such as {records.value[negative][0]:g}. If that marks a missing result, say so with --missing."
        )
    stations = Stations.of(records := records[~negative])
    results = Results.of(records, stations)
    if not len(results.day):
        raise HabcastError(f"No result for {wishes.target} has a position. Give a table of stations with --positions.")
    _refuse_scattered(records, stations)
    season = _season(results, stations)
    choices = [
        *_target(found, results, wishes),
        _source(found, records, stations, results),
        _grid(stations),
        _timezone(stations, wishes),
        season,
        _windows(results),
        _held_out(results, Calendar(tuple(season.value))),
    ]
    name = re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9_-]+", "", folder.resolve().name.replace(" ", "-"))[:40] or "stations"
    params = station_settings({"study": {"name": name, "title": data.resolve().name}})
    for choice in choices:
        block, key = choice.setting.split(".") if "." in choice.setting else ("", choice.setting)
        holder = params[block] if block else params
        holder[key] = _written(choice.value)
        holder.yaml_add_eol_comment(" ".join(choice.why.split()), key, column=0)
    lines = [f"{choice.said} {choice.why}" for choice in choices]
    if found.unused:
        lines.append(f"Not used: {_some(found.unused)}. docs/new-coast.md shows how to add a column as an input.")
    lines += [f"Not used: {why}" for why in found.unreadable[:MOST_NAMES]]
    return params, lines


def _refuse_scattered(records: Records, stations: Stations) -> None:
    """A column that names kinds of site, or numbers within each area, would merge distant places."""
    number = stations.numbers(records.station)
    placed, number = records[number != NO_STATION], number[number != NO_STATION]
    far = distance_km(placed.lat, placed.lon, stations.lat[number], stations.lon[number]) > STATION_KM
    if far.mean() > STRAY_SHARE:
        raise HabcastError(
            f"{placed.file[far][0]}, row {placed.row[far][0]}: samples of the station {placed.station[far][0]!r} lie "
            f"over {STATION_KM} km apart, as do those of {far.mean():.0%} of the rows. Name a column that tells every "
            "station apart with --station."
        )


def _written(value: Any) -> Any:
    """Lists on one line, and blocks that can take a comment."""
    if isinstance(value, dict):
        return CommentedMap({key: _written(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        (listed := CommentedSeq(map(_written, value))).fa.set_flow_style()
        return listed
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES:,} more" if names[MOST_NAMES:] else ""
    return ", ".join(names[:MOST_NAMES]) + more


def _target(found: Found, results: Results, wishes: Wishes) -> list[Choice]:
    labels, events = found.labels, int((results.value >= found.labels.level).sum())
    level = f"{labels.level:g} {labels.unit}".strip()
    if min(events, len(results.day) - events) < FEWEST_EVENTS:
        raise HabcastError(
            f"{events:,} of {len(results.day):,} results reach {level}, and a model needs {FEWEST_EVENTS} on each "
            f"side. They run from {results.value.min():g} to {results.value.max():g}. Check --level and --unit."
        )
    why = f"The first --level ranks the stations, and {events:,} of {len(results.day):,} results reach it."
    if not labels.unit:
        why += " The files give no unit, so levels are in theirs; --unit names it on the page."
    columns = _some(list(map(repr, found.columns)))
    said = f"Target: {labels.target} at {level} or more, from {columns}."
    return [Choice("labels", labels.model_dump(exclude_unset=True), said, why)]


def _source(found: Found, records: Records, stations: Stations, results: Results) -> Choice:
    files, placed = pd.unique(records.file).tolist(), found.source.get("positions") or "the tables themselves"
    why = f"Their positions come from {placed}."
    if lacking := stations.lacking(pd.unique(records.station[records.placement == Placement.UNPLACED])):
        why += f" {_some(lacking)} have none, and cannot be forecast."
    if stray := int((found.records.problem != "").sum()):
        why += f" Rows to be set aside and listed: {stray:,}."
    said = f"Stations: {len(stations):,} in {_some(files)}, such as {_some(stations.name[:MOST_NAMES].tolist())}."
    return Choice("sources", {"results": found.source}, said, why)


def _grid(stations: Stations) -> Choice:
    # Of the two ways round the globe, the shorter holds the stations.
    ways = (stations.lon + 180) % 360 - 180, stations.lon % 360
    lat, lon = stations.lat, min(ways, key=lambda way: round(np.ptp(way)))
    squeeze = max(math.cos(math.radians(np.median(lat))), 0.2)
    margin = max(MARGIN_DEGREES, MARGIN_SHARE * max(np.ptp(lat), np.ptp(lon) * squeeze))
    edges = {"south": max(lat.min() - margin, -90), "north": min(lat.max() + margin, 90)}
    edges |= {"west": max(lon.min() - margin / squeeze, -180), "east": min(lon.max() + margin / squeeze, 360)}
    cell = max(edges["north"] - edges["south"], (edges["east"] - edges["west"]) * squeeze) / CELLS_ACROSS
    grid = {name: round(float(edge), 2) for name, edge in edges.items()}
    grid |= {"cell_lat": round(min(float(cell), 1), 3), "cell_lon": round(min(float(cell / squeeze), 1), 3)}
    said = "Grid: latitude {south:g} to {north:g}, longitude {west:g} to {east:g}.".format(**grid)
    return Choice(
        "grid", grid, said, "It holds every station, with a margin for new ones. Its cells only draw the coast."
    )


def _timezone(stations: Stations, wishes: Wishes) -> Choice:
    if wishes.timezone:
        return Choice(
            "study.timezone", wishes.timezone, f"Time zone: {wishes.timezone}.", "It was given with --timezone."
        )
    zones = pd.Series(
        [get_tz((lon + 180) % 360 - 180, lat) for lat, lon in zip(stations.lat, stations.lon, strict=True)]
    )
    zone = zones[~zones.str.startswith("Etc/") | zones.str.startswith("Etc/").all()].mode().iloc[0] or "UTC"
    return Choice("study.timezone", zone, f"Time zone: {zone}.", "Most stations are in it; --timezone sets another.")


def _season(results: Results, stations: Stations) -> Choice:
    shares = pd.Series(pd.DatetimeIndex(results.day.astype("datetime64[D]")).month).value_counts(normalize=True)
    opening = SOUTHERN_OPENING if np.median(stations.lat) < 0 else 1
    months = sorted(shares.index[shares > SLIGHT_MONTH].tolist(), key=lambda month: (month - opening) % MONTHS)
    months = Calendar(tuple(months)).in_order
    said = f"Season: {calendar.month_name[months[0]]} to {calendar.month_name[months[-1]]}."
    return Choice("study.months", months, said, "These are the months in which samples are taken.")


def _windows(results: Results) -> Choice:
    if not (usual := results.usual_interval):
        raise HabcastError("No station has two results. Name the column of stations with --station.")
    windows = STATION_WINDOWS if usual <= WEEKLY_DAYS else ((1, LONGEST_LEAD),)
    said = f"Leads: days {' and '.join(f'{first} to {last}' for first, last in windows)}."
    why = f"A station is usually sampled every {usual:g} days, so the first window holds its next sample."
    return Choice(
        "forecast.windows", windows, said, why if usual <= LONGEST_LEAD else "That is as far as habcast looks."
    )


def _held_out(results: Results, seasons: Calendar) -> Choice:
    years = sampled_seasons(results, seasons)
    if len(years) < FEWEST_SEASONS:
        raise HabcastError(
            f"The files cover the seasons {', '.join(map(str, years))}. A study needs two to train and validate on, "
            "and one to test on. Add earlier records."
        )
    if len(years) < SEASONS_FOR_LATE_TEST:
        said = f"Held out: each of {years[0]} to {years[-1]} in turn."
        return Choice(
            "forecast.test_from", None, said, f"With {len(years)} seasons, the last few alone would say too little."
        )
    first = years[-round(TESTED_SHARE * len(years))]
    why = f"They are forecast from {years[0]} to {first - 1} alone. The model in service is then fitted to all seasons."
    return Choice("forecast.test_from", first, f"Held out: {first} to {years[-1]}.", why)
