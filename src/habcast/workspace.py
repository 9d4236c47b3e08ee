"""A workspace: its settings, and where everything in it lives."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from habcast.config.params import Params, load_params
from habcast.errors import NoWorkspace
from habcast.grid.coast import Coast, Shore, load_coast

PACKAGE = Path(__file__).parent
# A wheel carries the workspace files inside the package; a checkout has them at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]


def find_root(start: Path | None = None) -> Path:
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents) if start.exists() else ():
        if (folder / "params.yaml").is_file():
            return folder
    raise NoWorkspace(f"{start} is not in a workspace: no params.yaml. Make one with `habcast init`.")


@dataclass(frozen=True)
class Workspace:
    root: Path
    params: Params

    @classmethod
    def open(cls, start: Path | None = None) -> Workspace:
        """The workspace that holds `start`, or the current folder."""
        root = find_root(start)
        return cls(root, load_params(root / "params.yaml"))

    def label(self, path: Path) -> str:
        """A file's name in messages and records."""
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def expectations(self) -> Path:
        return self.root / "expectations"

    @property
    def build(self) -> Path:
        """Stage outputs, versioned by DVC."""
        return self.root / "build"

    @property
    def ingested(self) -> Path:
        return self.build / "ingested"

    @property
    def checked(self) -> Path:
        return self.build / "daily"

    @property
    def region(self) -> Path:
        """The cubes of the whole grid, one for each season."""
        return self.build / "region"

    @property
    def pool(self) -> Path:
        return self.build / "pool"

    def region_cube(self, year: int) -> Path:
        return self.region / f"{year}.nc"

    def cube(self, domain: str) -> Path:
        return self.build / "cubes" / f"{domain}.nc"

    def hindcast(self, domain: str) -> Path:
        return self.model(domain) / "bundle/hindcast.nc"

    def model(self, domain: str) -> Path:
        return self.build / "models" / domain

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def cache(self) -> Path:
        """Work that outlives a stage's rerun, keyed by content. Safe to delete."""
        return self.root / ".cache"

    @property
    def shore(self) -> Shore | None:
        """What tells a position inland. A sampled station is on water, whatever the coastline says."""
        return None if self.params.labels.at_stations else self.coast.shore

    @cached_property
    def coast(self) -> Coast:
        return load_coast(self.params.grid.region, self.cache)
