"""Carry out jobs: try each archive in turn, store what passes, and record what is absent."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import track

from habcast.errors import HabcastError
from habcast.files import PARTIAL, atomic, read_json, write_json
from habcast.sources.download.client import Client
from habcast.sources.download.failures import Absent, Incomplete, Outage, Spent
from habcast.sources.download.jobs import HELD, Job, Journal
from habcast.workspace import Workspace


class Fetcher:
    def __init__(self, client: Client, journal: Journal, scratch: Path) -> None:
        self.client, self.journal, self.scratch = client, journal, scratch
        self.fetched: set[str] = set()
        self.failed: dict[str, str] = {}
        self._tried: set[str] = set()
        self._failures_in_a_row: Counter[str] = Counter()
        # Files that failed before go last, so that a few which always fail cannot make a service look down.
        self._suspects_file = scratch.with_name("fetch-failures.json")
        self._suspects = set(read_json(self._suspects_file)) if self._suspects_file.exists() else set()

    def holds(self, job: Job) -> bool:
        return (self.journal.data / job.path).exists()

    def wanted(self, jobs: Sequence[Job]) -> list[Job]:
        """Those still to be tried, in the order in which they will be."""
        lacking = [job for job in jobs if job.path not in self._tried and self.journal.lacks(job)]
        return sorted(lacking, key=lambda job: job.path in self._suspects)

    def run(self, jobs: Sequence[Job], title: str = "", connections: int = 1) -> None:
        """Without a title, no progress is shown."""
        if not (wanted := self.wanted(jobs)):
            return
        self._tried.update(job.path for job in wanted)
        console = Console(stderr=True, quiet=not title)
        to_log = not console.is_terminal
        with ThreadPoolExecutor(connections) as pool:
            try:
                done = pool.map(self._fetch, wanted)
                bar = track(done, title, len(wanted), console=console, transient=True, disable=to_log)
                for count, _ in enumerate(bar, 1):
                    if to_log and (count % 100 == 0 or count == len(wanted)):
                        console.print(f"{title}: {count} of {len(wanted)}")
            except BaseException:
                self.client.stopped.set()
                pool.shutdown(cancel_futures=True)
                raise
        write_json(self._suspects_file, sorted(self._suspects - self.fetched))

    def _fetch(self, job: Job) -> None:
        """A gap needs every archive to say that it lacks the file."""
        job = job.keeping(self.journal.variables(job))
        gap, outage = "no archive in params.yaml covers this time", ""
        for endpoint in job.endpoints:
            host = urlsplit(endpoint.url).hostname
            if self._failures_in_a_row[endpoint.url] >= self.client.settings.give_up_after:
                outage = outage or f"{host}: not asked, after {self.client.settings.give_up_after} failures in a row"
                continue
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                checked = Path(folder) / Path(job.path).name
                if job.revised and self.holds(job):
                    shutil.copyfile(self.journal.data / job.path, checked.with_name(HELD))
                try:
                    lacking = job.get(self.client, endpoint, checked)
                except Spent as error:
                    outage = str(error)
                    break
                except Incomplete as error:
                    lacking, self.failed[job.path] = "", f"{host}: {error}"
                except Outage as error:
                    self._failures_in_a_row[endpoint.url] += 1
                    self._suspects.add(job.path)
                    outage = outage or f"{host}: {error}"
                    continue
                except Absent as error:
                    self._failures_in_a_row[endpoint.url] = 0
                    gap = str(error)
                    continue
                self._failures_in_a_row[endpoint.url] = 0
                with atomic(self.journal.data / job.path) as path:
                    shutil.copyfile(checked, path)
            self.journal.record(job, stored=True, gap=lacking, complete=job.path not in self.failed)
            self.fetched.add(job.path)
            return
        if outage:
            self.failed[job.path] = outage
        else:
            self.journal.record(job, stored=self.holds(job), gap=gap)


@contextmanager
def open_fetcher(workspace: Workspace, journal: Journal) -> Iterator[Fetcher]:
    """The workspace's only fetcher, with whatever a killed one left cleared away."""
    settings, scratch = workspace.params.fetch, workspace.cache / "fetch"
    workspace.cache.mkdir(exist_ok=True)
    try:
        lock = FileLock(workspace.cache / "fetch.lock").acquire(timeout=0)
    except Timeout:
        raise HabcastError("Another `habcast fetch` is running in this workspace. Wait for it to end.") from None
    with lock, httpx.Client() as http:
        for leftover in [scratch, *workspace.data.rglob(f"{PARTIAL}*")]:
            shutil.rmtree(leftover, ignore_errors=True)
        scratch.mkdir()
        workspace.data.mkdir(exist_ok=True)
        yield Fetcher(Client(settings, http), journal, scratch)
