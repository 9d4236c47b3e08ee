"""The Great Expectations suites in expectations/, read without importing Great Expectations."""

import math
from pathlib import Path
from typing import Any

from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.variables import VARIABLES

BETWEEN = "expect_column_values_to_be_between"
NOT_NULL = "expect_column_values_to_not_be_null"

Expectation = dict[str, Any]


def load(folder: Path, name: str) -> list[Expectation]:
    path = folder / f"{name}.json"
    try:
        return [
            {**item, "type": item["type"], "kwargs": dict(item["kwargs"])} for item in read_json(path)["expectations"]
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HabcastError(
            f"{path} is not a readable suite ({error!r}). Restore it from git, or copy it from a new workspace."
        ) from error


def bounds(folder: Path) -> dict[str, tuple[float, float]]:
    """Each variable's physical range."""
    found = {item["kwargs"]["column"]: limits(item) for item in load(folder, "ranges") if item["type"] == BETWEEN}
    if differing := found.keys() ^ VARIABLES.keys():
        raise HabcastError(
            f"{folder / 'ranges.json'} needs a range per variable. Check {', '.join(sorted(differing))}."
        )
    return found


def limits(expectation: Expectation) -> tuple[float, float]:
    low, high = (expectation["kwargs"].get(key) for key in ("min_value", "max_value"))
    if not all(isinstance(limit, int | float | None) for limit in (low, high)):
        raise HabcastError(f"The suites' limits for {expectation['kwargs'].get('column')} must be numbers.")
    return -math.inf if low is None else low, math.inf if high is None else high
