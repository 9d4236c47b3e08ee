"""A source's readings on disk: a table of them, their grids, and their values end to end as float32."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from habcast.files import read_json, write_json
from habcast.sources.fields.blocks import ROW, Block

TABLE, GRIDS, VALUES = "readings.parquet", "grids.json", "values.f4"
SUMMARY = ["reading", "variable", "time", "file", "low", "high", "valid_cells"]
SAME_DEGREES = 1e-3  # one grid, written in single precision or in the other longitude convention
Grid = tuple[np.ndarray, np.ndarray]


def write_values(blocks: Iterable[tuple[str, Block]], folder: Path) -> pd.DataFrame:
    """Store blocks, each given with its file's name, holding one at a time. Returns the table for `write_table`."""
    folder.mkdir()
    grids: list[Grid] = []
    numbers: dict[tuple[bytes, bytes], int] = {}
    files: dict[str, int] = {}
    rows, ranges, places = bytearray(), bytearray(), []
    with (folder / VALUES).open("wb") as stream:
        for file, block in blocks:
            if (key := (block.lat.tobytes(), block.lon.tobytes())) not in numbers:
                numbers[key] = _number(block, grids)
            places.append((len(block.rows), files.setdefault(file, len(files)), numbers[key], block.values[0].nbytes))
            rows += block.rows.tobytes()
            ranges += _ranges(block.values).tobytes()
            stream.write(block.values.tobytes())
    counts, *columns = np.array(places, int).reshape(-1, 4).T
    file_codes, grid, size = (np.repeat(column, counts) for column in columns)
    stored = np.frombuffer(rows, ROW)
    names, name_codes = np.unique(stored["name"], return_inverse=True)
    table = pd.DataFrame({key: stored[key] for key in ROW.names or () if key != "name"}).assign(
        variable=pd.Categorical.from_codes(name_codes, names.astype(str)),
        file=pd.Categorical.from_codes(file_codes, list(files)),
        grid=grid,
        offset=size.cumsum() - size,
        **_range_columns(np.frombuffer(ranges).reshape(-1, 3)),
    )
    write_json(folder / GRIDS, [[lat.tolist(), lon.tolist()] for lat, lon in grids])
    return table


def write_table(table: pd.DataFrame, folder: Path) -> None:
    table.assign(reading=np.arange(len(table))).to_parquet(folder / TABLE, index=False)


def read_store(folder: Path) -> tuple[pd.DataFrame, list[Grid]]:
    return pd.read_parquet(folder / TABLE), [(np.array(lat), np.array(lon)) for lat, lon in read_json(folder / GRIDS)]


def summarise_fields(folder: Path) -> pd.DataFrame:
    """A row per stored reading. `time` is UTC; `low` and `high` are NaN where no cell has a value."""
    return pd.read_parquet(folder / TABLE, columns=SUMMARY).astype({"variable": "str", "file": "str"})


def summarise(readings: xr.Dataset) -> pd.DataFrame:
    """As `summarise_fields`, for readings in memory."""
    columns = {"variable": readings["name"].values, "time": readings["time"].values, "file": readings["file"].values}
    ranges = _range_columns(_ranges(readings["value"].values))
    return pd.DataFrame({"reading": np.arange(readings.sizes["reading"]), **columns, **ranges})


def _ranges(values: np.ndarray) -> np.ndarray:
    cells = values.reshape(len(values), -1)
    ranges = np.fmin.reduce(cells, axis=1), np.fmax.reduce(cells, axis=1), (~np.isnan(cells)).sum(axis=1)
    return np.stack(ranges, axis=1, dtype=float)


def _range_columns(ranges: np.ndarray) -> dict[str, np.ndarray]:
    return {"low": ranges[:, 0], "high": ranges[:, 1], "valid_cells": ranges[:, 2].astype(int)}


def _number(block: Block, grids: list[Grid]) -> int:
    """The block's place among `grids`, to which a new one is added."""
    for number, (lat, lon) in enumerate(grids):
        if (len(lat), len(lon)) == block.values.shape[1:]:
            apart = max(np.abs(lat - block.lat).max(), np.abs(lon - block.lon).max())
            if apart < SAME_DEGREES:
                return number
    grids.append((block.lat, block.lon))
    return len(grids) - 1
