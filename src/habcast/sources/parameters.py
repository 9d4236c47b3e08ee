"""Station tables that have a row for each reading, with the variable's name in a column."""

from collections.abc import Iterable

from habcast.sources.tables import Table, headers
from habcast.variables import VARIABLES

DIRECTION = "wind_from_direction"
OCCASION = ("date", "time", "year", "month", "day", "station", "lat", "lon")


def spread_parameters(table: Table, variables: Iterable[str] = ()) -> None:
    """Give each variable a column of its own, in place. Rows stay as they are, so units and flags stay with them."""
    if "parameter" in table.found or not (table.find("parameter") and table.find("value")):
        return
    names, values = table.typed("parameter"), table.typed("value")
    for role in dict.fromkeys([*VARIABLES, *variables, DIRECTION]):
        patterns = [*headers.usual(role), *map(headers.squeezed, table.layout.headers(role) or ())]
        for name in (name for name in names.unique() if headers.matches(name, "|".join(patterns))):
            own = values.where(names == name)
            if role == DIRECTION:  # it is needed on the row of its speed
                keys = [table.cells[column] for column in map(table.find, OCCASION) if column]
                own = own.groupby(keys).transform("first") if keys else own
            table.cells[name] = own.fillna("")
            table.units[name] = headers.split(name)[1] or table.units[table.column("value")]
