"""A trained model of the forecast recipe."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from habcast.errors import HabcastError
from habcast.evidence.doubt import MAX_LAG, Assessment
from habcast.evidence.records import Placement
from habcast.evidence.rules import RECENT_DAYS, Rules
from habcast.grid.coast import Shore
from habcast.grid.places import Area, at_sea, read_areas
from habcast.observations.view import Observations
from habcast.seasons import DAY, day_numbers
from habcast.serving import place_request, request, sightings
from habcast.serving.areas import AreaModel, by_position_alone
from habcast.serving.features import FORCING_DAYS, features
from habcast.serving.forecast import Flag, Forecast, Notice, Status
from habcast.serving.history import WINDOW, one_thread
from habcast.serving.inputs import HISTORY, Series, delayed, input_days, read_series, reports_of
from habcast.serving.model import MapModel
from habcast.serving.place_forecast import PlaceForecast, postponed
from habcast.serving.scaling import Scaler, by_feed, network_inputs
from habcast.targets import LEADS, daily_maps

ISSUE_DAY = FORCING_DAYS - 1  # its place among an input's offsets


class Prepared(NamedTuple):
    days: pd.DatetimeIndex
    rules: Rules
    assessment: Assessment
    inputs: dict[str, np.ndarray]  # of the network
    notices: list[list[Flag]]


class ForecastModel(MapModel):
    def forecast(self, observations: Observations, days: pd.DatetimeIndex, rules: Rules | None = None) -> Forecast:
        prepared = self.prepare(observations, days, rules)
        return self.finish(prepared, self.network(prepared.inputs))

    def prepare(self, observations: Observations, days: pd.DatetimeIndex, rules: Rules | None = None) -> Prepared:
        """On a day without usable reports, the network is shown the last day that had them."""
        about, arrays, rules, numbers = self.about, self.arrays, rules or self.about.rules, day_numbers(days)
        known = observations.as_of(days[-1], since=days[0] - HISTORY)
        assessment = known.assessed(rules, about.box, numbers)
        series = read_series(about.design, about.uses, about.fill_days, known.inputs, about.box, days)
        forcing = {name: delayed(found.values, assessment.lag) for name, found in series.items()}
        reports = reports_of(known.evidence, rules)
        shown_days = numbers - assessment.lag
        with one_thread():
            found = features(about.design, about.box, shown_days, reports, forcing, arrays["surroundings"])
        if len(arrays["mean"]) != found.cells.shape[-1] + arrays["habitat"].shape[-1]:
            raise HabcastError(f"The arrays of {about.name} version {about.version} do not fit its features.")
        inputs = network_inputs(found, arrays["habitat"], Scaler(arrays["mean"], arrays["spread"]))
        return Prepared(days, rules, assessment, inputs, self._notices(known, days, rules, assessment.lag, series))

    def finish(self, prepared: Prepared, output: np.ndarray) -> Forecast:
        """`output` is (issue day, row, column, output). After a lag, each valid day takes a longer lead."""
        about, lag = self.about, prepared.assessment.lag
        daily, around = np.split(np.moveaxis(output, -1, 1), [len(LEADS)], axis=1)
        at = np.arange(len(lag))[:, None], np.minimum(np.arange(len(LEADS)) + lag[:, None], len(LEADS) - 1)
        later, named = daily[at], prepared.inputs["named"][:, 0, 0].astype("f8")
        thresholds = by_feed(np.array([about.thresholds, about.text_thresholds or about.thresholds]), named)
        if around.size and (late := lag > 0).any():
            around = around.copy()
            around[late] = postponed(around[late], daily[late], later[late])
        return Forecast.weighed(
            about.box,
            self.sea,
            prepared.days,
            daily_maps(prepared.rules.level),
            output=later,
            thresholds=thresholds.round(4)[at],
            doubts=prepared.assessment.doubts,
            low_below=prepared.rules.low_below,
            notices=prepared.notices,
            levels=about.design.levels,
            around=around if around.size else None,
            uncounted=prepared.assessment.uncounted,
        )

    def at_areas(
        self, forecast: Forecast, observations: Observations, areas: Sequence[Area], rules: Rules
    ) -> PlaceForecast:
        if not self.area_network:
            return super().at_areas(forecast, observations, areas, rules)
        model = AreaModel(self.about.design, self.sea, self.arrays, self.area_network)
        return model.forecast(observations, areas, rules, forecast.issue_days, forecast)

    def _notices(
        self, known: Observations, days: pd.DatetimeIndex, rules: Rules, lag: np.ndarray, series: dict[str, Series]
    ) -> list[list[Flag]]:
        if rules.max_report_age_days < MAX_LAG:  # then the longest lag stands for reports that are stale or absent
            lag = np.where(lag < MAX_LAG, lag, 0)
        notices = [[Flag(Notice.LATE, day - late * DAY)] if late else [] for day, late in zip(days, lag, strict=True)]

        def add(flag: Flag, holds: np.ndarray) -> None:
            for number in np.flatnonzero(holds.reshape(len(days), -1).any(axis=1)):
                notices[number].append(flag)

        records = known.evidence
        named = np.unique(day_numbers(records.date[rules.is_bloom(records) & (records.placement == Placement.NAMED)]))
        age = day_numbers(days)[:, None] - named
        add(Flag(Notice.FROM_NAMES), ((age >= 0) & (age < RECENT_DAYS)).any(axis=1))
        for name in self.about.uses:
            values, carried = series[name]
            add(self.flag(Notice.MISSING_INPUT, name), np.isnan(values[:, ISSUE_DAY:]) & self.sea)
            add(self.flag(Notice.CARRIED_INPUT, name), carried[:, ISSUE_DAY:] & self.sea)
            add(self.flag(Notice.UNUSUAL_INPUT, name), self.unusual(name, values) & self.sea)
        valid = (day_numbers(days)[:, None] + LEADS).astype("datetime64[D]")
        add(Flag(Notice.OUT_OF_SEASON), ~self.about.calendar.in_season(valid.ravel()))
        return notices

    def request(self, observations: Observations, day: pd.Timestamp, rules: Rules) -> dict[str, Any]:
        if self.about.format == 1:
            return self._format_1_request(observations, day, rules)
        about, days = self.about, pd.DatetimeIndex([day])
        fields = {
            name: request.to_lists(observations.inputs.values(name, about.box, input_days(about.design, name, days)))
            for name in about.uses
        }
        return {
            "issue_date": f"{day:%Y-%m-%d}",
            "sightings": sightings.write(observations.as_of(day, since=day - HISTORY), day - HISTORY, rules),
            **request.write_limits(rules, about.rules),
            **fields,
        }

    def _format_1_request(self, observations: Observations, day: pd.Timestamp, rules: Rules) -> dict[str, Any]:
        """Such a version is served by its own code, which takes no gaps and knows no doubt."""
        about, days = self.about, pd.DatetimeIndex([day])
        prepared = self.prepare(observations, days, rules)
        forecast = self.finish(prepared, self.network(prepared.inputs))
        if forecast.status != [Status.OK]:
            raise HabcastError(
                f"{forecast.flags[0][0].message} The server of {about.name} version {about.version} could answer low "
                "all the same. Use `habcast forecast`, or train and promote a new version."
            )
        days -= prepared.assessment.lag[0] * DAY
        known, fields = observations.as_of(days[0], since=days[0] - (WINDOW - 1) * DAY), {}
        series = read_series(about.design, about.uses, about.fill_days, known.inputs, about.box, days)
        for name, (values, _) in series.items():
            usual = np.ma.masked_invalid(values[0]).mean(axis=0).filled(np.mean(about.seen[name]))
            fields[name] = request.to_lists(np.where(np.isnan(values[0]), usual, values[0]).astype("f4"))
        return {"issue_date": f"{days[0]:%Y-%m-%d}", "sightings": sightings.write_format_1(known, rules), **fields}

    def reply(self, given: Any) -> dict[str, Any]:
        about = self.about
        request.check_names(
            given,
            required=("issue_date", "sightings"),
            optional=(*request.LIMITS, *place_request.NAMES, *about.variables),
        )
        rules = request.read_limits(given, about.rules)
        days = pd.DatetimeIndex([request.issue_date(given["issue_date"], rules.timezone)])
        shore = Shore.from_arrays(rules.region, self.arrays) if "world" in self.arrays else None
        observations = sightings.read(given["sightings"], rules, shore)
        if given.get("bulletins") is not None:
            records = place_request.with_bulletins(observations.records, given["bulletins"], rules)
            observations = replace(observations, records=records)
        sent = {
            name: request.field(name, given[name], (len(about.design.forcing_offsets(name)), *about.box.shape), about)
            for name in about.uses
            if given.get(name) is not None
        }
        forecast = self.forecast(
            Observations(observations.records, observations.covered, request.Sent(sent)), days, rules
        )
        later = observations.records.date[observations.records.date > days[0].to_datetime64()]
        flags = forecast.flags[0] + ([Flag(Notice.SET_ASIDE, pd.Timestamp(later.min()))] if len(later) else [])
        # A reply has no bands to withhold out of season, so it withholds the low chances themselves.
        in_season = about.calendar.in_season([days[0] + lead * DAY for lead in LEADS])
        probability = forecast.probability[0]
        probability = np.where(in_season[:, None, None] | (probability >= rules.low_below), probability, np.nan)
        return {
            "issue_date": f"{days[0]:%Y-%m-%d}",
            "lead_days": list(LEADS),
            "valid_date": [f"{days[0] + lead * DAY:%Y-%m-%d}" for lead in LEADS],
            "status": str(forecast.status[0]),
            "probability": request.to_lists(np.where(self.sea, probability, 0)),
            "warning_threshold": forecast.thresholds[0].tolist(),
            "flags": [flag.as_json() for flag in flags],
            "site_radius_km": float(about.design.radius_km),
            "places": [
                row
                for names, found in self._places(given, forecast, observations, rules)
                for row in place_request.rows(found, names, in_season, rules.low_below)
            ],
        }

    def _places(
        self, given: dict[str, Any], forecast: Forecast, observations: Observations, rules: Rules
    ) -> Iterator[tuple[list[str], PlaceForecast]]:
        if given.get("sites") is not None:
            names, lat, lon = place_request.sites(given["sites"])
            lat, lon, _ = at_sea(self.about.box, self.sea, lat, lon, place_request.SITE_REACH_KM)
            yield names, self.at_sites(forecast, lat, lon)
        if given.get("areas") is not None and (areas := read_areas(given["areas"], "areas", rules.region)):
            if given.get("bulletins") is None:
                areas = by_position_alone(areas)
            yield [area.name for area in areas], self.at_areas(forecast, observations, areas, rules)

    def example(self) -> dict[str, Any]:
        about, box = self.about, self.about.box
        day = f"{about.calendar.season(max(about.seasons, default=2000)).first + 14 * DAY:%Y-%m-%d}"
        row, column = np.argwhere(self.sea)[self.sea.sum() // 2]
        bloom = {"date": day, "lat": float(box.lats[row]), "lon": float(box.lons[column]), "cells_per_litre": 1e6}
        fields = {name: self.typical(name, len(about.design.forcing_offsets(name))).tolist() for name in about.uses}
        site = {"name": "A farm", "lat": bloom["lat"], "lon": bloom["lon"]}
        return {"issue_date": day, "sightings": [bloom], "sites": [site], **fields}

    def schemas(self) -> tuple[list[Any], dict[str, Any]]:
        from mlflow.types import ColSpec, DataType
        from mlflow.types.schema import AnyType, Array, Object, Property

        text, number = DataType.string, DataType.double
        optional = dict.fromkeys(("lat", "lon", "cells_per_litre", "weight"), number)
        optional |= dict.fromkeys(("bloom", "worded"), DataType.boolean)
        optional |= dict.fromkeys(("species", "finding", "placement"), text)
        keys = [Property("date", text), *(Property(key, kind, required=False) for key, kind in optional.items())]
        inputs = [ColSpec(text, "issue_date"), ColSpec(Array(Object(keys)), "sightings")]
        inputs += [ColSpec(Array(Array(Array(number))), name, required=False) for name in self.about.uses]
        inputs += [ColSpec(number, name, required=False) for name in request.LIMITS]
        inputs += [ColSpec(AnyType(), name, required=False) for name in place_request.NAMES]
        outputs = {
            "site_radius_km": number,
            "places": Array(AnyType()),
            "issue_date": text,
            "lead_days": Array(DataType.long),
            "valid_date": Array(text),
        }
        return inputs, outputs | {"status": text, "warning_threshold": Array(number)}

    def caveats(self) -> list[str]:
        sampled = "It predicts the count of a sample, given that one is taken in the cell."
        reported = "It predicts where a bloom is reported. Unsurveyed water counts as bloom-free."
        ahead = "Its scores are an upper bound: analyses stood in for forecasts of the valid days."
        return [
            "Its scores are from hindcasts by models that never saw the scored season.",
            sampled if self.about.rules.sampled else reported,
            *([ahead] if set(self.about.design.ahead) & set(self.about.uses) else []),
        ]
