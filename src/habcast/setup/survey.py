"""Find a programme in a folder of the user's files: which tables hold the target, and where their stations are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from habcast.config.study import CELLS_PER_LITRE, Labels
from habcast.config.tables import Layout, SightingsSource
from habcast.errors import HabcastError
from habcast.evidence.records import Records, as_records
from habcast.evidence.taxa import is_species
from habcast.sources.counts import count_columns, per_litre
from habcast.sources.listing import data_files
from habcast.sources.quantities import ROLE, holds_quantity, keep_results
from habcast.sources.sightings import read_sightings
from habcast.sources.station_places import station_places
from habcast.sources.tables import Table, UnitError, headers, read_table
from habcast.sources.toxins import toxin_columns, toxin_group

MOST_FILES, MOST_SHOWN = 5000, 6
# Readers name the setting that would settle a doubt. Before there is a params.yaml, a flag does.
FLAGS = {
    r"columns\.(count|value)": "--column",
    r"columns\.station": "--station",
    r"units\.\w+": "--unit",
    "summed": "--column, once for each",
    "date_order": "--date-order",
    "decimal": "--decimal",
    "positions": "--positions",
    "crs": "--crs",
    "sheet": "--sheet",
    "missing": "--missing",
}


@dataclass(frozen=True)
class Wishes:
    """What the user said."""

    target: str
    levels: list[float]
    unit: str | None = None
    columns: list[str] | None = None
    station: str | None = None
    positions: str | None = None
    crs: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    timezone: str | None = None
    date_column: str | None = None
    missing: list[str] | None = None


class Found(NamedTuple):
    labels: Labels
    source: dict[str, Any]  # its block in params.yaml
    records: Records
    columns: list[str]  # that hold the results
    unused: list[str]  # files
    unreadable: list[str]  # why, for each file that is no table


def survey(data: Path, wishes: Wishes) -> Found:
    try:
        return _survey(data, wishes)
    except HabcastError as error:
        message = str(error)
        for setting, flag in FLAGS.items():
            message = re.sub(rf"sources\.NAME\.({setting}) in params\.yaml", flag, message)
        raise HabcastError(re.sub(r"sources\.NAME\.(\S+) in params\.yaml", r"a source's \1", message)) from error


def _survey(data: Path, wishes: Wishes) -> Found:
    layout = {
        key: value for key in ("date_order", "decimal", "sheet", "crs", "missing") if (value := getattr(wishes, key))
    }
    named = {role: header for role, header in (("date", wishes.date_column), ("station", wishes.station)) if header}
    tables, unreadable = _tables(data, Layout(**layout))
    dated = {name: table for name, table in tables.items() if _is_dated(table, wishes)}
    ours = {name: table for name, table in dated.items() if _holds(table, wishes)}
    if not ours:
        raise _nothing_found(data, tables, unreadable, wishes)
    labels, block = _target(next(iter(ours.values())), wishes)
    source = {"kind": "sightings", "files": _patterns(list(ours), [*tables]), **layout, **block}
    source |= {"columns": source.get("columns", {}) | named} if named else {}
    options: list[str | None] = [wishes.positions]
    if not wishes.positions and not all(table.find("lat") for table in ours.values()):
        lists = [
            name for name, table in tables.items() if name not in dated and table.find("lat") and table.find("lon")
        ]
        options = [*lists] or options
    positions, records, columns = _best_placed(data, list(ours), source, options, labels, wishes)
    source |= {"positions": positions} if positions else {}
    unused = [name for name in tables if name not in (*ours, positions)]
    return Found(labels, source, records, columns, unused, unreadable)


def _tables(data: Path, layout: Layout) -> tuple[dict[str, Table], list[str]]:
    if len(paths := data_files(data)) > MOST_FILES:
        raise HabcastError(
            f"{data} has {len(paths):,} files, and the limit is {MOST_FILES:,}. Give --data a subfolder."
        )
    tables, unreadable = {}, []
    for path in paths:
        name = path.relative_to(data).as_posix()
        try:
            tables[name] = table = read_table(path, layout, name=name, strays=True)
            table.find("date")
        except HabcastError as error:
            tables.pop(name, None)
            unreadable.append(str(error))
    return tables, unreadable


def _is_dated(table: Table, wishes: Wishes) -> bool:
    if wishes.date_column:
        return bool(table.matching(re.escape(headers.squeezed(wishes.date_column))))
    return bool(table.find("date") or table.find("day"))


def _nothing_found(data: Path, tables: dict[str, Table], unreadable: list[str], wishes: Wishes) -> HabcastError:
    remedy = "Give --target as the files spell it, or the header of its column with --column."
    if any(_holds(table, wishes) for table in tables.values()):
        remedy = "Give the header of the dates with --date-column."
    headings = [f"{name}: {', '.join(table.cells.columns[:12])}" for name, table in tables.items()]
    problem = f"No table in {data} has dates and {wishes.target!r}, with a row for each sample. {remedy}"
    return HabcastError("\n  ".join([problem, *unreadable[:MOST_SHOWN], *headings[:MOST_SHOWN]]))


def _named_columns(table: Table, wishes: Wishes) -> list[str]:
    return [
        column
        for name in wishes.columns or [wishes.target]
        for column in table.matching(re.escape(headers.squeezed(name)))
    ]


def _names_species(table: Table, target: str) -> bool:
    in_rows = [name for role in ("genus", "species") if table.find(role) for name in table.typed(role).unique()]
    return not toxin_group(target) and any(is_species(name, target) for name in [*table.cells, *in_rows])


def _holds(table: Table, wishes: Wishes) -> bool:
    if wishes.columns:
        return bool(_named_columns(table, wishes))
    target = wishes.target
    return _names_species(table, target) or holds_quantity(table, target)


def _target(table: Table, wishes: Wishes) -> tuple[Labels, dict[str, Any]]:
    """Cells of a species if the results are counts, and else a quantity. With what its source must say."""
    named, unit = _named_columns(table, wishes), wishes.unit
    common: dict[str, Any] = {"kind": "stations", "threshold": wishes.levels[0], "levels": sorted(set(wishes.levels))}
    if _is_counted(table, wishes):
        block: dict[str, Any] = {"units": {"count": unit}} if unit else {}
        # A genus may have a column of its own beside those of its species, and then all of them count.
        if len(named) > 1:
            block["summed"] = wishes.columns
        elif named and (wishes.columns or len([c for c in table.cells if is_species(c, wishes.target)]) == 1):
            block["columns"] = {"count": named[0]}
        return Labels(**common, species=wishes.target), block
    block = {"columns": {ROLE: wishes.columns}} if wishes.columns else {}
    table.layout = table.layout.model_copy(update=block)
    keep_results(table, wishes.target)
    units = table.row_units(ROLE)
    return Labels(**common, quantity=wishes.target, unit=unit or next(iter(units[units != ""].mode()), "")), block


def _is_counted(table: Table, wishes: Wishes) -> bool:
    named = _named_columns(table, wishes)
    if wishes.unit:
        return bool(per_litre(wishes.unit))
    if toxin_group(wishes.target) or set(named) & set(toxin_columns(table)):
        return False
    if named and table.units[named[0]]:
        return bool(per_litre(table.units[named[0]]))
    with suppress(HabcastError):
        return bool(count_columns(table, wishes.target) or named)
    return _names_species(table, wishes.target)


def _best_placed(
    data: Path, names: list[str], source: dict[str, Any], options: list[str | None], labels: Labels, wishes: Wishes
) -> tuple[str | None, Records, list[str]]:
    """Of the lists of stations, the one that gives most rows a position."""
    readings, errors = [], []
    for positions in options:
        try:
            parts = list(_read(data, names, SightingsSource(**source, positions=positions), labels, wishes))
        except HabcastError as error:
            errors.append(error)
            continue
        records = Records.of(as_records(pd.concat([records for records, _ in parts])))
        readings.append((positions, records, list(dict.fromkeys(column for _, own in parts for column in own))))
    if not readings:
        raise errors[0]
    placed = [int(pd.notna(records.lat).sum()) for _, records, _ in readings]
    if len(best := [reading for reading, count in zip(readings, placed, strict=True) if count == max(placed)]) > 1:
        raise HabcastError(f"{best[0][0]} and {best[1][0]} both place the stations. Choose one with --positions.")
    return best[0]


def _read(
    data: Path, names: list[str], source: SightingsSource, labels: Labels, wishes: Wishes
) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    places = station_places(source, data, None)
    for name in names:
        table = read_table(data / name, source, name=name, strays=True)
        try:
            records = read_sightings(table, labels, wishes.timezone or "UTC", places=places)
        except UnitError as error:
            raise HabcastError(
                f"{error} --level is in {CELLS_PER_LITRE} for any count." if labels.species else error
            ) from error
        yield records, count_columns(table, labels.species) if labels.species else [table.column(ROLE)]


def _patterns(ours: list[str], every: list[str]) -> str | list[str]:
    """Patterns that will also match later files: a folder's, or each name's with its numbers left open."""

    def literal(text: str) -> str:
        return re.sub(r"([*?\[])", r"[\1]", text)

    def matches_others(pattern: str) -> bool:
        return any(Path(name).full_match(pattern) for name in every if name not in ours)

    patterns = []
    for path in map(Path, ours):
        folder = "" if path.parent == Path() else f"{literal(path.parent.as_posix())}/"
        opened = f"{folder}{re.sub(r'[0-9]+', '*', literal(path.stem))}*{path.suffix}".replace("**", "*")
        options = [f"{folder}*"] * bool(folder) + [opened]
        patterns.append(next((pattern for pattern in options if not matches_others(pattern)), literal(path.as_posix())))
    patterns = list(dict.fromkeys(patterns))
    return patterns if patterns[1:] else patterns[0]
