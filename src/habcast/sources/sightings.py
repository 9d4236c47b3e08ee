"""Read bloom records: a position on each row, or a bulletin's list of points."""

import re

import numpy as np
import pandas as pd

from habcast.config.study import Labels
from habcast.grid.lattice import Box
from habcast.sources.forms import SIGHTINGS
from habcast.sources.positions import read_positions, refuse_misplaced
from habcast.sources.species import is_species
from habcast.sources.tables import Table, UnitError, headers, numbers

PAIR = r"[\[(]\s*(?P<lon>-?\d{1,9}(?:\.\d+)?)\s*,\s*(?P<lat>-?\d{1,9}(?:\.\d+)?)\s*[\])]"
PER_VOLUME = re.compile(r"(?:cells?|개체수?|세포수?|ind\.?|no\.?|#)?[ .·]*(?:(?:/|per) ?(\w+)|(\w+?) ?\^?[-−]1)")
COUNT_WORDS = re.compile(r"\bcells\b|abundance|density|(?<![a-z])counts?(?![a-z])|밀도|개체", re.IGNORECASE)
YES, NO = (
    ("1", "yes", "y", "true", "present", "o", "유", "있음"),
    ("0", "no", "n", "false", "absent", "x", "무", "없음"),
)
IN_A_LITRE = {"l": 1, "litre": 1, "liter": 1, "ml": 1e3, "cc": 1e3, "millilitre": 1e3, "milliliter": 1e3, "m3": 1e-3}


def read_sightings(
    table: Table, labels: Labels, timezone: str, region: Box | None = None, *, positioned: bool = True
) -> pd.DataFrame:
    """The table in the SIGHTINGS form. Rows that say nothing either way are counted in `table.skipped`.

    A table that is not `positioned` needs no coordinates, and gives one record a row.
    """
    rows = pd.DataFrame({"date": table.times(timezone).dt.normalize()})
    # One mistyped year would make a dead feed look alive.
    if (future := rows.date > pd.Timestamp.now() + pd.Timedelta(days=2)).any():
        raise table.error(future, table.found.get("date") or table.found["day"], "is in the future. Correct it.")
    names = table.text("species") if table.find("species") else pd.Series(labels.species, rows.index)
    ours = names.isin([name for name in names.unique() if is_species(name, labels.species)])
    if table.find("bloom"):
        ours &= _present(table)
    counted = count_column(table, labels.species) is not None
    cells = _cells_per_litre(table) if counted else pd.Series(np.nan, rows.index)
    rows["cells_per_litre"] = cells.where(ours)

    threshold = labels.threshold_cells_per_litre
    if threshold is None:
        # A marked position stands for a bloom even without a count. A bare mention of the species does not.
        rows["bloom"], listed = ours & (cells != 0), ours
        unplaced = ours & (cells > 0) if counted else ours
    elif counted:
        rows["bloom"] = listed = unplaced = ours & (cells >= threshold)
        unknown = (ours & cells.isna()) | ((names == "") & (cells >= threshold))
        table.skipped["rows without a count or species"] += int(unknown.sum())
        rows = rows[~unknown]
    else:
        raise table.lacks("count")

    if not positioned:
        rows = rows.assign(lat=np.nan, lon=np.nan, bloom=unplaced)
    elif table.find("lat") or table.find("lon") or not table.find("points"):
        rows = rows.join(read_positions(table, region))
        rows["bloom"] = rows.bloom.where(rows.lat.notna(), unplaced)
    else:
        # The list belongs to the bulletin and repeats on its rows, so no density is tied to a point.
        points = _points(table, region).join(rows[["date"]].assign(bloom=listed), how="inner").drop_duplicates()
        rows = pd.concat([rows.assign(bloom=unplaced), points]).sort_index(kind="stable")
    rows = rows.assign(inferred=False, confidence=1.0, weight=1.0, file=table.name, row=rows.index)
    return rows[list(SIGHTINGS)].astype(SIGHTINGS).reset_index(drop=True)


def count_column(table: Table, species: str) -> str | None:
    """The column of counts: a usual header, one that names the species, or one that is only a unit."""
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


def per_litre(unit: str) -> float | None:
    """What turns a count in `unit` into cells per litre."""
    match = PER_VOLUME.fullmatch(headers.plain(unit).casefold())
    return IN_A_LITRE.get(match[1] or match[2]) if match else None


def _cells_per_litre(table: Table) -> pd.Series:
    if (factor := per_litre(table.unit("count"))) is None:
        raise UnitError(
            "count",
            f"{table.name}, column {table.column('count')!r}: counts could be in cells/L or cells/mL. "
            f"Put the unit in brackets in the header, or in {table.setting('units.count')}.",
        )
    return table.numbers("count", numbers.count) * factor


def _present(table: Table) -> pd.Series:
    answers = table.text("bloom").str.lower().str.removesuffix(".0")
    if (unclear := ~answers.isin(YES + NO)).any():
        raise table.error(unclear, table.column("bloom"), "is neither yes nor no. Correct it, or remove the row.")
    return answers.isin(YES)


def _points(table: Table, region: Box | None) -> pd.DataFrame:
    lists = table.text("points")
    if (broken := lists.str.replace(PAIR, "", regex=True).str.contains(r"[^\s,;\[\]]")).any():
        problem = "is not a whole list of [longitude,latitude] points. It may have been cut short."
        raise table.error(broken, table.column("points"), problem)
    points = lists.str.extractall(PAIR).astype(float).droplevel("match")
    refuse_misplaced(table.name, points, region)
    return points
