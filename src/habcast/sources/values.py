"""A station table's values in our units. A unit that is not given is never guessed."""

import pandas as pd

from habcast.sources import units
from habcast.sources.tables import Table, UnitError
from habcast.variables import VARIABLES

FROST_F, FROZEN_SEA_F = 32, 28
LARGEST_FRACTION = 1.05
TROPICS, TEMPERATE = 30, 55  # degrees of latitude within which coasts have no lasting frost: ever, and in summer
NORTHERN_SUMMER = (5, 10)  # the first and last month; the rest of the year is the southern one


def read_values(table: Table, variable: str, rows: pd.DataFrame, whole_day: bool) -> pd.Series:
    """NaN where blank, and infinite where unreadable. `rows` holds each one's `time` and `lat`."""
    values = table.numbers(variable, strays=True)
    if variable in getattr(table.layout, "blank_is_zero", ()):
        values = values.mask(table.typed(variable) == "", 0)
    row_units, converted = table.row_units(variable), values.copy()
    for unit in row_units[values.notna()].unique():
        here = row_units == unit
        if unit or not _only_our_unit_fits(variable, values[here].dropna(), rows):
            converted[here] = units.convert(
                values[here].to_numpy(), _fitted(table, variable, unit, whole_day), variable
            )
    return converted


def _fitted(table: Table, variable: str, unit: str, whole_day: bool) -> str:
    for candidate in (unit, f"{unit}/day") if whole_day else (unit,):
        if unit and units.fits(candidate, variable):
            return candidate
    ours = VARIABLES[variable]
    problem = f"{unit!r} is not a known unit of {ours.label}" if unit else f"{ours.label} has no unit"
    hint = " Amounts need their period, as in mm/hour." if "flux" in variable else ""
    raise UnitError(
        variable,
        f"{table.name}, column {table.column(variable)!r}: {problem}. Give one that converts to {ours.units!r}, "
        f"in brackets in the header or in {table.setting(f'units.{variable}')}.{hint}",
    )


def _only_our_unit_fits(variable: str, values: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether the values rule out Fahrenheit, kelvin and fractions."""
    if variable in ("relative_humidity", "sea_water_salinity"):
        return values.median() > LARGEST_FRACTION
    if variable == "sea_water_temperature" and values.median() < FROZEN_SEA_F:
        return True
    summer = rows.time.dt.month.between(*NORTHERN_SUMMER) == (rows.lat > 0)
    warm = (rows.lat.abs() < TROPICS) | (summer & (rows.lat.abs() < TEMPERATE))
    return VARIABLES[variable].units == "degC" and values[warm[values.index]].median() < FROST_F
