"""Share a replay between copies of this process. They start at once, with all the data and models that it holds."""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from habcast.config.study import Compute
from habcast.workers import processes, start_worker, watched

_inherited: list[Callable[[Any], Any]] = []  # in a copy, its job


def fork_count(compute: Compute) -> int:
    """Only on Linux do the system's own libraries survive a fork."""
    return processes(compute) if sys.platform == "linux" else 1


def map_forked[Item, Result](job: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    """The results come in the order of the items."""
    with watched(ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (job,))) as pool:
        yield from pool.map(_run, items)


def _start(job: Callable[[Any], Any]) -> None:
    _inherited.append(job)
    gc.freeze()  # a search for garbage would make it copy all the memory that it shares
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops them all
    start_worker()


def _run(item: object) -> Any:
    return _inherited[-1](item)
