"""Progress on stderr, for work that turns out to take a while. A terminal gets a bar, and a log a line now and then."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Protocol

SECONDS_PER_LINE = 2

Advance = Callable[..., None]  # marks one more step as done. It ignores its arguments, and any thread may call it.


class Counted[Item](Iterable[Item], Sized, Protocol): ...


def tracked[Item](items: Counted[Item], title: str) -> Iterator[Item]:
    with progress(title, len(items)) as advance:
        for item in items:
            yield item
            advance()


def progress(title: str, total: int) -> AbstractContextManager[Advance]:
    return (_bar if total > 1 and sys.stderr.isatty() else _lines)(title, total)


@contextmanager
def _lines(title: str, total: int) -> Iterator[Advance]:
    steps, last = count(1), time.monotonic()

    def advance(*_: object) -> None:
        nonlocal last
        done = next(steps)
        if total > 1 and time.monotonic() - last >= SECONDS_PER_LINE:
            last = time.monotonic()
            print(f"{title}: {done} of {total}", file=sys.stderr, flush=True)

    yield advance


@contextmanager
def _bar(title: str, total: int) -> Iterator[Advance]:
    """It has no thread of its own, so that the process can fork."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns, console = (*Progress.get_default_columns(), MofNCompleteColumn()), Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(escape(title), total=total)
        yield lambda *_: bar.update(task, advance=1, refresh=True)
