"""Garbage collection in our own processes."""

import gc


def collect_seldom() -> None:
    """Imports make millions of lasting objects, which the collector would keep rescanning."""
    gc.set_threshold(200_000)
