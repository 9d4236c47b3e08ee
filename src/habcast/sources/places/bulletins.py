"""The rows of a source's files, each with the cells that its text names. Cached per file."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from habcast.config.places import PlacesSource
from habcast.errors import HabcastError
from habcast.files import atomic, file_hash, fingerprint
from habcast.sources.places.nifs import reply_table
from habcast.sources.sightings import read_sightings
from habcast.sources.tables import read_table
from habcast.workspace import PACKAGE, Workspace

if TYPE_CHECKING:
    from habcast.sources.places.placer import Placer

ROW = ["date", "finding", "value", "bloom", "report", "problem", "row", "text"]
LOCATION = ["placement", "detail", "cells", "weights", "county_cells", "names", "unknown"]  # see placer.Location
CODE = ("sources/places/*.*", "sources/tables/*.py", "sources/*.py", "evidence/*.py", "grid/*.py")


def settings(workspace: Workspace, name: str) -> PlacesSource:
    source = workspace.params.sources[name]
    assert isinstance(source, PlacesSource)
    return source


def gazetteer_files(workspace: Workspace, name: str) -> dict[str, list[Path]]:
    return {
        layer: sorted(path for path in workspace.data.glob(pattern) if path.is_file() and path.name[0] != ".")
        for layer, pattern in settings(workspace, name).gazetteers
    }


def read_bulletins(workspace: Workspace, name: str, paths: Sequence[Path]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The columns of `ROW` and `LOCATION`, and `file`, by date; and the reason for each file that cannot be read.

    A row that several files hold appears once.
    """
    params, gazetteers = workspace.params, gazetteer_files(workspace, name)
    key = fingerprint(
        [file_hash(path) for pattern in CODE for path in sorted(PACKAGE.glob(pattern))],
        {layer: [file_hash(path) for path in files] for layer, files in gazetteers.items()},
        settings(workspace, name).model_dump(exclude={"files", "optional"}),
        [params.grid.region, params.labels, params.study.timezone],
    )

    @cache
    def placer() -> Placer:
        # Neither SciPy nor the gazetteers are loaded while every file is cached.
        from habcast.sources.places.gazetteer import load_places
        from habcast.sources.places.placer import Placer

        return Placer(load_places(gazetteers), workspace.coast, params.grid.region)

    parts, unreadable = [], {}
    for path in paths:
        shown, stored = (
            workspace.label(path),
            workspace.cache / "places" / f"{fingerprint(key, file_hash(path))}.parquet",
        )
        if not stored.exists():
            try:
                rows = _read_rows(workspace, name, path, shown)
            except HabcastError as error:
                unreadable[shown] = str(error)
                continue
            with atomic(stored) as scratch:
                _placed(rows, placer).to_parquet(scratch)
        if len(rows := pd.read_parquet(stored)):
            parts.append(rows.assign(file=shown))
    rows = _once(pd.concat(parts, ignore_index=True)) if parts else pd.DataFrame(columns=[*ROW, *LOCATION, "file"])
    return rows, unreadable


def _read_rows(workspace: Workspace, name: str, path: Path, shown: str) -> pd.DataFrame:
    if path.suffix.lower() == ".json":
        table = reply_table(path.read_bytes(), shown, name)
    else:
        table = read_table(path, settings(workspace, name), name=shown, source=name, strays=True)
    params, texts = workspace.params, table.typed("place")
    rows = read_sightings(table, params.labels, params.study.timezone, from_text=True)
    return rows.assign(text=texts[rows.row].to_numpy(), bloom=params.rules.is_bloom(rows))[ROW]


def _placed(rows: pd.DataFrame, placer: Callable[[], Placer]) -> pd.DataFrame:
    locations = {text: placer().place(text) for text in rows.text.unique()}
    return rows.join(pd.DataFrame([locations[text] for text in rows.text], columns=LOCATION))


def _once(rows: pd.DataFrame) -> pd.DataFrame:
    """Where files overlap, keep the rows of the one that gives the highest density."""
    rows = rows.sort_values(["date", "value"], ascending=[True, False], kind="stable")
    first = rows.groupby(["date", "report", "finding"], observed=True).file.transform("first")
    return rows[rows.file == first].reset_index(drop=True)
