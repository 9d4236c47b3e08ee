"""What Great Expectations decided. Verdicts are kept, so that it starts only for readings that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from habcast.files import atomic, file_hash, fingerprint
from habcast.observations.suites import Expectation, is_critical, title

SOUND = -1  # in place of the number of the first expectation that a row fails
UNSEEN = -2
ENTRY = np.dtype([("key", "u8"), ("failed", "i4")])


class Outcome(NamedTuple):
    expectation: Expectation
    met: bool
    rows: np.ndarray  # the positions in the batch of those that were unexpected
    error: str = ""  # why it could not be run

    @property
    def stops(self) -> bool:
        return not self.met and is_critical(self.expectation)

    def sentence(self, subject: str, first: str = "") -> str:
        """`first` names the first unexpected row."""
        name = title(self.expectation)
        if self.error:
            return f"Great Expectations cannot run {name} for {subject}: {self.error}. Correct it in expectations/."
        where = f", first at {first}" if first else ""
        return f"{subject} fails {name}{where}. Correct the data, or the suite in expectations/."


class Verdict(NamedTuple):
    outcomes: list[Outcome]  # in the order of the expectations
    report: Any  # Great Expectations' own result

    def first_failed(self, rows: int) -> np.ndarray:
        failed = np.full(rows, SOUND)
        for number, outcome in reversed(list(enumerate(self.outcomes))):
            failed[outcome.rows] = number
        return failed


def ask(batch: pd.DataFrame, expectations: list[Expectation], parameters: Mapping[str, Any]) -> Verdict:
    """Great Expectations takes seconds to import, so that waits for the first question."""
    from habcast.observations.judge import judge

    return judge(batch, expectations, parameters)


def kept_at(folder: Path, suffix: str, *grounds: Any) -> Path:
    """Where to keep verdicts that rest on `grounds`."""
    return folder / f"{fingerprint(_judge_version(), *grounds)}{suffix}"


def forget_others(path: Path) -> None:
    for other in path.parent.glob(f"[!.]*{path.suffix}"):
        if other != path:
            other.unlink(missing_ok=True)


@dataclass(frozen=True)
class Ledger:
    """The verdict of one list of expectations on each row, under a hash of the row."""

    path: Path

    @staticmethod
    def keys(batch: pd.DataFrame) -> np.ndarray:
        return pd.util.hash_pandas_object(batch, index=False).to_numpy()

    def look_up(self, keys: np.ndarray) -> np.ndarray:
        if not len(entries := self._entries()):
            return np.full(len(keys), UNSEEN)
        found = entries[np.searchsorted(entries["key"], keys).clip(max=len(entries) - 1)]
        return np.where(found["key"] == keys, found["failed"], UNSEEN)

    def enter(self, keys: np.ndarray, failed: np.ndarray, *, replace: bool) -> None:
        entries = np.empty(len(keys), ENTRY)
        entries["key"], entries["failed"] = keys, failed
        if not replace:
            entries = np.concatenate([self._entries(), entries])
        with atomic(self.path) as scratch:
            np.save(scratch, entries[np.argsort(entries["key"], kind="stable")])
        forget_others(self.path)

    def _entries(self) -> np.ndarray:
        try:
            return np.load(self.path)
        except OSError, ValueError, EOFError:
            return np.empty(0, ENTRY)


@cache
def _judge_version() -> str:
    code = [file_hash(Path(__file__).with_name(name)) for name in ("batches.py", "judge.py", "verdicts.py")]
    return fingerprint(version("great_expectations"), code)
