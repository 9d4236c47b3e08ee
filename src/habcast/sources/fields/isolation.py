"""Read files in a child process, since ecCodes and HDF5 answer some damage by aborting or by looping for ever."""

import faulthandler
import multiprocessing
import os
import signal
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from habcast.errors import HabcastError

# A fork takes milliseconds and keeps what is imported. Windows has to start afresh.
START = "fork" if hasattr(os, "fork") else "spawn"
PATIENCE_SECONDS, SECONDS_PER_MB = 60, 2  # far longer than a sound file takes
STDERR = 2


class File(NamedTuple):
    path: Path
    label: str
    key: str = ""  # changes with the file, by the signs that DVC goes by


def isolated[T](job: Callable[[File], T], files: Sequence[File]) -> list[T | HabcastError]:
    """The job's result for each file, or the reason why it has none. One child serves until a file ends it."""
    results: list[T | HabcastError] = []
    while len(results) < len(files):
        results += _in_child(job, files[len(results) :])
    return results


def _in_child[T](job: Callable[[File], T], files: Sequence[File]) -> Iterator[T | HabcastError]:
    context: Any = multiprocessing.get_context(START)
    receiver, sender = context.Pipe(duplex=False)
    with receiver, tempfile.TemporaryDirectory(prefix="habcast-") as scratch:
        child = context.Process(target=_serve, args=(job, files, receiver, sender, scratch))
        # A Dask worker is a daemon, which may start no child in case it orphans one. Ours ends with its pipe.
        multiprocessing.current_process().daemon = False
        with sender:
            child.start()
        try:
            for number, file in enumerate(files):
                if not receiver.poll(_patience(file.path)):
                    yield _broken("the decoder never finished it")
                    return
                try:
                    result = receiver.recv()
                except EOFError, OSError:
                    if number == 0:  # otherwise an earlier file may have done the harm, so this one gets a new child
                        yield _broken("the decoder crashed on it")
                    return
                if isinstance(result, Exception) and not isinstance(result, HabcastError):
                    raise result
                yield result
        finally:
            child.kill()
            child.join()


def _serve[T](
    job: Callable[[File], T], files: Sequence[File], receiver: Connection, sender: Connection, scratch: str
) -> None:
    receiver.close()
    tempfile.tempdir = scratch  # which the parent removes, even after a crash
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The libraries' last words name no file, and would bury the reason that does.
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), STDERR)
    try:
        for file in files:
            try:
                sender.send(job(file))
            except HabcastError as error:
                sender.send(error)
    except Exception as error:  # no fault of the file: the parent raises it
        error.add_note(f"While reading {file.label}:\n{traceback.format_exc()}")
        sender.send(error)
    finally:
        os._exit(0)  # the exit handlers and open files are the parent's


def _patience(path: Path) -> float:
    return PATIENCE_SECONDS + SECONDS_PER_MB * (path.stat().st_size / 1e6 if path.exists() else 0)


def _broken(what: str) -> HabcastError:
    return HabcastError(f"it is damaged: {what}. Delete the file and download it again.")
