"""Check a request's inputs. Every refusal names the input."""

from collections.abc import Collection
from datetime import date
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from habcast.errors import HabcastError
from habcast.model.features import Design
from habcast.model.history import Reports, day_numbers
from habcast.variables import VARIABLES

MAX_SIGHTINGS = 200_000
IsoDate = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1))]


class Sighting(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    date: IsoDate
    lat: float | None = Field(None, ge=-90, le=90)
    lon: float | None = Field(None, ge=-180, le=360)
    bloom: bool = True
    cells_per_litre: float | None = Field(None, ge=0, le=1e12)
    weight: float = Field(1, ge=0, le=1)


DATE = TypeAdapter(IsoDate)
SIGHTINGS = TypeAdapter(Annotated[list[Sighting], Field(max_length=MAX_SIGHTINGS, fail_fast=True)])


def check_names(given: Any, names: Collection[str]) -> None:
    if not isinstance(given, dict):
        raise HabcastError(f"inputs must be an object with the keys {', '.join(names)}.")
    if missing := [name for name in names if name not in given]:
        raise HabcastError(f"Missing input: {', '.join(missing)}. `habcast request` prints a valid body.")
    if unknown := [str(name)[:60] for name in given if name not in names]:
        raise HabcastError(f"Unknown input: {', '.join(unknown[:5])}. `habcast request` prints a valid body.")


def field(name: str, value: Any, shape: tuple[int, ...], bounds: tuple[float, float]) -> np.ndarray:
    """An array of numbers in the variable's physical range. In `shape`, -1 stands for any length."""
    try:
        values = np.asarray(value)
    except ValueError:
        values = np.empty(0)
    wanted = tuple(max(have, 1) if want < 0 else want for have, want in zip(values.shape, shape, strict=False))
    if values.ndim != len(shape) or values.shape != wanted:
        raise HabcastError(f"{name} must have the shape {shape}: days, rows from the south, columns from the west.")
    if values.dtype.kind not in "fiu" or not np.isfinite([low := values.min(), high := values.max()]).all():
        raise HabcastError(f"{name} holds a value that is not a finite number.")
    if low < bounds[0] or high > bounds[1]:
        value, units = low if low < bounds[0] else high, VARIABLES[name].units
        raise HabcastError(f"{name} has the value {value:g}, outside {bounds[0]:g}..{bounds[1]:g}. Send it in {units}.")
    return values.astype("f4")


def _parse(name: str, adapter: TypeAdapter[Any], value: Any) -> Any:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise HabcastError(f"{'.'.join([name, *map(str, problem['loc'])])[:200]}: {problem['msg']}.") from None


def issue_date(value: Any) -> date:
    if not isinstance(value, str) or value.isdigit():
        raise HabcastError("issue_date must be text such as 2019-09-02.")
    return _parse("issue_date", DATE, value)


def reports(value: Any, issued: date, design: Design) -> Reports:
    points: list[Sighting] = _parse("sightings", SIGHTINGS, value)
    numbers = np.array([(p.lat, p.lon, p.bloom, p.cells_per_litre, p.weight) for p in points], float).reshape(-1, 5)
    lat, lon, bloom, count, weight = numbers.T
    day = day_numbers([point.date for point in points])
    problems = {
        "is dated after issue_date": day > day_numbers(issued),
        "needs both lat and lon, or neither": np.isnan(lat) != np.isnan(lon),
        "has lat and lon swapped": design.region.locate(lon, lat)[2] & ~design.region.locate(lat, lon)[2],
        "needs cells_per_litre, as this model reads sampled counts": np.isnan(count) & bool(design.threshold),
    }
    for problem, wrong in problems.items():
        if wrong.any():
            raise HabcastError(f"sightings.{wrong.argmax()} {problem}.")
    return Reports(day, lat, lon, (count >= design.threshold if design.threshold else bloom) * weight, count)
