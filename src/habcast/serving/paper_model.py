"""A trained model of the paper's recipe. It maps a day's blooms from the same day's weather and ocean."""

from typing import Any

import numpy as np
import pandas as pd

from habcast.errors import HabcastError
from habcast.evidence.doubt import NEVER, Doubt, Extent
from habcast.evidence.rules import Rules
from habcast.grid.gaps import carry_forward, fill_land
from habcast.observations.view import Observations
from habcast.seasons import DAY, days_from
from habcast.serving import request
from habcast.serving.forecast import DIGITS, Flag, Forecast, Notice
from habcast.serving.model import MapModel
from habcast.targets import LEADS, daily_maps

MAX_DAYS = 366  # in a request


class PaperModel(MapModel):
    def forecast(self, observations: Observations, days: pd.DatetimeIndex, rules: Rules | None = None) -> Forecast:
        """Each valid day is mapped from its own inputs, as far as a numerical forecast or the last values reach."""
        about, rules = self.about, rules or self.about.rules
        valid = days_from(days[0] + LEADS[0] * DAY, days[-1] + LEADS[-1] * DAY)
        fields, carried = self._fields(observations, valid)
        maps = self._maps({name: np.nan_to_num(values) for name, values in fields.items()})
        flagged: dict[Flag, Any] = {Flag(Notice.OUT_OF_SEASON): ~about.calendar.in_season(valid)}
        for name, values in fields.items():
            flagged[self.flag(Notice.MISSING_INPUT, name)] = missing = np.isnan(values.min(axis=(1, 2)))
            flagged[self.flag(Notice.CARRIED_INPUT, name)] = carried[name]
            flagged[self.flag(Notice.UNUSUAL_INPUT, name)] = self.unusual(name, values).any(axis=(1, 2))
            maps[missing] = np.nan
        if np.isnan(maps).all():
            raise self._lacking(fields, valid[0])
        leads = np.arange(len(days))[:, None] + np.arange(len(LEADS))
        return Forecast.weighed(
            about.box,
            self.sea,
            days,
            daily_maps(rules.level),
            output=maps[leads],
            thresholds=np.full(leads.shape, about.thresholds[0]),
            doubts={Doubt.UNCALIBRATED: Extent(np.ones((len(days), 1, 1), bool), np.full(len(days), NEVER))},
            low_below=rules.low_below,
            notices=[[flag for flag, holds in flagged.items() if holds[week].any()] for week in leads],
        )

    def request(self, observations: Observations, day: pd.Timestamp, rules: Rules) -> dict[str, Any]:
        fields, _ = self._fields(observations, pd.DatetimeIndex([day]))
        if any(np.isnan(values).any() for values in fields.values()):
            raise self._lacking(fields, day)
        return {name: request.to_lists(values) for name, values in fields.items()}

    def reply(self, given: Any) -> dict[str, Any]:
        about = self.about
        request.check_names(given, required=about.uses, optional=about.variables)
        fields, days = {}, request.ANY_LENGTH
        for name in about.uses:
            values = request.field(name, given[name], (days, *about.box.shape), about)
            if (days := len(values)) > MAX_DAYS:
                raise HabcastError(f"{name} has {days} days. Send at most {MAX_DAYS} in a request.")
            if np.isnan(values.min()) and np.isnan((values := fill_land(values, self.sea)).min()):
                raise HabcastError(f"{name} lacks a value over the sea. Only land cells may be null.")
            fields[name] = values
        stacked = np.stack(list(fields.values()), axis=-1)
        extremes = np.stack([stacked.min(axis=(0, 1, 2)), stacked.max(axis=(0, 1, 2))], axis=1)
        unusual = [name for name, ends in zip(fields, extremes, strict=True) if self.unusual(name, ends).any()]
        return {
            "probability": np.round(self._maps(fields).astype("f8"), DIGITS).tolist(),
            "flags": [self.flag(Notice.UNUSUAL_INPUT, name).as_json() for name in unusual],
        }

    def _maps(self, fields: dict[str, np.ndarray]) -> np.ndarray:
        return self.network({"fields": np.stack(list(fields.values()), axis=-1)})[..., 0]

    def _fields(
        self, observations: Observations, days: pd.DatetimeIndex
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Each input with its gaps filled as in training, and the days on which it was carried forward."""
        about, fields, carried = self.about, {}, {}
        with_earlier = days_from(days[0] - about.fill_days * DAY, days[-1])
        for name in about.uses:
            values, marks = carry_forward(observations.inputs.values(name, about.box, with_earlier), about.fill_days)
            fields[name] = fill_land(values[about.fill_days :], self.sea)
            carried[name] = marks[about.fill_days :, self.sea].max(axis=1)
        return fields, carried

    def _lacking(self, fields: dict[str, np.ndarray], day: pd.Timestamp) -> HabcastError:
        names = ", ".join(name for name, values in fields.items() if np.isnan(values[0]).any())
        return HabcastError(f"No checked {names} covers the domain on {day:%Y-%m-%d}. Add newer files to data/.")

    def example(self) -> dict[str, Any]:
        return {name: self.typical(name, 1) for name in self.about.uses}

    def schemas(self) -> tuple[list[Any], dict[str, Any]]:
        from mlflow.types import TensorSpec

        return [TensorSpec(np.dtype("f8"), (-1, *self.about.box.shape), name) for name in self.about.uses], {}

    def caveats(self) -> list[str]:
        return [
            "Its scores are from shuffled test days, which lie between its training days.",
            "It maps the day of its inputs, reads no bloom records and is not calibrated.",
        ]
