"""Read the results of a study that forecasts a toxin, or any other quantity with a unit of its own."""

import re
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA

from habcast.config.study import Labels
from habcast.errors import HabcastError
from habcast.sources import bounds, flags
from habcast.sources.bounds import judged_results
from habcast.sources.tables import Table, UnitError, headers
from habcast.sources.toxins import per_kilogram, toxin_columns, toxin_group
from habcast.sources.units import factor_between

ROLE = "value"
ABOUT_A_RESULT = f".*({headers.UNITS}|{flags.WORDS}|{bounds.WORDS}|comments?|notes?|method|date|limit)"
PARAMETER = "(bio)?toxine?(name|type|group)?|param[eè]t(er|re)(name)?|analyte|determinand|test|variable|항목"
NO_PARAMETER = ".*(station|site|location|beach|place|area|comment|note|remark).*|name"
MOST_PARAMETERS = 200  # a column with more distinct texts names no parameters


def keep_results(table: Table, quantity: str) -> None:
    """Choose the column of results, and drop the rows that were plainly not tested for the quantity."""
    others, columns = pd.Series(False, table.cells.index), quantity_columns(table, quantity)
    naming = None if columns and not table.layout.headers(ROLE) else parameter_column(table, quantity)
    if naming and not columns:
        columns = list(filter(None, [table.find(ROLE)])) or _unnamed_toxins(table)
    elif not columns and _is_about_one_toxin(table, quantity):
        columns = _unnamed_toxins(table)
    if len(columns) > 1:
        raise HabcastError(
            f"{table.name}: {' and '.join(map(repr, columns))} could each hold {quantity}. "
            f"Choose one in {table.setting(f'columns.{ROLE}')}."
        )
    if not columns:
        raise table.lacks(ROLE, quantity)
    table.found[ROLE] = column = columns[0]
    if naming:
        table.found["parameter"], texts = naming, table.cells[naming]
        others = ~texts.isin([text for text in texts.unique() if names_quantity(text, quantity)])
        unclear = others & texts.isin([text for text in texts.unique() if _may_name(text, quantity)])
        # Such a row may be the quantity's, so it stays, as a result that was lost.
        table.cells.loc[unclear, column], others = "", others & ~unclear
    elif set(toxin_columns(table)) - {column}:
        # Laboratories test each sample for some toxins only. Where there is just the one, a blank is a lost result.
        others = table.text(ROLE) == ""
    others &= ~others.index.isin(table.ragged)
    table.skipped["rows not tested for it"] += int(others.sum())
    table.cells, table.skipped = table.cells[~others], +table.skipped


def holds_quantity(table: Table, quantity: str) -> bool:
    if quantity_columns(table, quantity):
        return True
    return bool(parameter_column(table, quantity) or (_is_about_one_toxin(table, quantity) and _unnamed_toxins(table)))


def quantity_columns(table: Table, quantity: str) -> list[str]:
    """That of the settings, or those that name the quantity. One named only for it wins, unless a rival has a unit."""
    if table.layout.headers(ROLE):
        return [table.column(ROLE)]
    results = [column for column in table.cells if not headers.matches(column, ABOUT_A_RESULT)]
    named = [column for column in results if names_quantity(headers.split(column)[0], quantity)]
    exact = table.matching(re.escape(headers.squeezed(quantity)))
    rivals = [column for column in named if column not in exact and per_kilogram(table.units[column])]
    return exact + rivals * (not any(table.units[column] for column in exact)) if exact else named


def parameter_column(table: Table, quantity: str) -> str | None:
    """In a table with a row for each thing that was measured, the column that says which."""
    columns = [
        column
        for column in table.cells
        if not headers.matches(column, NO_PARAMETER)
        and len(texts := table.cells[column].unique()) <= MOST_PARAMETERS
        and any(names_quantity(text, quantity) for text in texts)
    ]
    if len(columns := [column for column in columns if headers.matches(column, PARAMETER)] or columns) > 1:
        raise HabcastError(
            f"{table.name}: {columns[0]!r} and {columns[1]!r} both name {quantity}. Give the column that says what "
            "each row measured the header `parameter`."
        )
    return columns[0] if columns else None


def _unnamed_toxins(table: Table) -> list[str]:
    """Columns such as `toxicity`, which name no toxin."""
    columns = [column for column in toxin_columns(table) if not headers.matches(column, ABOUT_A_RESULT)]
    return [column for column in columns if not toxin_group(column)]


def _is_about_one_toxin(table: Table, quantity: str) -> bool:
    """Whether results that name no toxin can be ours: neither the file's name nor a row says otherwise."""
    named = (toxin_group(text) for column in table.matching(PARAMETER) for text in table.cells[column].unique())
    ours = toxin_group(quantity)
    return bool(ours) and toxin_group(PurePosixPath(table.name).name) in (ours, None) and not any(named)


def _may_name(text: str, quantity: str) -> bool:
    """Whether a parameter is blank, or a slip of the keys away from the quantity."""
    name = headers.squeezed(text)
    return not name or (not toxin_group(text) and OSA.distance(name, headers.squeezed(quantity)) <= 1)


def names_quantity(text: str, quantity: str) -> bool:
    if group := toxin_group(quantity):
        return toxin_group(text) == group
    return bool(re.search(rf"(?<![^\W_]){re.escape(quantity.casefold())}(?![^\W_])", headers.plain(text).casefold()))


def read_quantity(table: Table, labels: Labels) -> pd.DataFrame:
    """As `read_counts`, after `keep_results`. A result without a unit is taken to be in the study's."""
    units = table.row_units(ROLE)
    factors = {unit: _factor(unit, labels.unit) for unit in units.unique()}
    if factors and np.isnan(list(factors.values())).all():
        raise UnitError(
            ROLE,
            f"{table.name}, column {table.column(ROLE)!r}: {units.iloc[0]!r} cannot be converted to the study's unit, "
            f"{labels.unit!r}. Correct labels.unit or {table.setting(f'units.{ROLE}')}.",
        )
    return judged_results(table, ROLE, units.map(factors).astype(float), labels.level)


def _factor(unit: str, wanted: str) -> float:
    return (factor_between(unit, wanted) or np.nan) if unit else 1
