"""Find a table's cell counts, and read them in cells per litre."""

import re

import pandas as pd

from habcast.evidence.taxa import is_species
from habcast.sources.tables import Table, UnitError, headers, numbers

PER_VOLUME = re.compile(r"(?:cells?|개체수?|세포수?|ind\.?|no\.?|#)?[ .·]*(?:(?:/|per) ?(\w+)|(\w+?) ?\^?[-−]1)")
COUNT_WORDS = re.compile(r"\bcells\b|abundance|density|(?<![a-z])counts?(?![a-z])|밀도|개체", re.IGNORECASE)
IN_A_LITRE = {"l": 1, "litre": 1, "liter": 1, "ml": 1e3, "cc": 1e3, "millilitre": 1e3, "milliliter": 1e3, "m3": 1e-3}


def read_counts(table: Table, species: str) -> pd.Series | None:
    """NaN where a count is missing, and infinite where it is no number. None for a table without counts."""
    if _count_column(table, species) is None:
        return None
    if (factor := per_litre(table.unit("count"))) is None:
        raise UnitError(
            "count",
            f"{table.name}, column {table.column('count')!r}: counts could be in cells/L or cells/mL. "
            f"Put the unit in brackets in the header, or in {table.setting('units.count')}.",
        )
    return table.numbers("count", numbers.count, strays=True) * factor


def per_litre(unit: str) -> float | None:
    """What turns a count in `unit` into cells per litre."""
    match = PER_VOLUME.fullmatch(headers.plain(unit).casefold())
    return IN_A_LITRE.get(match[1] or match[2]) if match else None


def _count_column(table: Table, species: str) -> str | None:
    """A usual header, one that names the species, or one that is only a unit."""
    if (column := table.find("count")) or table.layout.headers("count") == []:
        return column
    counts = [column for column in table.cells if per_litre(table.units[column])]
    named = [column for column in table.cells if is_species(column, species)]
    bare = [column for column in counts if not headers.split(column)[0]]
    candidates = [column for column in named if column in counts] or named or bare
    if len(candidates) == 1:
        table.found["count"] = candidates[0]
    elif candidates or counts or any(COUNT_WORDS.search(column) for column in table.cells):
        # Without its counts, every sample would pass for a bloom.
        raise table.lacks("count", f"single {species} count")
    return table.found.get("count")
