"""Write tables for people to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from habcast.files import atomic


def write_csv(target: Path, table: pd.DataFrame) -> None:
    """Korean text opens properly in Excel, and no text runs as a formula."""
    with atomic(target) as path:
        table.map(_inert).rename(columns=_inert).to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def as_typed(column: pd.Series) -> pd.Series:
    """A column of text that `write_csv` wrote, without the marks that keep it from running."""
    return column.map(lambda text: text[1:] if _inert(text[1:]) == text else text)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell
