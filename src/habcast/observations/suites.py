"""The Great Expectations suites in expectations/, read without importing Great Expectations."""

import math
from pathlib import Path
from typing import Any

from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.variables import VARIABLES, Variables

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


def ranges(folder: Path, variables: Variables) -> list[Expectation]:
    """Those of ranges.json, and the declared range of each of the study's own variables."""
    declared = [
        {
            "type": BETWEEN,
            "kwargs": {"column": name, "min_value": limits[0], "max_value": limits[1]},
            "meta": {
                "problem": "is outside {:g}..{:g}".format(*limits),
                "remedy": f"Check the file and its unit, or widen variables.{name}.range in params.yaml.",
            },
        }
        for name, variable in variables.items()
        if (limits := variable.limits)
    ]
    return declared + load(folder, "ranges")


def bounds(folder: Path, variables: Variables = VARIABLES) -> dict[str, tuple[float, float]]:
    """Each variable's physical range: what holds wherever and whenever it is read. It may be endless."""
    found = dict.fromkeys(variables, (-math.inf, math.inf))
    for item in ranges(folder, variables):
        name = item["kwargs"].get("column")
        if item["type"] == BETWEEN and name in found and not item["kwargs"].get("row_condition"):
            low, high = limits(item)
            found[name] = max(found[name][0], low), min(found[name][1], high)
    return found


def limits(expectation: Expectation) -> tuple[float, float]:
    low, high = (expectation["kwargs"].get(key) for key in ("min_value", "max_value"))
    if not all(isinstance(limit, int | float | None) for limit in (low, high)):
        raise HabcastError(f"The suites' limits for {expectation['kwargs'].get('column')} must be numbers.")
    return -math.inf if low is None else low, math.inf if high is None else high
