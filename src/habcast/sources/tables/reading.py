"""Find the table in a file: its sheet, header, units and records."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

import pandas as pd

from habcast.config.tables import Layout
from habcast.errors import HabcastError
from habcast.sources.tables import headers, ndbc
from habcast.sources.tables.formats import HEAD, SPACES, Grid, Rows, read_grids
from habcast.sources.tables.slips import few
from habcast.sources.tables.table import Table

TOTAL = r"(?i)((grand |sub)?totals?|sum|mean|average|합 ?계|총 ?계|소 ?계|평 ?균):?"
MAX_COLUMNS = 2000


def read_table(
    path: Path,
    layout: Layout | None = None,
    *,
    name: str = "",
    source: str = "",
    notes: bool = True,
    strays: bool = False,
) -> Table:
    """Read a table as text. Rows that are not records are left out and counted in `Table.skipped`.

    `name` stands for the file in messages, and `source` for its block in params.yaml. With `notes`, a row that
    holds nothing but one cell of words is a note, not a record. With `strays`, a few rows may have more cells than
    there are headers, and are listed in `Table.ragged`.
    """
    layout, name = layout or Layout(), name or str(path)
    given = {headers.squeezed(header) for role in layout.columns for header in layout.headers(role) or ()}
    score = partial(_best_header, given=given)
    try:
        grids = read_grids(path, score)
    except ValueError as error:
        raise HabcastError(f"{name} cannot be read as a table: {str(error).strip()}.") from error
    except OSError as error:
        raise HabcastError(f"{name} cannot be read: {error.strerror}.") from error

    chosen = [grid for grid in grids if layout.sheet in (None, grid.sheet) or not grid.sheet]
    if not chosen:
        raise HabcastError(f"{name} has no sheet {layout.sheet!r}, only {', '.join(grid.sheet for grid in grids)}.")
    scored = [(score(grid.cells.head(HEAD).to_numpy().tolist()), grid) for grid in chosen]
    (known, words, position), grid = max(scored, key=lambda pair: pair[0])
    table = Table(name, source, layout, grid.separator)
    rivals = [other.sheet for rating, other in scored if rating[0] == known and len(other.cells) > 1 - rating[2]]
    if known and len(rivals) > 1:
        raise HabcastError(
            f"{name} has such a table on several sheets: {', '.join(rivals)}. "
            f"Save each as a file, or name one in {table.setting('sheet')}."
        )
    table.skipped["rows of other sheets"] = sum(len(other.cells) for other in grids if other is not grid)
    if words:
        _fill(table, grid, -position, notes, strays)
        ndbc.translate(table)
    elif (grid.cells.map(str.strip) != "").any(axis=None):
        raise HabcastError(f"{name} has no header in its first {HEAD} rows. Add a row that names the columns.")
    table.skipped = +table.skipped
    return table


def _best_header(rows: Rows, given: set[str]) -> tuple[int, int, int]:
    """Of the likeliest header: its known names, its cells of words, and minus its position."""
    best = (0, 0, 0)
    for position, row in enumerate(rows):
        words = [cell for cell in row[:MAX_COLUMNS] if re.match(r"\W*[^\W\d]", cell[:20])]
        if len(words) > best[0] or (words and not best[1]):
            known = sum(headers.squeezed(cell) in given or headers.matches(cell, headers.ANY_ROLE) for cell in words)
            best = max(best, (known, len(words), -position))
    return best


def _fill(table: Table, grid: Grid, position: int, notes: bool, strays: bool) -> None:
    if grid.cells.shape[1] > MAX_COLUMNS:
        raise HabcastError(f"{table.name} has over {MAX_COLUMNS:,} columns. Keep only those that are needed.")
    names = [cell.strip().lstrip("\ufeff") for cell in grid.cells.iloc[position]]
    body = grid.cells.iloc[position + 1 :]
    table.skipped["title rows"] = position
    units = [""] * len(names)
    if len(body) and headers.is_units_row(body.iloc[0].tolist()):
        units, body = [headers.plain(cell).strip("()[]-") for cell in body.iloc[0]], body.iloc[1:]
        table.skipped["units rows"] = 1

    text = pd.DataFrame({column: body[column].str.strip() for column in body})
    filled = text != ""
    count, first = filled.sum(axis="columns"), text[0]
    for column in text.columns[1:]:
        if (blank := first == "").any():
            first = first.mask(blank, text[column])
    left = pd.Series(True, body.index)
    for reason, rows in {
        "blank rows": (count == 0) | _all(text, first.str.fullmatch("[-=_`]+"), "[-=_`]*"),
        "repeated headers": (text == names).all(axis="columns"),
        "total rows": first.str.fullmatch(TOTAL),
        "notes": (first.str.match("#[ #]") | (count == 1) & first.str.match(r"\D")) & notes,
    }.items():
        table.skipped[reason] = int((rows & left).sum())
        left &= ~rows

    used = filled[left].any()
    last = max(column for column, header in enumerate(names) if header)
    if grid.separator == SPACES and (uneven := count[left] != last + 1).any():
        raise HabcastError(
            f"{table.name}, row {uneven.idxmax()}: its values are parted by spaces, and there are {last + 1} headers "
            f"but {count[uneven.idxmax()]} values. Complete the row, or save the table as CSV."
        )
    # An unquoted separator inside a value pushes the rest of its row to the right.
    if grid.separator and (beyond := filled.loc[left, last + 1 :].any(axis="columns")).any():
        if not (strays and few(beyond)):
            raise HabcastError(
                f"{table.name}, row {beyond.idxmax()}: there are more cells than headers. "
                f"Name every column, and put quotes around any value that holds a {grid.separator!r}."
            )
        table.ragged, used[last + 1 :] = beyond.index[beyond].tolist(), False
    seen: Counter[str] = Counter()
    kept = {}
    for column, header in enumerate(names):
        if header or used[column]:
            # Trailing spaces keep equal headers apart while both still match their role.
            label = header + " " * seen[header] if header else f"column {column + 1}"
            seen[header] += 1
            kept[label] = body.loc[left, column]
            own = headers.split(header)[1]
            table.units[label] = own if headers.UNIT.fullmatch(own) else units[column] or own
    table.cells = pd.DataFrame(kept)


def _all(text: pd.DataFrame, rows: pd.Series, pattern: str) -> pd.Series:
    """Those of `rows` in which every cell matches."""
    return rows & text.apply(lambda cells: cells.str.fullmatch(pattern)).all(axis="columns") if rows.any() else rows
