"""Find a table's cell counts, and read them in cells per litre."""

import re

import numpy as np
import pandas as pd

from habcast.config.study import Labels
from habcast.errors import HabcastError
from habcast.evidence.records import Bound
from habcast.evidence.taxa import is_species
from habcast.sources import bounds, flags
from habcast.sources.bounds import judged_results
from habcast.sources.names import TOTAL, is_genus, may_be_of_genus, part_of_genus
from habcast.sources.tables import Table, UnitError, headers

PER_VOLUME = re.compile(
    r"(?:(?:number of )?cell(?:ule)?s?|개체수?|세포수?|ind(?:ividuals?|\.)?|no\.?|number|#)?[ .·_]*"
    r"(?:(?:/|per)[ _]?(\w+)|(\w+?) ?\^?[-−]1)"
)
IN_A_LITRE = {"l": 1, "litre": 1, "liter": 1, "ml": 1e3, "cc": 1e3, "millilitre": 1e3, "milliliter": 1e3, "m3": 1e-3}
COUNT_WORDS = re.compile(
    r"\bcells\b|ab[ou]ndan|densit|quantit|concentra|(?<![a-z])counts?(?![a-z])|cellcount|밀도|개체", re.IGNORECASE
)
# A superscript power reaches here as a plain digit, so 103 is a thousand.
FACTOR = re.compile(r"(?:[x×*] ?|\b)(?:10(?:\^|\*\*)?([2-9])|1(0{2,9}))(?![\d.]| ?[µμucm]?[ml]\b) ?", re.IGNORECASE)
LOGARITHM = re.compile(r"(?<![a-z])(log|ln)(?![a-z])", re.IGNORECASE)
REPHY_COUNTS = r"FLOR(TOT|IND|PAR)"  # Ifremer's parameter codes, which are defined in cells per litre
NO_COUNTS = f".*({headers.UNITS}|{flags.WORDS}|{bounds.WORDS}|category|comments?|notes?)"


def read_counts(table: Table, labels: Labels) -> pd.DataFrame | None:
    """Each row's `value`, and the `problem` that makes it unusable. None for a table without counts.

    The value is NaN where a count is missing, and infinite where it is no number.
    """
    columns = count_columns(table, labels.species)
    if len(columns) == 1:
        table.found["count"] = columns[0]
        return _read_column(table, labels.level)
    if not columns:
        return None
    table.consulted.update(columns)
    parts = {column: _read_column(table.with_role("count", column), labels.level) for column in columns}
    values, problems = (pd.DataFrame({name: part[key] for name, part in parts.items()}) for key in ("value", "problem"))
    usable = values.where(np.isfinite(values) & (values >= 0))
    value, whole = _combined(table, usable, labels.species)
    # With a part missing, the sum can still show a bloom, but it cannot show that there was none.
    known = whole | ((value > 0) & (value >= labels.level))
    garbled = (values.notna() & usable.isna()).any(axis="columns")
    value = value.where(known, np.where(garbled, np.inf, np.nan))
    return pd.DataFrame({"value": value, "problem": problems.max(axis="columns").mask(known, ""), "bound": Bound.EXACT})


def per_litre(unit: str) -> float | None:
    """What turns a count in `unit` into cells per litre."""
    text, times = headers.plain(unit).casefold(), 1
    if factor := FACTOR.match(text):
        text, times = text[factor.end() :], 10 ** int(factor[1] or len(factor[2]))
    match = PER_VOLUME.fullmatch(text)
    in_a_litre = IN_A_LITRE.get(match[1] or match[2]) if match else None
    return in_a_litre and in_a_litre * times


def has_count_unit(table: Table, column: str) -> bool:
    return per_litre(table.units[column]) is not None


def count_columns(table: Table, species: str) -> list[str]:
    """Those of the settings, those that name the species, one with a usual header, or one that is only a unit."""
    if summed := getattr(table.layout, "summed", None):
        found = [(name, table.matching(re.escape(headers.squeezed(name)))) for name in summed]
        if lacking := [name for name, columns in found if len(columns) != 1]:
            raise HabcastError(f"{table.name} has no single column {lacking[0]!r}. Correct {table.setting('summed')}.")
        return [columns[0] for _, columns in found]
    if table.layout.headers("count") is not None:
        return list(filter(None, [table.find("count")]))
    counts = [column for column in table.cells if has_count_unit(table, column)]
    named = [column for column in table.cells if is_species(column, species) and not headers.matches(column, NO_COUNTS)]
    named = [column for column in named if not LOGARITHM.search(column)] or named
    if own := [column for column in named if column in counts]:
        if unclear := [column for column in counts if column not in own and may_be_of_genus(column, species)]:
            raise _unclear(table, f"{unclear[0]!r} may or may not count {species}")
        return own
    if column := table.find("count"):
        return [column]
    bare = [column for column in counts if not headers.split(column)[0]]
    if candidates := named or (bare if len(bare) == 1 else []):
        return candidates
    # Without its counts, every sample would pass for a bloom.
    if counts or any(map(COUNT_WORDS.search, table.cells)):
        raise table.lacks("count", f"single {species} count")
    if unknown := [column for column in table.cells if _has_zeros(table, column)]:
        raise HabcastError(
            f"{table.name}: {unknown[0]!r} has zeros, and may be a count. Name the column of counts in "
            f"{table.setting('columns.count')}, or set that to [] if the table has none."
        )
    return []


