"""One file to fetch, and the journal of what has been asked for."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ValidationError

from habcast.config.fetch import Endpoint, Longitudes
from habcast.config.params import Params
from habcast.files import fingerprint
from habcast.sources.download.client import Client

# Archives lag, and bulletins are registered late. Until then, what a service lacks may still come.
SETTLING = timedelta(days=14)
JOURNAL = ".fetched.jsonl"
# ecCodes and HDF5 are not safe for threads, and a reader that forks meanwhile would inherit their locks held.
DECODING = threading.RLock()
HELD = "held"  # beside the target of a revised job, a copy of the file that it will replace


class Area(NamedTuple):
    south: float
    north: float
    west: float
    east: float

    @classmethod
    def of(cls, params: Params) -> Area:
        """The study's region and margin, widened to half degrees so that a small change of grid needs no new files."""
        box, margin = params.grid.region, params.fetch.margin_degrees
        south, west = (math.floor(2 * (edge - margin)) / 2 for edge in (box.south, box.west))
        north, east = (math.ceil(2 * (edge + margin)) / 2 for edge in (box.north, box.east))
        return cls(max(south, -90), min(north, 90), west, east)

    def holds(self, inner: Area) -> bool:
        across = (inner.west - self.west) % 360 + inner.east - inner.west <= self.east - self.west
        return across and self.south <= inner.south and inner.north <= self.north

    def within(self, longitudes: Longitudes) -> Area:
        """The same area, with its western edge in a server's convention."""
        lowest = -180 if longitudes == "-180..180" else 0
        west = (self.west - lowest) % 360 + lowest
        return self._replace(west=west, east=west + self.east - self.west)

    @property
    def square_degrees(self) -> float:
        return (self.north - self.south) * (self.east - self.west)


class Cost(NamedTuple):
    requests: int
    downloaded: float  # bytes
    stored: float
    worst: float  # downloaded, if no archive sends part of a file


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    path: str  # under data/
    time: datetime
    endpoints: Sequence[Endpoint]  # those that should have it, best first
    variables: tuple[str, ...] = ()
    area: Area | None = None
    revised: ClassVar[bool] = False  # whether a complete answer can change while it settles

    @abstractmethod
    def get(self, client: Client, endpoint: Any, target: Path) -> str:
        """Write the checked file and say what it lacks, if anything. The target's folder is scratch space."""

    @abstractmethod
    def cost(self) -> Cost:
        """An estimate, for the first endpoint."""

    def probe(self, client: Client, endpoint: Any, target: Path) -> str:
        """Show that the address works, with as little as can be asked of it. Returns a remark, if there is one."""
        return self.get(client, endpoint, target)

    def keeping(self, held: Collection[str]) -> Self:
        """This job, widened so that the new file loses no variable of the one that it replaces."""
        return replace(self, variables=tuple(dict.fromkeys([*self.variables, *held])))

    @property
    def settling(self) -> timedelta:
        return SETTLING

    @property
    def question(self) -> str:
        """A gap stands only while the same fields are asked of the same addresses."""
        return fingerprint([endpoint.url for endpoint in self.endpoints], self.variables)


class Entry(BaseModel):
    path: str
    stored: bool
    gap: str
    settled: bool
    question: str
    variables: tuple[str, ...]
    area: Area | None


class Journal:
    """Answers are appended a line at a time, and a path's last line counts. Outages are never written."""

    def __init__(self, data: Path, now: datetime, *, retry_gaps: bool) -> None:
        self.data, self.now, self.retry_gaps = data, now, retry_gaps
        self.entries: dict[str, Entry] = {}
        self._lock = threading.Lock()
        if (data / JOURNAL).exists():
            for line in (data / JOURNAL).read_bytes().splitlines():
                with suppress(ValidationError):  # a line torn by a full disk costs one more request
                    entry = Entry.model_validate_json(line)
                    self.entries[entry.path] = entry

    def lacks(self, job: Job) -> bool:
        entry, held = self.entries.get(job.path), (self.data / job.path).exists()
        if entry is None or entry.stored != held:
            return not held or job.revised
        if not set(job.variables) <= set(entry.variables):
            return True
        if job.area and entry.area and not entry.area.holds(job.area):
            return True
        if entry.gap:
            return self.retry_gaps or not entry.settled or entry.question != job.keeping(self.variables(job)).question
        return job.revised and not entry.settled

    def gap(self, job: Job) -> str:
        return entry.gap if (entry := self.entries.get(job.path)) else ""

    def variables(self, job: Job) -> tuple[str, ...]:
        """Those that the stored file was fetched with."""
        entry = self.entries.get(job.path)
        return entry.variables if entry and entry.stored and (self.data / job.path).exists() else ()

    def record(self, job: Job, *, stored: bool, gap: str, complete: bool = True) -> None:
        entry = Entry(
            path=job.path,
            stored=stored,
            gap=gap,
            settled=complete and self.now > job.time + job.settling,
            question=job.question,
            variables=job.variables,
            area=job.area,
        )
        with self._lock, (self.data / JOURNAL).open("a", encoding="utf-8") as stream:
            stream.write("\n" + entry.model_dump_json())
            self.entries[job.path] = entry
