"""Set stray readings aside. Training, the daily forecast and `habcast inspect` all screen here.

A reading's fate depends on itself and on earlier readings only, so that hindcasts cannot leak.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.evidence.records import is_bloom
from habcast.grid.lattice import Box
from habcast.observations import suites
from habcast.sources.positions import swapped
from habcast.targets import ANY_REPORT
from habcast.variables import VARIABLES, Variables

BLOOM_RECORD = "sightings"  # stands for the variable of a bloom record
# Dry spells, nights, closed sluices and sheltered harbours give long runs of one value.
OFTEN_STEADY = (
    "precipitation_flux",
    "surface_downwelling_shortwave_flux_in_air",
    "surface_upwelling_shortwave_flux_in_air",
    "water_volume_transport_in_river_channel",
    "sea_surface_wave_significant_height",
)
FEW_CELLS = 9  # so few can be equal by chance
UNDATED = "has a date that cannot be read"
CORRECT_IT = "Correct the row, or remove it."
LISTED = ["source", "file", "row", "time", "variable", "value", "problem", "remedy"]


@dataclass(frozen=True)
class Screened:
    source: str
    readings: pd.DataFrame
    batch: pd.DataFrame  # what the suites see, a row per reading
    expectations: list[suites.Expectation]
    strays: pd.DataFrame  # LISTED, indexed like the readings
    tally: pd.DataFrame  # source, variable, readings, set_aside, bad_share

    def refusal(self, max_bad_share: float) -> str:
        """Why the source is too bad to use, or nothing."""
        reasons = []
        for tally in self.tally[self.tally.bad_share > max_bad_share].to_dict("records"):
            strays = self.strays[self.strays.variable == tally["variable"]]
            worst = strays.groupby(["file", "problem"], observed=True).value.transform("size").idxmax()
            reasons.append(
                f"{describe(strays.loc[worst])}\n{tally['set_aside']:,} of {tally['readings']:,} such readings in "
                f"{self.source} are bad ({tally['bad_share']:.1%}), and quality.max_bad_share allows "
                f"{100 * max_bad_share:g}%. {strays.remedy[worst]}"
            )
        return "\n".join(reasons)


def screen(
    source: str,
    kind: str,
    readings: pd.DataFrame,
    folder: Path,
    region: Box | None,
    since: pd.Timestamp = pd.Timestamp.min,
    variables: Variables = VARIABLES,
) -> Screened:
    """Apply the suites in `folder` to station readings, a summary of fields, or sightings.

    Readings before `since` only show how long a later value has stood unchanged.
    """
    if kind == "stations":
        batch = readings[["time", "lat", "lon", "value"]].assign(days_unchanged=_days_unchanged(readings))
        readings = readings.assign(problem=readings.get("problem", ""))
        readings.loc[readings.time.isna(), "problem"] = UNDATED
    elif kind == "fields":
        readings = readings[(readings.valid_cells > 0) | readings.variable.isin(VARIABLES)]  # clouds are no fault
        batch = _fields_batch(readings, suites.bounds(folder, variables))
    else:
        kind, readings = "sightings", readings.assign(variable=BLOOM_RECORD)
        batch = readings.rename(columns={"date": "time"})[["time", "lat", "lon", "value", "confidence"]]
        batch["bloom"] = is_bloom(readings, ANY_REPORT)
    if "lat" in batch:
        batch["swapped"] = swapped(batch.lat, batch.lon, region).astype("i1")
    # A column per variable lets one run of the suite judge each on its own readings.
    for name in set(readings.variable.unique()) & variables.keys():
        batch[name] = batch.value.where(readings.variable == name).astype("f4")
    if "speed" in readings and readings.speed.notna().any():
        batch["wind_speed"] = readings.speed.fillna(batch.get("wind_speed", np.nan))
    if (earlier := batch.time < since).any():
        batch, readings = batch[~earlier], readings[~earlier]

    ranges = [item for item in suites.ranges(folder, variables) if item["kwargs"].get("column") in batch]
    expectations = ranges + suites.load(folder, kind)
    strays = _strays(source, readings, batch, expectations)
    strays["label"] = strays.variable.map({name: variable.label for name, variable in variables.items()})
    strays["unit"] = strays.variable.map(lambda name: variables[name].units if name in variables else "cells/L")
    tally = pd.DataFrame({"readings": readings.variable.value_counts().rename(str), "source": source})
    tally = tally[tally.readings > 0].sort_index().rename_axis("variable").reset_index()
    tally["set_aside"] = tally.variable.map(strays.variable.value_counts()).fillna(0).astype(int)
    return Screened(
        source, readings, batch, expectations, strays, tally.assign(bad_share=tally.set_aside / tally.readings)
    )


def describe(stray: pd.Series) -> str:
    place = stray.file if pd.isna(stray.row) else f"{stray.file}, row {stray.row}"
    when = "" if pd.isna(stray.time) else f", {stray.time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    value = "" if pd.isna(stray.value) else f" {stray.value:g} {stray.unit}"
    record = "the record of" if value else "the record"
    subject = record if stray.variable == BLOOM_RECORD else f"{stray.label} ({stray.variable})"
    return f"{place}{when}: {subject}{value} {stray.problem}."


def _strays(
    source: str, readings: pd.DataFrame, batch: pd.DataFrame, expectations: list[suites.Expectation]
) -> pd.DataFrame:
    """The readings that fail a range or null check, each with the first that it fails, or with its own problem."""
    failed = np.full(len(batch), -1, "i2")
    for index, item in reversed(list(enumerate(expectations))):
        if item["kwargs"].get("column") not in batch:
            continue
        values = batch[item["kwargs"]["column"]]
        if item["type"] == suites.NOT_NULL:
            failed[values.isna()] = index
        elif item["type"] == suites.BETWEEN:
            low, high = suites.limits(item)
            failed[(values < low) | (values > high)] = index
    words = {index: _words(source, expectations[index]) for index in np.unique(failed[failed >= 0])}
    own = readings.problem.to_numpy() if "problem" in readings else np.full(len(batch), "")
    bad = (failed >= 0) | (own != "")
    reasons = [(text, CORRECT_IT) if text else words[index] for text, index in zip(own[bad], failed[bad], strict=True)]
    strays = pd.DataFrame(reasons, batch.index[bad], ["problem", "remedy"])
    strays = strays.join(batch.loc[bad, ["time", "value"]]).join(readings.loc[bad, ["file", "variable"]].astype(str))
    return strays.assign(source=source, row=readings.row[bad] if "row" in readings else None)[LISTED]


def _words(source: str, expectation: suites.Expectation) -> tuple[str, str]:
    column, meta = expectation["kwargs"]["column"], expectation.get("meta") or {}
    problem = "is outside {:g}..{:g}".format(*suites.limits(expectation))
    if column == "wind_speed":
        problem = f"has a speed that {problem}"
    elif column not in VARIABLES and "problem" not in meta:
        problem = f"fails the check on {column}"
    remedy = (
        f"Check the file and its unit. If a table marks missing values so, add the value to sources.{source}.missing "
        "in params.yaml. If it is real, widen the limits in expectations/."
    )
    return meta.get("problem", problem), meta.get("remedy", remedy)


def _days_unchanged(readings: pd.DataFrame) -> np.ndarray:
    """How long each station has been repeating a value, without a break of over a day."""
    series = readings.groupby(["station", "variable"], observed=True).ngroup().to_numpy()
    days = readings.time.to_numpy().astype("datetime64[s]").astype("i8") / 86400
    order = np.lexsort((days, series))
    series, days, values = series[order], days[order], readings.value.to_numpy()[order]
    changes = np.ones(len(order), bool)
    changes[1:] = (np.diff(series) != 0) | (np.diff(values) != 0) | (np.diff(days) > 1.1)
    unchanged = np.empty(len(order), "f4")
    unchanged[order] = days - days[changes][np.cumsum(changes) - 1]
    samples = ~readings.variable.isin(VARIABLES) & (readings.whole_day | (readings.value == 0))
    return np.where(readings.variable.isin(OFTEN_STEADY) | samples | readings.time.isna(), 0, unchanged)


def _fields_batch(summary: pd.DataFrame, bounds: dict[str, tuple[float, float]]) -> pd.DataFrame:
    """A field is in range if its extremes are, so it is judged by the one that is at fault, if either is."""
    floor = summary.variable.astype(str).map({name: low for name, (low, _) in bounds.items()})
    constant = (summary.low == summary.high) & (summary.valid_cells > FEW_CELLS) & ~summary.variable.isin(OFTEN_STEADY)
    value = summary.low.where(summary.low < floor, summary.high)
    return pd.DataFrame({"time": summary.time, "value": value, "constant": constant.astype("i1")})
