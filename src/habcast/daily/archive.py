"""forecasts/: `DAY/` holds a day's newest issue, and `earlier/DAY/N/` each one that it replaced. Nothing is deleted."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from filelock import FileLock

from habcast.errors import HabcastError
from habcast.files import PARTIAL, atomic, read_json
from habcast.grid.cubes import load_netcdf
from habcast.grid.lattice import Box
from habcast.sources.tables.writing import as_typed
from habcast.workspace import Workspace

FORMAT = 2  # of the layout, issue.json, forecast.nc and verification/. Format 1 has no places.csv.
FOLDER = "forecasts"
LOCK_POLL_SECONDS = 0.003  # about as long as the processes of a replay keep each other waiting
RECORD, MAPS, PLACES, AREAS = "issue.json", "forecast.nc", "places.csv", "areas.geojson"
REAL_TIME, REPLAY, TRAINING = KINDS = "real time", "replay", "replay of training days"


@dataclass(frozen=True)
class Issue:
    folder: Path
    day: pd.Timestamp
    number: int
    kind: str
    state: str
    box: Box
    radius_km: float  # of its sites

    @classmethod
    def read(cls, folder: Path) -> Issue:
        with readable(folder / RECORD):
            record = read_versioned(folder / RECORD)
            day, box = pd.Timestamp(record["issue_date"]), Box(**record["box"])
            return cls(
                folder, day, record["issue"], record["kind"], record["state"], box, record.get("site_radius_km", 0)
            )

    def places(self) -> pd.DataFrame | None:
        if not (path := self.folder / PLACES).exists():
            return None
        with readable(path):
            table = pd.read_csv(
                path,
                dtype={"site": str, "band": str},
                keep_default_na=False,
                na_values=dict.fromkeys(("probability", "lat", "lon"), ""),
            )
            return table.assign(site=as_typed(table.site))

    def maps(self) -> xr.Dataset:
        with readable(self.folder / MAPS):
            return load_netcdf(self.folder / MAPS)


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HabcastError(f"{path} cannot be read ({error}). Restore it, or move its folder away.") from error


def read_versioned(path: Path) -> dict[str, Any]:
    content = read_json(path)
    if content["format"] > FORMAT:
        raise HabcastError(f"{path} has format {content['format']}. Upgrade habcast to open it.")
    return content


@dataclass(frozen=True)
class Archive:
    root: Path

    @property
    def verification(self) -> Path:
        return self.root / "verification"

    def newest(self, day: pd.Timestamp) -> Path:
        return self.root / f"{day:%Y-%m-%d}"

    def days(self) -> list[pd.Timestamp]:
        names = {path.name for folder in (self.root, self.root / "earlier") for path in folder.glob("????-??-??")}
        return list(pd.to_datetime(sorted(names), format="%Y-%m-%d", errors="coerce").dropna())

    def issues(self, day: pd.Timestamp) -> list[Issue]:
        """A day's issues that hold a forecast, oldest first."""
        issues = [Issue.read(folder) for folder in self._folders(day).values()]
        return [issue for issue in issues if issue.state != "failed"]

    def next_number(self, day: pd.Timestamp) -> int:
        return max(self._folders(day), default=0) + 1

    @contextmanager
    def new_issue(self, day: pd.Timestamp) -> Iterator[tuple[Path, int]]:
        """A folder to fill and its number. A kill at any point leaves every issue whole, in one place or the other."""
        number, newest = self.next_number(day), self.newest(day)
        with atomic(newest) as folder:
            folder.mkdir()
            yield folder, number
            if newest.exists():
                self._earlier(day).mkdir(parents=True, exist_ok=True)
                newest.rename(self._earlier(day) / str(number - 1))

    def _earlier(self, day: pd.Timestamp) -> Path:
        return self.root / "earlier" / self.newest(day).name

    def _folders(self, day: pd.Timestamp) -> dict[int, Path]:
        folders = {int(path.name): path for path in self._earlier(day).glob("*") if path.name.isdecimal()}
        if self.newest(day).exists():
            folders[max(folders, default=0) + 1] = self.newest(day)
        return dict(sorted(folders.items()))


@contextmanager
def open_archive(workspace: Workspace) -> Iterator[Archive]:
    """The archive, with other forecasts and verifications kept waiting."""
    root = workspace.root / FOLDER
    root.mkdir(exist_ok=True)
    with FileLock(root / ".lock", poll_interval=LOCK_POLL_SECONDS):
        for leftover in root.glob(f"{PARTIAL}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield Archive(root)


def add_issue(workspace: Workspace, day: pd.Timestamp, files_of: Callable[[int], Mapping[str, bytes]]) -> Path:
    """Store the files that `files_of` makes for an issue's number. Nobody waits while they are made."""
    files = files_of(expected := Archive(workspace.root / FOLDER).next_number(day))
    with open_archive(workspace) as archive, archive.new_issue(day) as (folder, number):
        if number != expected:  # another run issued the day meanwhile
            files = files_of(number)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    return archive.newest(day)
