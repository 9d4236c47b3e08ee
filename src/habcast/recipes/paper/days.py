"""The paper's days: those with a bloom, shuffled, as arrays."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from habcast.errors import HabcastError
from habcast.grid.gaps import fill_land
from habcast.recipes.jobs import Arrays
from habcast.sources.places.confidence import CUT


def paper_split(cubes: Sequence[xr.Dataset], seed: int) -> dict[str, list[str]]:
    """Days with a bloom in any domain, shuffled 8:1:1."""
    blooming = [((cube.bloom >= CUT) & (cube.observed > 0)).any(["lat", "lon"]).to_series() for cube in cubes]
    days = pd.concat(blooming, axis=1).any(axis=1).loc[lambda found: found].index.strftime("%Y-%m-%d")
    if len(days) < 5:
        raise HabcastError(
            f"Only {len(days)} days have a bloom in a domain, and the paper's split needs 5. "
            "Check labels.species and the domains' corners in params.yaml."
        )
    shuffled, tenth = np.random.default_rng(seed).permutation(np.array(days)), max(round(len(days) / 10), 1)
    parts = np.split(shuffled, [tenth, 2 * tenth])
    return {name: sorted(part.tolist()) for name, part in zip(("test", "validation", "train"), parts, strict=True)}


def paper_arrays(cube: xr.Dataset, inputs: Sequence[str], split: dict[str, list[str]]) -> Arrays:
    """Each part's `fields`, `bloom`, `observed` and `days`, without the days that lack an input."""
    arrays, sea = {}, cube.sea_fraction.values > 0
    for part, dates in split.items():
        days = cube.sel(time=pd.to_datetime(dates))
        fields = np.stack([fill_land(days[name].values, sea) for name in inputs], axis=-1)
        complete = np.isfinite(fields).all(axis=(1, 2, 3))
        if not complete.any():
            lacking = np.array(inputs)[np.isnan(fields).any(axis=(0, 1, 2))]
            raise HabcastError(
                f"{cube.title}: no {part} day has {', '.join(lacking)} in every sea cell. Add data for those days, "
                "raise grid.sea_reach_km or grid.station_reach_km, or take the variable out of inputs."
            )
        arrays[f"{part}_fields"], arrays[f"{part}_days"] = fields[complete], days.time.values[complete]
        arrays[f"{part}_bloom"] = (days.bloom.values[complete] >= CUT).astype("f4")
        arrays[f"{part}_observed"] = days.observed.values[complete].astype("f4")
    train = arrays["train_fields"].astype("f8")
    spread = train.std(axis=(0, 1, 2))
    return arrays | {"mean": train.mean(axis=(0, 1, 2)), "spread": np.where(spread > 0, spread, 1)}
