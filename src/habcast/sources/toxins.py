"""Toxins in shellfish: their names and units. Their results must never pass for counts of cells."""

import re

import pandas as pd

from habcast.errors import HabcastError
from habcast.evidence.taxa import is_species
from habcast.sources.bounds import read_bounded
from habcast.sources.counts import has_count_unit
from habcast.sources.tables import Table, headers

NAMES = re.compile(
    r"(?i)(?<![a-z])([padn]sp|pst|azp|aza|ytx|stx|ptx|[pd]?da|oa)(?![a-z])|toxin|toxicity|domoic|okadaic|azaspir|독소|패독"
)
CLOCK = re.compile("(?i)time|date")  # PST is also a time zone
PER_FLESH = re.compile(r"(?i)([µμumn]g|mu)[\w .-]*(/|per) ?(100 ?)?k?g\b|[µμumn]g[\w .]* k?g ?-1")
GROUPS = {  # the names that each group of toxins goes by
    "PSP": "psp|psts?|stxs?|saxitox.*|paraly.*|마비성.*",
    "DSP": "dsp|dsts?|oa|okadaic|diarrh.*|설사성.*",
    "ASP": "asp|ast|da|domoi(c|que)|amnesic",
    "AZP": "azp|azas?|azaspir.*",
    "YTX": "ytxs?|yessotox.*",
    "NSP": "nsp|brevetox.*|neurotoxic",
}
MICROGRAMS = {"n": 1e-3, "u": 1, "μ": 1, "m": 1e3}
PARTS = {"ppm": 1e3, "ppb": 1}
MASS_IN_FLESH = re.compile(r"([nuμm])g\b.*?(?:/|per\b|[ .·](?=.*g ?-1)) ?(100 ?)?(k?)g(?: ?-1)?\b[^/]*")


def toxin_group(name: str) -> str | None:
    """The group of toxins that a name or a header stands for."""
    words = re.findall(r"[^\W\d_]+", headers.plain(name[: headers.MAX_LENGTH]).casefold())
    # Short words of other languages, as in Praia da Rocha, stand for a toxin only in capitals or alone.
    words = [word for word in words if len(word) > 2 or word.upper() in name or len(words) == 1]
    return next((group for group, names in GROUPS.items() if any(re.fullmatch(names, word) for word in words)), None)


def per_kilogram(unit: str) -> float | None:
    """What turns a result in `unit`, such as `µg STX eq/100 g`, into micrograms per kilogram of flesh."""
    text = headers.plain(unit[: headers.MAX_LENGTH]).casefold().replace("−", "-")
    if not (match := MASS_IN_FLESH.fullmatch(text)):
        return PARTS.get(text)
    return MICROGRAMS[match[1]] * (1 if match[3] else 1000) / (100 if match[2] else 1)


def toxin_columns(table: Table) -> list[str]:
    """The columns named for a toxin, or with a mass per mass of flesh as their unit."""
    found = [
        column
        for column in table.cells
        if (NAMES.search(column) or PER_FLESH.search(table.units[column]))
        and table.cells[column].str.match(r"(?i)\s*([<>]|\.?\d|n\.?d\b)").any()
        and not (has_count_unit(table, column) or CLOCK.search(column))
    ]
    if not found and table.matching(headers.UNITS) and (column := table.find("count")):
        units = table.with_role("count", column).row_units("count").unique()
        return [column] if len(units) and all(map(PER_FLESH.search, units)) else []
    return found


def is_toxin_table(table: Table) -> bool:
    """Whether it has toxins, and no column that counts cells."""
    if not (toxins := toxin_columns(table)):
        return False
    counted = table.find("count") not in (None, *toxins) or table.find("bloom") or table.find("points")
    return not (counted or any(has_count_unit(table, column) for column in table.cells))


def refuse_toxins(table: Table, species: str) -> None:
    toxins = toxin_columns(table)
    own_counts = any(is_species(column, species) for column in table.cells if column not in toxins)
    if not toxins or own_counts:
        return
    named = table.find("species") and any(is_species(name, species) for name in table.typed("species").unique())
    if table.find("count") in toxins or (is_toxin_table(table) and not named):
        raise HabcastError(
            f"{table.name}, column {toxins[0]!r}: these are toxin results, and the study forecasts cells of {species}. "
            f"Take the file out of {table.setting('files')}, or forecast the toxin with `habcast init --target`."
        )


def read_toxin(table: Table, column: str) -> pd.DataFrame:
    """Each row's `value`, `bound` and `unit`. The value is NaN where missing, and infinite where it is no number."""
    table.consulted.add(column)
    view = table.with_role("count", column)
    return read_bounded(view, "count").assign(unit=view.row_units("count"))
