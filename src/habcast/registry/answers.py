"""A bundle's answer to a request. The server and the daily forecast both come here."""

from datetime import timedelta
from typing import Any

import numpy as np

from habcast.errors import HabcastError
from habcast.model.features import LEADS, features
from habcast.model.history import day_numbers
from habcast.model.scaling import Scaler, network_inputs
from habcast.registry import inputs
from habcast.registry.bundle import Bundle
from habcast.variables import VARIABLES

MAX_DAYS = 366


def answer(bundle: Bundle, given: Any) -> dict[str, Any]:
    about = bundle.about
    result, fields = (_paper if about.recipe == "paper" else _forecast)(bundle, given)
    return {
        "model": about.name,
        "version": about.version,
        "simulated": about.simulated,
        "lat": about.box.lats.tolist(),
        "lon": about.box.lons.tolist(),
        "land": (~bundle.sea).tolist(),
        **result,
        "flags": [*_unusual(bundle, fields), *result.get("flags", ())],
    }


def _paper(bundle: Bundle, given: Any) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    about, names = bundle.about, bundle.about.design.inputs
    inputs.check_names(given, names)
    fields, days = {}, -1
    for name in names:
        fields[name] = inputs.field(name, given[name], (days, *about.box.shape), about.bounds[name])
        if (days := len(fields[name])) > MAX_DAYS:
            raise HabcastError(f"{name} has {days} days. Send at most {MAX_DAYS} in a request.")
    probability = bundle.run({"fields": np.stack(list(fields.values()), axis=-1)})[..., 0]
    return {"probability": _rounded(probability)}, fields


def _forecast(bundle: Bundle, given: Any) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    about, design, arrays = bundle.about, bundle.about.design, bundle.arrays
    inputs.check_names(given, ("issue_date", "sightings", *design.inputs))
    issued = inputs.issue_date(given["issue_date"])
    reports = inputs.reports(given["sightings"], issued, design)
    fields = {
        name: inputs.field(name, given[name], (len(design.forcing_offsets(name)), *about.box.shape), about.bounds[name])
        for name in design.inputs
    }
    found = features(design, about.box, day_numbers([issued]), reports, fields, arrays["surroundings"])
    output = bundle.run(network_inputs(found, arrays["habitat"], Scaler(arrays["mean"], arrays["spread"])))
    probability = np.moveaxis(output[0], -1, 0) * bundle.sea
    valid = [issued + timedelta(days=lead) for lead in LEADS]
    off_season = any(day.month not in about.months for day in valid)
    return {
        "issue_date": issued.isoformat(),
        "lead_days": list(LEADS),
        "valid_date": [day.isoformat() for day in valid],
        "probability": _rounded(probability),
        "warning_threshold": about.thresholds,
        "flags": [{"kind": "out of season"}] * off_season,
    }, fields


def _unusual(bundle: Bundle, fields: dict[str, np.ndarray]) -> list[dict[str, str]]:
    """Inputs beyond their training range by more than a quarter of it."""
    flags = []
    for name, values in fields.items():
        low, high = bundle.about.seen[name]
        if values.min() < low - (high - low) / 4 or values.max() > high + (high - low) / 4:
            flags.append({"kind": "unusual input", "input": name, "label": VARIABLES[name].label})
    return flags


def _rounded(probability: np.ndarray) -> list[Any]:
    return np.round(probability.astype("f8"), 7).tolist()
