"""The Great Expectations suites in expectations/: which expectations there are, and what each is run on."""

import json
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.variables import VARIABLES, Variables
from habcast.workspace import TEMPLATE

BETWEEN = "expect_column_values_to_be_between"
NOT_NULL = "expect_column_values_to_not_be_null"
# The starts of the other types whose verdict on a row depends on no other row.
ROW_BY_ROW = (
    "expect_column_values_to_be_null",
    "expect_column_values_to_be_in_set",
    "expect_column_values_to_not_be_in_set",
    "expect_column_values_to_match_",
    "expect_column_values_to_not_match_",
    "expect_column_values_to_be_dateutil_parseable",
    "expect_column_values_to_be_json_parseable",
    "expect_column_value_lengths_",
    "expect_column_pair_values_",
    "expect_multicolumn_sum_to_equal",
    "expect_multicolumn_values_to_be_equal",
    "expect_select_column_values_to_be_unique_within_record",
)

Expectation = dict[str, Any]


def load(folder: Path, name: str) -> list[Expectation]:
    path = folder / f"{name}.json"
    try:
        return [
            {**item, "type": str(item["type"]), "kwargs": dict(item["kwargs"]), "meta": dict(item.get("meta") or {})}
            for item in read_json(path)["expectations"]
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HabcastError(
            f"{path} is not a readable suite ({error!r}). Restore it from git, or copy it from a new workspace."
        ) from error


def ranges(folder: Path, variables: Variables) -> list[Expectation]:
    """The declared range of each of the study's own variables, and those of ranges.json."""
    declared = [
        {
            "type": BETWEEN,
            "kwargs": {"column": name, "min_value": ends[0], "max_value": ends[1]},
            "meta": {"remedy": f"Check the file and its unit, or widen variables.{name}.range in params.yaml."},
        }
        for name, variable in variables.items()
        if (ends := variable.limits)
    ]
    return declared + load(folder, "ranges")


def applying(folder: Path, kind: str, variables: Variables, columns: Collection[str]) -> list[Expectation]:
    """Those for a batch with these columns. One about a variable that the batch lacks does not apply."""
    absent = variables.keys() - set(columns)
    return [
        *(item for item in ranges(folder, variables) if set(subjects(item)) <= set(columns)),
        *(item for item in load(folder, kind) if absent.isdisjoint(subjects(item))),
    ]


def subjects(item: Expectation) -> list[str]:
    """The columns that it is about."""
    kwargs = item["kwargs"]
    named = [kwargs.get(key) for key in ("column", "column_A", "column_B")] + list(kwargs.get("column_list") or ())
    return [str(name) for name in named if name]


def mentioned(expectations: list[Expectation], variables: Variables) -> list[str]:
    """The variables that they may need as columns, for their conditions too."""
    text = json.dumps([item["kwargs"] for item in expectations])
    return [name for name in variables if name in text]


def is_critical(item: Expectation) -> bool:
    return str(item.get("severity") or item["kwargs"].get("severity") or "critical").lower() == "critical"


def sets_aside(item: Expectation) -> bool:
    """Whether the rows that it finds unexpected are set aside."""
    alone = item["type"] in (BETWEEN, NOT_NULL) or (item["type"].startswith(ROW_BY_ROW) and not _has_mostly(item))
    return alone and is_critical(item)


def judges_whole(item: Expectation) -> bool:
    """Whether a source must meet it as a whole."""
    return _has_mostly(item) or not sets_aside(item)


def is_users_own(item: Expectation, kind: str) -> bool:
    """Of the checks on a whole source, habcast's own hold for any readings that it has read."""
    ours = load(TEMPLATE / "expectations", kind)
    return not any((item["type"], item["kwargs"]) == (other["type"], other["kwargs"]) for other in ours)


def _has_mostly(item: Expectation) -> bool:
    return item["kwargs"].get("mostly", 1) != 1


def bounds(folder: Path, variables: Variables = VARIABLES) -> dict[str, tuple[float, float]]:
    """Each variable's physical range: what holds wherever and whenever it is read. It may be endless."""
    found = dict.fromkeys(variables, (-math.inf, math.inf))
    for item in filter(sets_aside, ranges(folder, variables)):
        name, ends = item["kwargs"].get("column"), limits(item)
        if ends and name in found and not item["kwargs"].get("row_condition"):
            found[name] = max(found[name][0], ends[0]), min(found[name][1], ends[1])
    return found


def limits(item: Expectation) -> tuple[float, float] | None:
    """The ends of a range of numbers. None for any other expectation."""
    low, high = (item["kwargs"].get(key) for key in ("min_value", "max_value"))
    if item["type"] != BETWEEN or not all(isinstance(limit, int | float | None) for limit in (low, high)):
        return None
    return -math.inf if low is None else low, math.inf if high is None else high


def title(item: Expectation) -> str:
    """Its name in a sentence."""
    name = f"{item['type']} on {' and '.join(subjects(item)) or 'the table'}"
    return f"{name} ({item['description']})" if item.get("description") else name
