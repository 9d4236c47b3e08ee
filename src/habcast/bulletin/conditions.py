"""How each input stands against its normal, and how old it is."""

from collections import ChainMap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from habcast.bulletin.words import Text, named
from habcast.daily.outlook import Outlook, enclosing
from habcast.grid.gaps import carry_forward
from habcast.targets import COAST

LOOKBACK_DAYS = 30
# What to show for the units of variables.py, and the factor that leads to it.
UNITS = {
    "degC": ("°C", 1),
    "percent": ("%", 1),
    "m s-1": ("m/s", 1),
    "kg m-2 s-1": ("mm/day", 86400),
    "W m-2": ("W/m²", 1),
    "N m-2": ("N/m²", 1),
    "1e-3": ("psu", 1),
    "m3 s-1": ("m³/s", 1),
}


@dataclass(frozen=True)
class Condition:
    """Means over the domains' sea cells. NaN where there is no recent value, or no normal for the time of year."""

    label: Text
    units: str
    used: bool  # by a model
    latest: pd.Timestamp | None  # the newest day with a value, in the domain that is furthest behind
    value: float
    normal: float
    spread: float

    @property
    def anomaly(self) -> float:
        """In standard deviations."""
        return (self.value - self.normal) / self.spread if self.spread else np.nan

    def shown(self, value: float) -> str:
        size = np.fmax(self.spread, abs(self.value) / 30)
        digits = int(np.clip(1 - np.floor(np.log10(size) + 0.3), 0, 3)) if size > 0 else 1
        return "–" if np.isnan(value) else f"{value:z,.{digits}f}".replace("-", "−")


def conditions(outlook: Outlook) -> list[Condition]:
    """The models' own inputs come first."""
    params, models = outlook.params, [champion.model for champion in outlook.champions]
    used = [name for model in models for name in model.about.uses]
    domains = [model for model in models if model.about.domain != COAST]  # only these have normals
    inputs = outlook.morning.observations.inputs
    variables = ChainMap(dict(params.known_variables), *(model.about.variables for model in models))
    days, found = pd.date_range(end=outlook.day, periods=LOOKBACK_DAYS, unit="us"), []
    box = enclosing(params.grid.region, [model.about.box for model in domains]) if domains else outlook.box
    for name in dict.fromkeys([*used, *params.inputs] if models else []):
        values, filled = carry_forward(inputs.values(name, box, days), params.grid.fill_days)
        variable, newest, rows = variables[name], [], []
        for model in domains or models:
            at = slice(None), *box.window(model.about.box)
            cells = values[at][:, model.sea]
            # Clouds and sparse samples always leave some cells without a study's own variable.
            means = pd.DataFrame(cells).mean(axis="columns").to_numpy() if variable.own else cells.mean(axis=1)
            fresh = np.flatnonzero(~np.isnan(means) & ~(filled[at][:, model.sea] | np.isnan(cells)).all(axis=1))
            newest.append(days[fresh[-1]] if len(fresh) else None)
            normals = model.arrays.get(f"normal_{name}")
            if not np.isnan(means[-1]):
                rows.append(
                    [means[-1], *(np.full(2, np.nan) if normals is None else normals[outlook.day.day_of_year - 1])]
                )
        units, factor = (variable.units, 1) if variable.own else UNITS.get(variable.units, (variable.units, 1))
        latest = None if None in newest else min(filter(None, newest))
        value, normal, spread = factor * np.mean(rows or [[np.nan] * 3], axis=0)
        found.append(Condition(named(variable.label), units, name in used, latest, value, normal, spread))
    return found
