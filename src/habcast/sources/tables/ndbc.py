"""NOAA's buoy files, whose clock, units and marks for gaps are fixed by the format."""

import re

import pandas as pd

from habcast.sources.tables.table import Table

START = re.compile(r"#?YY(YY)? MM DD hh( mm)? (?=WD|DEPTH OTMP)")
# Each column's unit, and the number that fills its gaps. A pressure of 999 and a direction of 99 are real.
COLUMNS = {
    **dict.fromkeys(("WDIR", "WD"), ("degT", 999)),
    **dict.fromkeys(("PRES", "BAR"), ("hPa", 9999)),
    **dict.fromkeys(("ATMP", "WTMP"), ("degC", 999)),
    "OTMP": ("degC", 99),
    "WSPD": ("m/s", 99),
    "WVHT": ("m", 99),
    "SAL": ("psu", 99),
}
RECENT_GAP = "MM"  # in files of the last 45 days


def translate(table: Table) -> None:
    """Give such a table one column of UTC times, and empty its gaps. Any other table is left alone."""
    if not (start := START.match(" ".join(table.cells.columns))):
        return
    clock = start[0].split()
    year, month, day, hour, *minute = (table.cells[column].str.strip().str.zfill(2) for column in clock)
    year = year.mask(year.str.len() == 2, "19" + year)  # four digits came in 1999
    cells = table.cells.drop(columns=clock).replace(RECENT_GAP, "")
    cells.insert(0, "time", year + "-" + month + "-" + day + "T" + hour + ":" + (minute[0] if minute else "00") + "Z")
    table.units = {column: table.units.get(column, "") for column in cells}
    for column in COLUMNS.keys() & set(cells):
        unit, gap = COLUMNS[column]
        cells[column] = cells[column].mask(pd.to_numeric(cells[column], errors="coerce") == gap, "")
        table.units[column] = table.units[column] or unit
    table.cells = cells.rename(columns={"BAR": "PRES"})
    table.units = dict(zip(table.cells, table.units.values(), strict=True))
