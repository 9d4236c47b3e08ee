"""Run independent jobs on a process per core, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing import forkserver

from joblib import cpu_count

from habcast.config.study import Compute
from habcast.errors import HabcastError
from habcast.garbage import ONE_THREAD, REUSE_MEMORY, collect_seldom


def processes(compute: Compute) -> int:
    return compute.processes or cpu_count()


@contextmanager
def workers(compute: Compute, *, preload: Sequence[str] = ()) -> Iterator[Executor]:
    """An executor. Jobs take absolute paths, since cluster workers share the disk but not the working folder.

    Where workers are forked from a server, as on Linux, it imports the `preload` modules once while the caller goes on.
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
    os.environ.update(ONE_THREAD | REUSE_MEMORY)
    if multiprocessing.get_start_method() == "forkserver":
        forkserver.set_forkserver_preload(list(preload))
        forkserver.ensure_running()
    with watched(ProcessPoolExecutor(processes(compute), initializer=start_worker)) as pool:
        yield pool


@contextmanager
def watched(pool: Executor) -> Iterator[Executor]:
    """Explain a worker's death, and leave no worker behind. The pool must not have started any yet."""
    others = set(multiprocessing.active_children())
    try:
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


def start_worker() -> None:
    collect_seldom()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed stage must not leave workers behind."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
