"""The rows of a source's files, each with the cells that its text names. Cached per file."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from habcast.config.places import PlacesSource
from habcast.files import atomic, file_hash, fingerprint
from habcast.sources.places.nifs import reply_table
from habcast.sources.sightings import read_sightings
from habcast.sources.tables import read_table
from habcast.workspace import PACKAGE, Workspace

if TYPE_CHECKING:
    from habcast.sources.places.placer import Placer

ROW = ["date", "bloom", "cells_per_litre", "row", "text"]
PLACEMENT = ["status", "detail", "cells", "weights", "county_cells", "names", "unknown"]  # see placer.Placement
CODE = ("sources/places/*.*", "sources/tables/*.py", "sources/s[ip]*.py", "grid/[cl][oa]*.py")


def settings(workspace: Workspace, name: str) -> PlacesSource:
    source = workspace.params.sources[name]
    assert isinstance(source, PlacesSource)
    return source


def gazetteer_files(workspace: Workspace, name: str) -> dict[str, list[Path]]:
    return {
        layer: sorted(path for path in workspace.data.glob(pattern) if path.is_file() and path.name[0] != ".")
        for layer, pattern in settings(workspace, name).gazetteers
    }


def read_bulletins(workspace: Workspace, name: str, paths: Sequence[Path]) -> pd.DataFrame:
    """The columns of `ROW` and `PLACEMENT`, and `file`, by date. A row that several files hold appears once."""
    params, gazetteers = workspace.params, gazetteer_files(workspace, name)
    key = fingerprint(
        [file_hash(path) for pattern in CODE for path in sorted(PACKAGE.glob(pattern))],
        {layer: [file_hash(path) for path in files] for layer, files in gazetteers.items()},
        settings(workspace, name).model_dump(exclude={"files", "optional"}),
        [params.grid.region, params.labels, params.study.timezone],
    )

    @cache
    def placer() -> "Placer":
        # Neither SciPy nor the gazetteers are loaded while every file is cached.
        from habcast.sources.places.gazetteer import load_places
        from habcast.sources.places.placer import Placer

        return Placer(load_places(gazetteers), workspace.coast, params.grid.region)

    parts = []
    for path in paths:
        shown = path.relative_to(workspace.root).as_posix() if path.is_relative_to(workspace.root) else str(path)
        stored = workspace.cache / "places" / f"{fingerprint(key, file_hash(path))}.parquet"
        if not stored.exists():
            rows = _placed(_read_rows(workspace, name, path, shown), placer)
            with atomic(stored) as scratch:
                rows.to_parquet(scratch)
        if len(rows := pd.read_parquet(stored)):
            parts.append(rows.assign(file=shown))
    return _once(pd.concat(parts, ignore_index=True)) if parts else pd.DataFrame(columns=[*ROW, *PLACEMENT, "file"])


def _read_rows(workspace: Workspace, name: str, path: Path, shown: str) -> pd.DataFrame:
    if path.suffix.lower() == ".json":
        table = reply_table(path.read_bytes(), shown, name)
    else:
        table = read_table(path, settings(workspace, name), name=shown, source=name)
    texts = table.cells[table.column("place")].str.strip()
    # With blank positions, the rows read as any other sightings do.
    table.cells[""], table.units[""] = "", ""
    table.found |= {"lat": "", "lon": ""}
    rows = read_sightings(table, workspace.params.labels, workspace.params.study.timezone)
    return rows.assign(text=texts[rows.row].to_numpy())[ROW]


def _placed(rows: pd.DataFrame, placer: Callable[[], "Placer"]) -> pd.DataFrame:
    placements = {text: placer().place(text) for text in rows.text.unique()}
    return rows.join(pd.DataFrame([placements[text] for text in rows.text], columns=PLACEMENT))


def _once(rows: pd.DataFrame) -> pd.DataFrame:
    """Where files overlap, keep the rows of the one that gives the highest density."""
    rows = rows.sort_values(["date", "cells_per_litre"], ascending=[True, False], kind="stable")
    words = rows.text.str.replace(r"[^0-9A-Za-z가-힣]", "", regex=True)
    first = rows.groupby([rows.date, words, rows.bloom]).file.transform("first")
    return rows[rows.file == first].reset_index(drop=True)
