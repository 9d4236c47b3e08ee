"""A trained model of the forecast recipe, for a programme of stations."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from habcast.errors import HabcastError
from habcast.evidence.doubt import NEVER
from habcast.evidence.records import Placement, Records
from habcast.evidence.rules import Rules
from habcast.evidence.stations import NO_STATION, Results, Stations, station_doubts
from habcast.observations.view import Inputs, NoInputs, Observations, PointInputs
from habcast.seasons import DAY, day_numbers, day_of, days_from
from habcast.serving import place_request, request, station_request
from habcast.serving.forecast import DIGITS, DOUBTS, NO_DOUBT, Flag, Notice
from habcast.serving.model import Model, Programme
from habcast.serving.scaling import Scaler
from habcast.serving.station_features import INPUT_DAYS, RESULT_DAYS, Asked, Neighbours, Usual, station_features
from habcast.serving.station_forecast import Chances, StationForecast
from habcast.targets import NOT_COVERED

STORED = "station_"  # leads the names of the arrays that list the model's stations


def scaled_inputs(points: Mapping[str, pd.DataFrame], scales: Mapping[str, float]) -> dict[str, pd.DataFrame]:
    """Near a logarithm for large values, so that counts which span many powers of ten can be averaged."""
    return {name: table.assign(value=np.arcsinh(table.value / scales[name])) for name, table in points.items()}


def station_arrays(stations: Stations) -> dict[str, np.ndarray]:
    return {f"{STORED}{name}": getattr(stations, name) for name in ("name", "long_name", "lat", "lon")}


def stored_stations(arrays: Mapping[str, np.ndarray]) -> Stations:
    return Stations(**{name.removeprefix(STORED): arrays[name] for name in arrays if name.startswith(STORED)})


class StationModel(Model):
    @property
    def programme(self) -> Programme:
        assert self.about.programme
        return self.about.programme

    @cached_property
    def known(self) -> Stations:
        """Those whose usual seasons it holds."""
        return stored_stations(self.arrays)

    def forecast(
        self, observations: Observations, day: pd.Timestamp, rules: Rules | None = None, more: Stations | None = None
    ) -> StationForecast:
        """For each station that has a record up to the day, and for `more`. `rules` replace its own."""
        known, rules, levels = observations.as_of(day), rules or self.about.rules, self.about.design.levels
        listed = self._listed(known.records) | more if more else self._listed(known.records)
        listed = listed[rules.region.locate(listed.lat, listed.lon)[2]]
        leads = np.arange(1, self.programme.last_lead + 1)
        station, lead = (axis.ravel() for axis in np.meshgrid(np.arange(len(listed)), leads, indexing="ij"))
        chances = self.chances(known, listed, Asked(station, np.full(len(lead), day_numbers([day])[0]), lead), rules)
        flags = [
            Flag(kind, None if (since := np.nanmax(days)) == NEVER else day_of(int(since)))
            for kind, days in chances.blamed.items()
            if not np.isnan(days).all()
        ]
        recent = self._points(known.inputs, self.known | listed, day - (rules.recent_days - 1) * DAY, day)
        flags += [self.flag(Notice.MISSING_INPUT, name) for name in self.about.uses if recent[name].empty]
        in_season = self.about.calendar.in_season(day + leads * DAY)
        flags += [Flag(Notice.OUT_OF_SEASON)] * (not in_season.all())
        daily = chances.probability.reshape(len(listed), len(leads), len(levels)).swapaxes(1, 2)
        doubt = chances.doubt[:: len(leads)]
        return StationForecast(
            day, listed, levels, self.programme.windows, daily, doubt, in_season, flags, rules.low_below
        )

    def chances(self, observations: Observations, stations: Stations, asked: Asked, rules: Rules) -> Chances:
        """Each from the records dated up to its own issue day. `asked` numbers the `stations`."""
        about, everyone = self.about, self.known | stations
        asked = asked._replace(station=everyone.numbers(stations.name)[asked.station])
        blamed = station_doubts(observations.records, everyone, rules, asked.station, asked.issue_day)
        doubt = np.select([~np.isnan(days) for days in blamed.values()], list(map(DOUBTS.index, blamed)), NO_DOUBT)
        in_season = about.calendar.in_season((asked.issue_day + asked.lead).astype("datetime64[D]"))
        output, neighbours = np.empty((len(doubt), len(self.programme.outputs))), Neighbours(everyone)
        results, usual = Results.of(observations.records, everyone), Usual.of(self.arrays["habitat"], neighbours)
        for part in asked.parts():
            first, last = (day_of(end(asked.issue_day[part])) for end in (np.min, np.max))
            points = self._points(observations.inputs, everyone, first - (INPUT_DAYS - 1) * DAY, last)
            inputs = scaled_inputs(points, self.programme.input_scales)
            found = station_features(neighbours, results, usual, inputs, asked.where(part), about.rules.level)
            if len(self.arrays["mean"]) != found.cells.shape[-1]:
                raise HabcastError(f"The arrays of {about.name} version {about.version} do not fit its features.")
            cells = Scaler(self.arrays["mean"], self.arrays["spread"]).apply(found.cells)[:, None, None]
            nothing = np.zeros((len(cells), 1, 1, 1), "f4")
            output[part] = self.network({"maps": found.maps, "cells": cells, "taper": nothing, "named": nothing})[
                :, 0, 0
            ]
        output = output[:, np.searchsorted(self.programme.outputs, about.design.levels)]
        # A higher level never has a higher chance.
        return Chances(np.maximum.accumulate(output[:, ::-1], axis=1)[:, ::-1].round(DIGITS), doubt, in_season, blamed)

    def _listed(self, records: Records) -> Stations:
        """A station that the model knows is listed also if its only records have no usable position."""
        numbers = self.known.numbers(records.station[records.placement == Placement.UNPLACED])
        return Stations.of(records) | self.known[np.unique(numbers[numbers != NO_STATION])]

    def _points(self, inputs: Inputs, at: Stations, first: pd.Timestamp, last: pd.Timestamp) -> dict[str, pd.DataFrame]:
        """An input that is not used is not read."""
        days, given = days_from(first, last), cast(PointInputs, inputs)
        return {
            name: (given if name in self.about.uses else NoInputs()).points(name, at.lat, at.lon, days)
            for name in self.about.design.inputs
        }

    def request(self, observations: Observations, day: pd.Timestamp, rules: Rules) -> dict[str, Any]:
        known = observations.as_of(day)
        listed = self._listed(known.records)
        points = self._points(known.inputs, self.known | listed, day - (INPUT_DAYS - 1) * DAY, day)
        return {
            "issue_date": f"{day:%Y-%m-%d}",
            "samples": station_request.write_samples(known.records, listed, day - RESULT_DAYS * DAY),
            **request.write_limits(rules, self.about.rules),
            **{name: station_request.write_points(points[name]) for name in self.about.uses},
        }

    def reply(self, given: Any) -> dict[str, Any]:
        about = self.about
        request.check_names(
            given, required=("issue_date", "samples"), optional=(*request.LIMITS, "sites", *about.variables)
        )
        rules = request.read_limits(given, about.rules)
        day = request.issue_date(given["issue_date"], rules.timezone)
        records = station_request.read_samples(given["samples"], self.known, rules)
        points = {
            name: station_request.read_points(name, given[name], about.bounds[name], rules.timezone)
            for name in about.uses
            if given.get(name) is not None
        }
        more = Stations.at(*place_request.sites(given["sites"])) if given.get("sites") is not None else None
        forecast = self.forecast(Observations(records, [], station_request.GivenPoints(points)), day, rules, more)
        later = records.date[records.date > day.to_datetime64()]
        flags = forecast.flags + ([Flag(Notice.SET_ASIDE, pd.Timestamp(later.min()))] if len(later) else [])
        named = [*records.station[records.date <= day.to_datetime64()], *(more.name.tolist() if more else ())]
        return {
            "issue_date": f"{day:%Y-%m-%d}",
            "status": str(forecast.status),
            "unit": self.programme.unit,
            "flags": [flag.as_json() for flag in flags],
            "places": forecast.rows()
            + [{"site": name, "probability": None, "status": NOT_COVERED} for name in forecast.stations.lacking(named)],
        }

    def example(self) -> dict[str, Any]:
        about = self.about
        day = f"{about.calendar.season(max(about.seasons)).first + 14 * DAY:%Y-%m-%d}"
        where = {"date": day, "lat": float(self.known.lat[0]), "lon": float(self.known.lon[0])}
        inputs = {name: [where | {"value": float(about.seen[name][0])}] for name in about.uses}
        sample = {"station": str(self.known.name[0]), "value": float(about.rules.level), **where}
        return {"issue_date": day, "samples": [sample], **inputs}

    def schemas(self) -> tuple[list[Any], dict[str, Any]]:
        from mlflow.types import ColSpec, DataType
        from mlflow.types.schema import AnyType, Array

        text, rows = DataType.string, Array(AnyType())
        inputs = [ColSpec(text, "issue_date"), ColSpec(rows, "samples")]
        inputs += [ColSpec(rows, name, required=False) for name in ("sites", *self.about.uses)]
        inputs += [ColSpec(DataType.double, name, required=False) for name in request.LIMITS]
        return inputs, {"issue_date": text, "status": text, "unit": text, "places": rows}

    def caveats(self) -> list[str]:
        return [
            "Its scores are from hindcasts by models that never saw the scored season.",
            "It predicts the result of a sample, given that one is taken at the station on that day.",
            "A station that it was not trained on takes the usual season of its neighbours.",
        ]
