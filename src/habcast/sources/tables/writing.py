"""Write tables for people to open in a spreadsheet."""

import csv
import io
from pathlib import Path

import pandas as pd

from habcast.files import atomic

FORMULA_STARTS = tuple("=+-@＝＋－＠")


def write_csv(target: Path, table: pd.DataFrame) -> None:
    with atomic(target) as path:
        path.write_bytes(csv_bytes(table))


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Korean text opens properly in Excel, and no text runs as a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, table.columns))
    writer.writerows(zip(*(_cells(column) for _, column in table.items()), strict=True))
    return text.getvalue().encode("utf-8-sig")


def _cells(column: pd.Series) -> list[object]:
    cells = (column.astype("str") if column.dtype.kind == "M" else column).to_numpy(object, na_value="").tolist()
    if column.dtype.kind == "O" and any(cell is not _inert(cell) for cell in set(cells)):
        return list(map(_inert, cells))
    return cells


def as_typed(column: pd.Series) -> pd.Series:
    """A column of text that `csv_bytes` wrote, without the marks that keep it from running."""
    return column.map(lambda text: text[1:] if _inert(text[1:]) == text else text)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