def _has_zeros(table: Table, column: str) -> bool:
    """Whether a column of unknown meaning has a zero, in a table without a column of yes and no."""
    known = headers.matches(column, headers.ANY_ROLE) or column.startswith("column ") or table.units[column]
    other = headers.matches(column, f"{NO_COUNTS}|.*(id|index|min(utes?)?|sec(onds?)?|depth|temp.*)|no|번호")
    return not (known or other or table.find("bloom")) and bool(table.cells[column].str.strip().eq("0").any())


def _read_column(table: Table, level: float) -> pd.DataFrame:
    column, units = table.column("count"), table.row_units("count")
    _refuse_rescaled(table, column)
    for parameter in table.matching("(code)?param[eè]tre") if (units == "").any() else ():
        units = units.mask((units == "") & table.cells[parameter].str.strip().str.fullmatch(REPHY_COUNTS), "cells/L")
        table.consulted.add(parameter)
    factor = units.map({unit: per_litre(unit) for unit in units.unique()}).astype(float)
    if factor.isna().all() and not table.text("count").isin(["", "0"]).all():
        cause = f"{units.max()!r} is not a unit of cells per volume" if units.max() else "counts have no unit"
        raise UnitError(
            "count",
            f"{table.name}, column {column!r}: {cause}. "
            "Put the unit, such as cells/L or cells/mL, in brackets in the header, "
            f"or in {table.setting('units.count')}.",
        )
    return judged_results(table, "count", factor, level, blank_unit=units == "")


def _refuse_rescaled(table: Table, column: str) -> None:
    if LOGARITHM.search(column):
        raise HabcastError(f"{table.name}, column {column!r} holds logarithms. Give the counts themselves.")
    if re.search(r"(?i)(?<![a-z])[x×*] ?10|10\^|thousand", without_unit(column)) and not per_litre(
        table.layout.units.get("count", "")
    ):
        raise UnitError(
            "count",
            f"{table.name}, column {column!r} has a factor in its name. Write it in the unit, as in 1000 cells/L, "
            f"in {table.setting('units.count')}.",
        )


def _combined(table: Table, values: pd.DataFrame, species: str) -> tuple[pd.Series, pd.Series]:
    """The sum of a genus's columns, and where no part of it is missing.

    Columns of the same cells, such as two depths, give their highest. A total is not added to its own parts.
    """
    if getattr(table.layout, "summed", None):
        return values.sum(axis="columns"), values.notna().all(axis="columns")
    totals = [column for column in values if TOTAL.search(column)]
    keys = {column: part_of_genus(without_unit(column), species) for column in values}
    parts = values.drop(columns=totals).T.groupby(keys).max().T
    if len(parts.columns) > 1 and not is_genus(species):
        raise _unclear(table, f"{' and '.join(map(repr, values))} could each count {species}")
    if not totals and "" in parts and len(parts.columns) > 1:
        alone, others = parts[""], parts.drop(columns="").sum(axis="columns")
        if (others > 0).any() and not (alone < others).any():
            totals = [column for column in values if not keys[column]]
            if not ((alone == others) | alone.isna()).all():
                raise _unclear(table, f"{totals[0]!r} could be the total of {species}, or only its unnamed cells")
            parts = parts.drop(columns="")
    total = values[totals].max(axis="columns")
    whole = total.notna() | (values.drop(columns=totals).notna().all(axis="columns") & bool(len(parts.columns)))
    return np.fmax(total, parts.sum(axis="columns")), whole


def without_unit(header: str) -> str:
    """A last bracket belongs to the name, as in `(large)`, unless it holds the unit."""
    name, unit = headers.split(header)
    return name if per_litre(unit) else header


def _unclear(table: Table, doubt: str) -> HabcastError:
    return HabcastError(
        f"{table.name}: {doubt}. Choose one column in {table.setting('columns.count')}, "
        f"or list those to add up in {table.setting('summed')}."
    )
