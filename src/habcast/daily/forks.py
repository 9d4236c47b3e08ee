"""Share a replay between copies of this process. They start at once, with all the data and models that it holds."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from joblib import cpu_count

from habcast.config.study import Compute
from habcast.errors import HabcastError

_inherited: list[Callable[[Any], Any]] = []  # in a copy, its job


def fork_count(compute: Compute) -> int:
    """Only on Linux do the system's own libraries survive a fork."""
    return (compute.processes or cpu_count()) if sys.platform == "linux" else 1


def map_forked[Item, Result](job: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    """The results come in the order of the items."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (job,))
    try:
        yield from pool.map(_run, items)
    except BrokenProcessPool as error:
        raise HabcastError(
            "A process of the replay died, perhaps for lack of memory. Lower compute.processes, and run it again."
        ) from error
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[[Any], Any]) -> None:
    _inherited.append(job)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops them all
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: object) -> Any:
    return _inherited[-1](item)
