"""The JSON of a request, apart from its sightings. Every refusal names the input."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError

from habcast.errors import HabcastError
from habcast.evidence.rules import Rules
from habcast.grid.lattice import Box
from habcast.observations.view import NoInputs
from habcast.serving.model import About
from habcast.variables import VARIABLES

ANY_LENGTH = -1
YEARS = range(1900, 2200)
# The bulletin's settings that bear on the rules of evidence. They change without training, so a request may set them.
LIMITS: dict[str, TypeAdapter[Any]] = {
    "max_report_age_days": TypeAdapter(Annotated[int, Field(ge=0, le=60)]),
    "low_below": TypeAdapter(Annotated[float, Field(gt=0, lt=1)]),
}


@dataclass(frozen=True)
class Sent:
    """A request's arrays, as the inputs of the one issue day that they were cut for."""

    arrays: Mapping[str, np.ndarray]

    def values(self, name: str, box: Box, days: pd.DatetimeIndex) -> np.ndarray:
        return self.arrays[name] if name in self.arrays else NoInputs().values(name, box, days)


def check_names(given: Any, *, required: Collection[str], optional: Collection[str] = ()) -> None:
    """A variable that the model does not use is passed over."""
    if not isinstance(given, dict):
        raise HabcastError(f"inputs must be an object with the keys {', '.join(required)}.")
    if missing := [name for name in required if name not in given]:
        raise HabcastError(f"Missing input: {', '.join(missing)}. `habcast request` prints a valid body.")
    if unknown := [str(name)[:60] for name in given if not (name in VARIABLES or name in required or name in optional)]:
        raise HabcastError(f"Unknown input: {', '.join(unknown[:5])}. `habcast request` prints a valid body.")


def field(name: str, value: Any, shape: tuple[int, ...], about: About) -> np.ndarray:
    """An array of numbers in the variable's physical range, NaN for null."""
    try:
        values = np.asarray(value)
    except ValueError:
        values = np.empty(0)
    wanted = tuple(
        max(have, 1) if want == ANY_LENGTH else want for have, want in zip(values.shape, shape, strict=False)
    )
    if values.ndim != len(shape) or values.shape != wanted:
        raise HabcastError(f"{name} must have the shape {shape}: days, rows from the south, columns from the west.")
    if values.dtype == object:
        values = np.asarray(np.where(pd.isna(values), np.nan, values).tolist())
    if values.dtype.kind not in "fiu":
        raise HabcastError(f"{name} holds a value that is neither a finite number nor null.")
    (floor, ceiling), low, high = about.bounds[name], np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    if low < floor or high > ceiling:
        value, units = low if low < floor else high, about.known_variables[name].units
        raise HabcastError(f"{name} has the value {value:g}, outside {floor:g}..{ceiling:g}. Send it in {units}.")
    return values.astype("f4")


def to_lists(values: np.ndarray) -> list[Any]:
    """An array for JSON, with null for NaN."""
    if values.dtype == np.float32:
        values = values.astype("U15").astype(float)  # by way of text, for the shortest digits of each
    unknown = np.isnan(values)
    return (np.where(unknown, np.array(None), values) if unknown.any() else values).tolist()


def parse(name: str, adapter: TypeAdapter[Any], value: Any) -> Any:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise HabcastError(f"{'.'.join([name, *map(str, problem['loc'])])[:200]}: {problem['msg']}.") from None


def local_day(value: Any, timezone: str) -> date | None:
    """The study's day of an ISO date or time. As in a table, midnight stays on its own day whatever its zone."""
    if not isinstance(value, str | date):
        return None
    try:
        moment = datetime.fromisoformat(value if isinstance(value, str) else value.isoformat())
    except ValueError:
        return None
    if moment.year not in YEARS:
        return None
    if moment.tzinfo and moment.time() != time():
        moment = moment.astimezone(ZoneInfo(timezone))
    return moment.date()


def issue_date(value: Any, timezone: str) -> pd.Timestamp:
    if (day := local_day(value, timezone)) is None:
        raise HabcastError("issue_date must be text such as 2019-09-02 or 2019-09-02T06:00+09:00.")
    return pd.Timestamp(day)


def read_limits(given: dict[str, Any], rules: Rules) -> Rules:
    return replace(rules, **{name: parse(name, kind, given[name]) for name, kind in LIMITS.items() if name in given})


def write_limits(rules: Rules, own: Rules) -> dict[str, Any]:
    return {name: getattr(rules, name) for name in LIMITS if getattr(rules, name) != getattr(own, name)}
