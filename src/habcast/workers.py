"""Run independent jobs on a process per core, or on a Dask cluster."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from joblib import cpu_count

from habcast.config.study import Compute
from habcast.errors import HabcastError
from habcast.garbage import collect_seldom

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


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
    try:
        for _ in range(count if prepare else 0):
            pool.submit(int)
        yield pool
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


def _exit_with(parent: int) -> None:
    """A killed stage must not leave workers behind."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
