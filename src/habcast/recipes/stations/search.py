"""What the pooled search weighs where the places are stations."""

from itertools import cycle, islice

import numpy as np
from optuna.trial import FrozenTrial

from habcast.recipes.forecast.ensemble import Setting, as_cases, calibration
from habcast.recipes.forecast.pooled_search import PooledSearch
from habcast.recipes.stations.folds import StationData

INPUT_COST = 0.002  # the share of validation loss that an input must save to be kept
AS_GOOD = 0.005  # a loss within this share of the lowest


class StationSearch(PooledSearch):
    data: StationData
    opens_with = "weight_decay"  # how much a programme can teach differs far more than the network's best size

    @property
    def costs(self) -> dict[str, float]:
        return dict.fromkeys(self.settings.inputs, INPUT_COST)

    def used_at_first(self, group: str) -> bool:
        return True

    def members(self, ranked: list[FrozenTrial]) -> list[Setting]:
        """Those that are as good as the best and have its inputs, repeated from other seeds if they are too few."""
        best, worst_loss = self.setting(ranked[0].params), ranked[0].values[0] * (1 + AS_GOOD)
        close = super().members([trial for trial in ranked if trial.values[0] <= worst_loss])
        return list(islice(cycle(one for one in close if one.without == best.without), self.settings.members))

    def scores(self, logits: np.ndarray, rows: np.ndarray) -> dict[str, float]:
        """The loss is over every output, and the precision is of the study's own level. Both take in all leads."""
        (target, weight), own = self.data.truth(rows), self.data.programme.outputs.index(self.data.level)
        precision = as_cases(logits[:, own], target[:, own], weight[:, own]).average_precision()
        scores = {"val_log_loss": as_cases(logits, target, weight).log_loss() or 0}
        return scores if precision is None else scores | {"val_average_precision": precision}

    def calibrated(self, logits: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A line for each level. There is one kind of feed, and stations are given bands in place of a yes or no."""
        outputs = zip(logits.T, *(part.T for part in self.data.truth(rows)), strict=True)
        slopes, intercepts = np.array([calibration(*output) for output in outputs]).T
        return np.stack([slopes, slopes]), np.stack([intercepts, intercepts]), np.empty((2, 0))
