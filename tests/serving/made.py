"""A forecast model whose network gives a fixed answer."""

from typing import NamedTuple

import numpy as np

from habcast.serving.features import MARGIN, Design
from habcast.serving.forecast_model import ForecastModel
from habcast.serving.model import About
from habcast.targets import LEADS
from tests.sources.small import SST

CHANNELS = 44  # of a presence-only study with one input


class Steady(NamedTuple):
    """Inputs that have one value everywhere and always."""

    value: float

    def values(self, name, box, days):
        return np.full((len(days), *box.shape), self.value, "f4")


def made_about(params, domain, box):
    return About(
        recipe="forecast",
        study=params.study.name,
        domain=domain,
        simulated=True,
        box=box,
        design=Design(params.grid.region, None, (SST,), ()),
        rules=params.rules,
        uses=[SST],
        fill_days=3,
        months=params.study.months,
        seasons=[2020],
        inferred_seasons=[],
        last_day="2020-09-30",
        bounds={SST: (-2, 40)},
        seen={SST: (20, 30)},
        thresholds=[0.25] * len(LEADS),
        settings={},
        key="made",
    )


def made_model(params, domain, box, probability):
    """On an open sea. `probability` is one number, or one for each lead."""
    arrays = {
        "sea_fraction": np.ones(box.shape),
        "surroundings": np.ones(box.grown(MARGIN).shape),
        "habitat": np.zeros((*box.shape, 0)),
        "mean": np.zeros(CHANNELS),
        "spread": np.ones(CHANNELS),
    }
    output = np.broadcast_to(probability, (1, *box.shape, len(LEADS)))
    return ForecastModel(made_about(params, domain, box), arrays, lambda inputs: output)
