"""The two installations that are compared, and the folder in which benchmarks keep their workspaces."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parents[1]
RELEASE, RELEASE_PYTHON = "a6e9742", "3.11"  # its pins do not install on today's Python
FOLDER_VARIABLE, DATA_VARIABLE = "HABCAST_BENCH_DIR", "HABCAST_BENCH_DATA"
MEMORY_INTERVAL = 1  # seconds; reading a large process's memory takes some milliseconds


class Unavailable(Exception):
    """A benchmark needs something that this machine lacks."""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of all processes together, with shared pages counted once
    output: str = ""


@dataclass(frozen=True)
class Side:
    name: str
    checkout: Path
    programs: Path

    @property
    def environment(self) -> dict[str, str]:
        path = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        return os.environ | {"PATH": path, "PYTHONPATH": str(self.checkout / "src"), "MLFLOW_DISABLE_TELEMETRY": "true"}

    def run(self, folder: Path, *command: object, exits: Collection[int] = (0,)) -> Cost:
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start, peak, words = time.perf_counter(), 0, list(map(str, command))
            process = subprocess.Popen(words, cwd=folder, env=self.environment, stdout=output, stderr=errors)
            while process.poll() is None:
                try:
                    process.wait(MEMORY_INTERVAL)
                except subprocess.TimeoutExpired:
                    peak = max(peak, _tree_memory(process.pid))
            seconds = time.perf_counter() - start
            output.seek(0)
            errors.seek(0)
            if process.returncode not in exits:
                raise RuntimeError(f"{' '.join(words)} failed in {folder}:\n{(output.read() + errors.read())[-3000:]}")
            return Cost(seconds, peak / 1e9, output.read())


TODAY = Side("today", ROOT, Path(sys.executable).parent)


@cache
def release() -> Side:
    """The release, with its own Python and pinned libraries. It is installed once."""
    checkout = ROOT / "benchmarks/.release"
    if not (checkout / ".venv/installed").exists():
        print(f"Installing {RELEASE} in {checkout}", flush=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
        if archive.returncode:
            raise Unavailable(f"this checkout lacks commit {RELEASE}. Run `git fetch --unshallow`.")
        find = [TODAY.programs / "uv", "python", "find", "--system", "--no-project", RELEASE_PYTHON]
        if not (python := subprocess.run(find, capture_output=True, text=True).stdout.strip()):
            raise Unavailable(f"the release needs Python {RELEASE_PYTHON}. Run `uv python install {RELEASE_PYTHON}`.")
        shutil.rmtree(checkout, ignore_errors=True)
        checkout.mkdir()
        subprocess.run(["tar", "-x"], cwd=checkout, input=archive.stdout, check=True)
        subprocess.run(["make", "install", f"PYTHON={python}"], cwd=checkout, check=True)
    return Side("release", checkout, checkout / ".venv/bin")


def kept_folder() -> Path:
    return Path(os.environ[FOLDER_VARIABLE]).resolve()


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=kept_folder()) as folder:
        yield Path(folder)


def records(name: str) -> Path:
    """Real records, which are their publishers' and are not in the repository."""
    path = Path(os.environ.get(DATA_VARIABLE, ROOT.parent / "shared/data")) / name
    if not path.exists():
        raise Unavailable(f"it needs {path}. Set {DATA_VARIABLE} to the folder that holds {name}.")
    return path.resolve()


def _tree_memory(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total
