"""From a trained ensemble to a model."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from habcast.evidence.rules import usual_recent_days
from habcast.observations.view import Observations
from habcast.recipes.bundling import describe
from habcast.recipes.forecast.ensemble import Ensemble
from habcast.recipes.forecast.rows import design_of
from habcast.recipes.jobs import Arrays, call
from habcast.serving.features import MARGIN
from habcast.serving.model import About
from habcast.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    """An outer fold's pooled ensemble as a network. It runs on a worker."""

    executor: Executor
    ensemble: Path

    def run(self, inputs: Sequence[Arrays]) -> list[np.ndarray]:
        return self.submit("predict", inputs=inputs).result()

    def submit(self, job: str, **arguments: Any) -> Any:
        return self.executor.submit(call, f"forecast.fits.{job}", arguments | {"ensemble": self.ensemble})


def fitted(workspace: Workspace, about: About, pooled: Ensemble, sea_fraction: np.ndarray) -> tuple[About, Arrays]:
    """What a model takes from its ensemble, besides the network."""
    coast, thresholds = workspace.coast, pooled.thresholds.round(4).tolist()
    arrays = {
        "sea_fraction": sea_fraction,
        "habitat": pooled.habitat[about.design.region.window(about.box)],
        "surroundings": coast.sea_fraction(about.box.grown(MARGIN)),
        **pooled.scaler._asdict(),
        **coast.shore.arrays(),
    }
    uses = list(about.design.inputs) * ("forcing" not in pooled.unused)
    return about.model_copy(
        update={"thresholds": thresholds[0], "text_thresholds": thresholds[1], "uses": uses}
    ), arrays


def untrained(
    workspace: Workspace, domain: str, cube: xr.Dataset, observations: Observations, named: list[int], **facts: Any
) -> About:
    """All that is known of a model before its ensemble is."""
    params = workspace.params
    rules = replace(params.rules, recent_days=usual_recent_days(observations.evidence, params.rules))
    design = design_of(params)
    return describe(
        workspace, domain, cube, design, rules=rules, inferred_seasons=named, uses=[], thresholds=[], **facts
    )
