"""Run independent jobs on a process per core, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from habcast.config.study import Compute
from habcast.errors import HabcastError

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
    pool = ProcessPoolExecutor(
        compute.processes or cpu_count(), initializer=_start, initargs=(os.getpid(), prepare), env=ONE_THREAD
    )
    try:
        if prepare:
            pool.submit(int)
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start(parent: int, prepare: Callable[[], None] | None) -> None:
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if prepare:
        prepare()


def _exit_with(parent: int) -> None:
    """A killed stage must not leave workers behind."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
