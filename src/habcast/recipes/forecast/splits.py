"""Which seasons train, validate and test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from habcast.config.recipes import ForecastSettings
from habcast.errors import HabcastError

Years = tuple[int, ...]


class Outer(NamedTuple):
    """A model to choose: it never sees `held_out`, and is validated on each of `blocks` in turn."""

    held_out: Years
    blocks: tuple[Years, ...]

    @property
    def name(self) -> str:
        return f"without {' '.join(map(str, self.held_out))}" if self.held_out else "all seasons"

    def hidden(self, block: Years) -> Years:
        return tuple(sorted({*self.held_out, *block}))


def outer_folds(seasons: Sequence[int], settings: ForecastSettings) -> list[Outer]:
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
