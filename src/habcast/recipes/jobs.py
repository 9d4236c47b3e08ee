"""Fits run on workers and are kept on disk, so an interrupted or repeated search trains nothing twice."""

import shutil
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from habcast.files import atomic, file_hash, fingerprint
from habcast.fingerprints import fitting_code

Arrays = dict[str, np.ndarray]


class Jobs:
    """Each result is named by the data, the code, the job and its arguments, so none is ever taken for another's."""

    def __init__(self, executor: Executor, cache: Path, data: Iterable[Path], *settings: Any) -> None:
        self.data = fingerprint([file_hash(path) for path in data])
        self.key = fingerprint(self.data, fitting_code(), version("keras"), settings)
        self.executor, self.folder = executor, cache / self.key
        for outdated in set(cache.glob("*")) - {self.folder}:
            shutil.rmtree(outdated, ignore_errors=True)
        self._futures: dict[Path, Future[Path]] = {}
        self._lock = threading.Lock()

    def submit(self, job: str, **arguments: Any) -> Future[Path]:
        """Start `module.function` of this package, unless its result exists. The caller needs no TensorFlow."""
        target = self.folder / f"{fingerprint(job, arguments)}.npz"
        with self._lock:
            if target not in self._futures:
                if target.exists():
                    self._futures[target] = Future()
                    self._futures[target].set_result(target)
                else:
                    self._futures[target] = self.executor.submit(_store, job, arguments, target)
            return self._futures[target]


def call(job: str, arguments: Mapping[str, Any]) -> Any:
    module, function = job.rsplit(".", 1)
    return getattr(import_module(f"{__package__}.{module}"), function)(**arguments)


def _store(job: str, arguments: Mapping[str, Any], target: Path) -> Path:
    save_arrays(target, call(job, arguments))
    return target


def save_arrays(target: Path, arrays: Mapping[str, Any]) -> None:
    with atomic(target) as path:
        np.savez(path, **arrays)


def load_arrays(path: Path) -> Arrays:
    with np.load(path) as stored:
        return dict(stored)


def pack(weights: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([weight.ravel() for weight in weights])


def unpack(flat: np.ndarray, shapes: list[tuple[int, ...]]) -> list[np.ndarray]:
    pieces = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
