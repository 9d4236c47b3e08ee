"""Which days train, validate and test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.recipes import Forecast
from habcast.errors import HabcastError
from habcast.sources.places.confidence import CUT

Seasons = tuple[int, ...]


class Outer(NamedTuple):
    """A model to choose: it never sees `held_out`, and is validated on each of `blocks` in turn."""

    held_out: Seasons
    blocks: tuple[Seasons, ...]

    @property
    def name(self) -> str:
        return f"without {' '.join(map(str, self.held_out))}" if self.held_out else "all seasons"

    def hidden(self, block: Seasons) -> Seasons:
        return tuple(sorted({*self.held_out, *block}))


def outer_folds(seasons: Sequence[int], settings: Forecast) -> list[Outer]:
    """One per held-out block of seasons, and last the registered model's, which holds nothing out."""
    later = tuple(year for year in seasons if settings.test_from and year >= settings.test_from)
    earlier = [year for year in seasons if year not in later]
    # Blocks of consecutive seasons make validation face what a forecast will: monitoring that has since changed.
    blocks = [tuple(part.tolist()) for part in (*np.array_split(earlier, settings.folds), np.array(later)) if part.size]
    if len(blocks) < 3 or (settings.test_from and not later):
        raise HabcastError(
            f"The seasons with labels are: {', '.join(map(str, seasons)) or 'none'}. The forecast recipe needs two "
            "to train and validate on and one to test on. Add records, change forecast.test_from, or use recipe: paper."
        )
    tests = [later] if later else blocks
    return [Outer(test, tuple(block for block in blocks if block != test)) for test in [*tests, ()]]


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
