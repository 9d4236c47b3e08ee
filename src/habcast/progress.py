"""Progress on stderr, for work that turns out to take a while."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Protocol

SECONDS_PER_LINE = 2


class Counted[Item](Iterable[Item], Sized, Protocol): ...


def tracked[Item](items: Counted[Item], title: str) -> Iterator[Item]:
    """A terminal gets a bar, and a log gets a line now and then."""
    if len(items) > 1 and sys.stderr.isatty():
        yield from _with_bar(items, title)
        return
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if len(items) > 1 and time.monotonic() - last >= SECONDS_PER_LINE:
            print(f"{title}: {done} of {len(items)}", file=sys.stderr, flush=True)
            last = time.monotonic()


def _with_bar[Item](items: Counted[Item], title: str) -> Iterator[Item]:
    """It has no thread of its own, so that the process can fork."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns, console = (*Progress.get_default_columns(), MofNCompleteColumn()), Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        yield from bar.track(items, len(items), description=title)
