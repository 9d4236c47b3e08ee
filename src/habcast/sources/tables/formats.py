"""Turn a file into grids of text, one for each sheet."""

import bz2
import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from datetime import datetime, time
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

MAX_BYTES = 250_000_000  # of a file, and of what a workbook unpacks to
MAX_CELLS = 50_000_000
HEAD = 200  # the header must be among this many first rows
ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
SEPARATORS, SPACES = ",\t;|", " "
ZIP, GZIP, BZIP2 = b"PK\x03\x04", b"\x1f\x8b\x08", b"BZh9"

Rows = list[list[str]]


class Grid(NamedTuple):
    sheet: str
    cells: pd.DataFrame  # text, indexed by row number from 1
    separator: str = ""


def read_grids(path: Path, score: Callable[[Rows], Any]) -> list[Grid]:
    """The format is told from the content. `score` rates first rows, which picks the separator of a text file.

    Raises ValueError for a file that is no table.
    """
    _limit(path.stat().st_size, MAX_BYTES, "bytes")
    data = _unpacked(path.read_bytes())
    if data.startswith(b"PAR1"):
        return [_parquet(data)]
    if data.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        return _workbook(data)
    return [_text(data, score)]


def _unpacked(data: bytes) -> bytes:
    """The file inside a gzip, bzip2 or zip file. Anything else, a workbook included, stays as it is."""
    try:
        if data.startswith((GZIP, BZIP2)):
            stream: Any = (gzip.open if data.startswith(GZIP) else bz2.open)(io.BytesIO(data))
        elif data.startswith(ZIP):
            archive = zipfile.ZipFile(io.BytesIO(data))
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
            if {"[Content_Types].xml", "mimetype"} & set(names):
                return data
            if len(names) != 1:
                raise ValueError(f"it is an archive of {len(names)} files. Unpack it, and keep the tables")
            stream = archive.open(names[0])
        else:
            return data
        unpacked = stream.read(MAX_BYTES + 1)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"it is damaged or locked ({error}). Save or download it again") from error
    _limit(len(unpacked), MAX_BYTES, "bytes or more unpacked")
    return unpacked


def _limit(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(f"it has {size:,} {what}, and the limit is {limit:,}. Split it into several files")


def _numbered(cells: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    return cells.fillna("").set_axis(range(first, first + len(cells))).set_axis(range(cells.shape[1]), axis="columns")


def _text(data: bytes, score: Callable[[Rows], Any]) -> Grid:
    from charset_normalizer import from_bytes

    # Bytes that are valid UTF-8 are UTF-8, however plausible they look in another encoding.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    decoded = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise ValueError("it is not text in UTF-8, UTF-16, CP949 or Windows-1252. Save it as CSV UTF-8")
    if not text.strip():
        return Grid("", pd.DataFrame())
    lines = list(islice(io.StringIO(text[:1_000_000], newline=None), HEAD))
    # The csv module refuses long cells, and only the shape of these rows matters.
    heads = {mark: _head([line[:100_000] for line in lines], mark) for mark in SEPARATORS}
    separator = max(heads, key=lambda mark: score(heads[mark]))
    if _is_spaced(lines, separator):
        separator, heads[SPACES] = SPACES, [line.split() for line in lines]
    width = max(map(len, heads[separator])) + 1
    _limit(width * max(text.count("\n"), text.count("\r")), MAX_CELLS, "cells")
    cells = pd.read_csv(
        io.StringIO(text, newline=None),
        sep=r"\s+" if separator == SPACES else separator,
        names=range(width),
        index_col=False,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    return Grid("", _numbered(cells), separator)


def _is_spaced(lines: list[str], separator: str) -> bool:
    """Whether most lines are several values with only spaces between them."""
    filled = [line for line in lines if line.strip()]
    spaced = [line for line in filled if separator not in line and re.search(r"\d +[-+.]?\d", line)]
    return 2 * len(spaced) >= len(filled) or (bool(spaced) and not any(separator in line for line in filled))


def _head(lines: list[str], separator: str) -> Rows:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError("a quotation mark in its first rows is never closed") from error


def _workbook(data: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            _limit_archive(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = []
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            _limit(sheet.total_height * sheet.total_width, MAX_CELLS, "cells")
            rows = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
            # A cell merged down over rows, such as a bulletin's date, belongs to each of them.
            for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:
                    row[column : column + 1] = rows[top][column : column + 1]
            grids.append(Grid(name, _numbered(pd.DataFrame(rows, dtype=str))))
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"the workbook is damaged or locked ({error}). Save it again") from error
    return grids


def _limit_archive(archive: zipfile.ZipFile) -> None:
    """Calamine allocates a sheet's whole rectangle, so one cell typed in a far corner would abort the process."""
    _limit(sum(part.file_size for part in archive.infolist()), MAX_BYTES, "bytes unpacked")
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            columns, rows = set(), 0
            for cell in re.finditer(rb'<c r="([A-Z]{1,3})(\d{1,9})"', archive.read(name)):
                columns.add(cell[1])
                rows = max(rows, int(cell[2]))
            widths = (reduce(lambda width, letter: 26 * width + letter - 64, column, 0) for column in columns)
            _limit(rows * max(widths, default=0), MAX_CELLS, "cells up to its last one")


def _shown(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def _parquet(data: bytes) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        _limit(file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
        frame = file.read().to_pandas(ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged ({error})") from error
    header = pd.DataFrame([frame.columns], columns=frame.columns, dtype=str)
    return Grid("", _numbered(pd.concat([header, frame.astype(str)]), first=0))
