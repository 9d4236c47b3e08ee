"""A station table's values in our units. A missing unit is never guessed, though a study's own may go unsaid."""

import pandas as pd

from habcast.sources import units
from habcast.sources.bounds import Bound, read_bounded
from habcast.sources.tables import Table, UnitError
from habcast.variables import Variable

FROST_F, FROZEN_SEA_F = 32, 28
LARGEST_FRACTION = 1.05
TROPICS, TEMPERATE = 30, 55  # degrees of latitude within which coasts have no lasting frost: ever, and in summer
NORTHERN_SUMMER = (5, 10)  # the first and last month; the rest of the year is the southern one


def read_values(table: Table, variable: Variable, rows: pd.DataFrame, whole_day: bool) -> pd.Series:
    """NaN where blank, and infinite where unreadable. `rows` holds each one's `time` and `lat`."""
    name = variable.name
    values = _results(table, name) if variable.own else table.numbers(name, strays=True)
    if name in getattr(table.layout, "blank_is_zero", ()):
        values = values.mask(table.typed(name) == "", 0)
    row_units, converted = table.row_units(name), values.copy()
    for unit in row_units[values.notna()].unique():
        here = row_units == unit
        if unit or not (variable.own or _only_our_unit_fits(variable, values[here].dropna(), rows)):
            fitted = _fitted(table, variable, unit, whole_day)
            converted[here] = units.convert(values[here].to_numpy(), fitted, variable)
    return converted


def _results(table: Table, role: str) -> pd.Series:
    """As a laboratory writes them. A non-detect is zero, and "less than" gives half."""
    read = read_bounded(table, role)
    return read.value.mask(read.bound == Bound.UNDER, read.value / 2)


def _fitted(table: Table, variable: Variable, unit: str, whole_day: bool) -> str:
    for candidate in (unit, f"{unit}/day") if whole_day else (unit,):
        if unit and units.fits(candidate, variable):
            return candidate
    name, label = variable.name, variable.label
    problem = f"{unit!r} is not a known unit of {label}" if unit else f"{label} has no unit"
    hint = " Amounts need their period, as in mm/hour." if "flux" in name else ""
    raise UnitError(
        name,
        f"{table.name}, column {table.column(name)!r}: {problem}. Give one that converts to {variable.units!r}, "
        f"in brackets in the header or in {table.setting(f'units.{name}')}.{hint}",
    )


def _only_our_unit_fits(variable: Variable, values: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether the values rule out Fahrenheit, kelvin and fractions."""
    if variable.name in ("relative_humidity", "sea_water_salinity"):
        return values.median() > LARGEST_FRACTION
    if variable.name == "sea_water_temperature" and values.median() < FROZEN_SEA_F:
        return True
    summer = rows.time.dt.month.between(*NORTHERN_SUMMER) == (rows.lat > 0)
    warm = (rows.lat.abs() < TROPICS) | (summer & (rows.lat.abs() < TEMPERATE))
    return variable.units == "degC" and values[warm[values.index]].median() < FROST_F
