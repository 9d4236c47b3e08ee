"""The readings that were set aside, and their words."""

import pandas as pd

from habcast.observations import suites
from habcast.observations.batches import SPEED
from habcast.variables import Variables

BLOOM_RECORD = "sightings"  # stands for the variable of a bloom record
LISTED = ["source", "file", "row", "time", "variable", "value", "problem", "unit", "label", "remedy"]
CORRECT_IT = "Correct the row, or remove it."


def describe(stray: pd.Series) -> str:
    value = "" if pd.isna(stray.value) else f" {stray.value:g} {stray.unit}"
    record = "the record of" if value else "the record"
    subject = record if stray.variable == BLOOM_RECORD else f"{stray.label} ({stray.variable})"
    return f"{place_of(stray)}: {subject}{value} {stray.problem}."


def place_of(reading: pd.Series) -> str:
    row = "" if pd.isna(reading.get("row")) else f", row {reading.row}"
    when = "" if pd.isna(reading.time) else f", {reading.time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{reading.file}{row}{when}"


def words(source: str, variable: str, item: suites.Expectation, variables: Variables) -> dict[str, str]:
    """The `problem` of a reading that fails an expectation, and its `remedy`. A suite may give its own."""
    column, ends = item["kwargs"].get("column"), suites.limits(item)
    problem = f"fails {suites.title(item)}"
    if ends and (column in variables or column == "value"):
        problem = "is outside {:g}..{:g}".format(*ends)
        if item["kwargs"].get("row_condition"):
            problem += ", the range for such readings"
        if column == SPEED != variable:
            problem = f"has a speed that {problem}"
    remedy = (
        f"Check the file and its unit. If a table marks missing values so, add the value to sources.{source}.missing "
        "in params.yaml. If it is real, widen the limits in expectations/."
    )
    return {"problem": str(item["meta"].get("problem", problem)), "remedy": str(item["meta"].get("remedy", remedy))}


def tally(readings: pd.Series, strays: pd.DataFrame) -> pd.DataFrame:
    """For the variable of each of `readings`: `readings`, `set_aside` and `bad_share`."""
    counts = readings.value_counts().rename(str)
    table = counts[counts > 0].sort_index().rename("readings").rename_axis("variable").reset_index()
    table["set_aside"] = table.variable.map(strays.variable.value_counts()).fillna(0).astype(int)
    return table.assign(bad_share=table.set_aside / table.readings)
