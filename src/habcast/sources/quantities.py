"""Read the results of a study that forecasts a toxin, or any other quantity with a unit of its own."""

import re

import numpy as np
import pandas as pd

from habcast.config.study import Labels
from habcast.errors import HabcastError
from habcast.sources import bounds, flags
from habcast.sources.bounds import judged_results
from habcast.sources.tables import Table, UnitError, headers
from habcast.sources.toxins import toxin_columns, toxin_group
from habcast.sources.units import factor_between

ROLE = "value"
ABOUT_A_RESULT = f".*({headers.UNITS}|{flags.WORDS}|{bounds.WORDS}|comments?|notes?|method|date|limit)"
MOST_PARAMETERS = 200  # a column with more distinct texts names no parameters


def keep_results(table: Table, quantity: str) -> None:
    """Choose the column of results, and drop the rows that were not tested for the quantity."""
    others = pd.Series(False, table.cells.index)
    if not (columns := quantity_columns(table, quantity)) and (naming := parameter_column(table, quantity)):
        others = ~table.cells[naming].map(lambda text: names_quantity(text, quantity)).astype(bool)
        columns, table.found["parameter"] = [table.column(ROLE)], naming
    if len(columns) > 1:
        raise HabcastError(
            f"{table.name}: {' and '.join(map(repr, columns))} could each hold {quantity}. "
            f"Choose one in {table.setting(f'columns.{ROLE}')}."
        )
    if not columns:
        raise table.lacks(ROLE, quantity)
    table.found[ROLE] = columns[0]
    # Laboratories test each sample for some toxins only. Where there is just the one, a blank is a lost result.
    if set(toxin_columns(table)) - set(columns):
        others |= table.text(ROLE) == ""
    table.skipped["rows not tested for it"] += int(others.sum())
    table.cells, table.skipped = table.cells[~others], +table.skipped


def quantity_columns(table: Table, quantity: str) -> list[str]:
    """That of the settings, those that name the quantity, or for a toxin the one that names no other toxin."""
    if table.layout.headers(ROLE):
        return [table.column(ROLE)]
    if exact := table.matching(re.escape(headers.squeezed(quantity))):
        return exact
    results = [column for column in table.cells if not headers.matches(column, ABOUT_A_RESULT)]
    if named := [column for column in results if names_quantity(headers.split(column)[0], quantity)]:
        return named
    unnamed = [column for column in toxin_columns(table) if column in results and not toxin_group(column)]
    return unnamed if toxin_group(quantity) and not parameter_column(table, quantity) else []


def parameter_column(table: Table, quantity: str) -> str | None:
    """In a table with a row for each thing that was measured, the column that says which."""
    for column in table.cells if table.find(ROLE) else ():
        texts = table.cells[column].unique()
        if len(texts) <= MOST_PARAMETERS and any(names_quantity(text, quantity) for text in texts):
            return column
    return None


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
