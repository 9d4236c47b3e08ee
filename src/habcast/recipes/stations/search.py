"""What the pooled search weighs where the places are stations."""

import numpy as np

from habcast.recipes.forecast.ensemble import as_cases, calibration
from habcast.recipes.forecast.pooled_search import PooledSearch
from habcast.recipes.stations.folds import StationData

INPUT_COST = 0.002  # the share of validation loss that an input must save to be kept


class StationSearch(PooledSearch):
    data: StationData
    opens_with = "weight_decay"  # how much a programme can teach differs far more than the network's best size

    @property
    def costs(self) -> dict[str, float]:
        return dict.fromkeys(self.settings.inputs, INPUT_COST)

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
