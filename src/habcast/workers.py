"""Run independent jobs on a process per core, or on a Dask cluster."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import cpu_count

from habcast.config.study import Compute
from habcast.errors import HabcastError
from habcast.garbage import collect_seldom

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_inherited: list[Callable[[Any], Any]] = []  # in a forked worker, its job


@contextmanager
def workers(compute: Compute, *, prepare: Callable[[], None] | None = None) -> Iterator[Executor]:
    """An executor. Jobs take absolute paths, since cluster workers share the disk but not the working folder.

    With `prepare`, local workers start at once and run it, so that slow imports overlap the caller's own work.
    """
    if compute.scheduler:
        from distributed import Client

        try:
            client = Client(compute.scheduler, timeout=20)
        except OSError as error:
            raise HabcastError(
                f"No Dask scheduler answers at {compute.scheduler}. Start it, or clear compute.scheduler."
            ) from error
        with client:
            yield client.get_executor(pure=False)
        return
    os.environ.update(ONE_THREAD)
    count, others = compute.processes or cpu_count(), set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (os.getpid(), prepare))
    with _watched(pool, others):
        for _ in range(count if prepare else 0):
            pool.submit(int)
        yield pool


@contextmanager
def _watched(pool: Executor, others: set[multiprocessing.process.BaseProcess]) -> Iterator[None]:
    """Explain a worker's death, and leave none behind. `others` are the children that are not the pool's."""
    try:
        yield
    except BrokenProcessPool as error:
        raise HabcastError(
            "A worker process died, perhaps for lack of memory. Lower compute.processes and run again: "
            "finished work is kept."
        ) from error
    finally:
        # Workers hold no state, and TensorFlow takes a second to leave politely.
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        pool.shutdown(cancel_futures=True)


def _start(parent: int, prepare: Callable[[], None] | None) -> None:
    collect_seldom()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if prepare:
        prepare()


def fork_count(compute: Compute) -> int:
    """How many processes `map_forked` may use. Only on Linux do the system's own libraries survive a fork."""
    return (compute.processes or cpu_count()) if sys.platform == "linux" else 1


def map_forked[Item, Result](job: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    """In order, from copies of this process. They start at once, with all that it has loaded."""
    inherit = partial(_inherited.append, job)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (os.getpid(), inherit))
    with _watched(pool, others):
        yield from pool.map(_run_inherited, items)


def _run_inherited(item: object) -> Any:
    return _inherited[-1](item)


def _exit_with(parent: int) -> None:
    """A killed stage must not leave workers behind."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
