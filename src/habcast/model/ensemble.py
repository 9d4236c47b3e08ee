"""A pooled ensemble as plain arrays, with its calibration and warning thresholds."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from habcast.model.jobs import load_arrays, save_arrays
from habcast.model.scaling import Scaler


class Setting(NamedTuple):
    layers: int
    filters: int
    epochs: int
    weight_decay: float
    without: tuple[str, ...]  # groups of inputs; "places" also leaves out the seasons read from place names
    inferred_weight: float = 0


class Member(NamedTuple):
    layers: int
    filters: int
    weights: np.ndarray


@dataclass(frozen=True)
class Ensemble:
    members: list[Member]
    slope: float
    intercept: float
    thresholds: np.ndarray  # per lead
    scaler: Scaler
    habitat: np.ndarray  # (row, column, channel) over the study's grid

    def calibrate(self, logits: np.ndarray) -> np.ndarray:
        return self.slope * logits + self.intercept

    def save(self, target: Path) -> None:
        arrays = {f"weights{number}": member.weights for number, member in enumerate(self.members)}
        arrays |= {"sizes": np.array([member[:2] for member in self.members]), "habitat": self.habitat}
        arrays |= {"calibration": np.array([self.slope, self.intercept]), "thresholds": self.thresholds}
        save_arrays(target, arrays | self.scaler._asdict())

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_arrays(path)
        members = [Member(*size, stored[f"weights{n}"]) for n, size in enumerate(stored["sizes"].tolist())]  # type: ignore[call-arg]
        slope, intercept = stored["calibration"].tolist()
        scaler = Scaler(stored["mean"], stored["spread"])
        return cls(members, slope, intercept, stored["thresholds"], scaler, stored["habitat"])


def log_loss(logits: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
    """Summed, so that folds add up."""
    return float(np.sum(weight * (np.logaddexp(0, logits) - target * logits), dtype="f8"))


def calibration(logits: np.ndarray, target: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Platt's slope and intercept, drawn towards no change, since a few seasons say little."""
    known = weight > 0
    logits, target, weight = (values[known].astype("f8") for values in (logits, target, weight))
    blooms = max((weight * target).sum(), 1)

    def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
        shifted, change = line[0] * logits + line[1], line - [1, 0]
        error = weight * (expit(shifted) - target)
        value = log_loss(shifted, target, weight) / blooms + 0.05 * change @ change
        return value, np.array([error @ logits, error.sum()]) / blooms + 0.1 * change

    slope, intercept = minimize(cost, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=[(0.2, 3), (None, None)]).x
    return float(slope), float(intercept)


def warning_thresholds(probability: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Per lead, the probability from which to warn so as to maximise CSI.

    For calibrated forecasts that cut is CSI / (1 + CSI) at the best CSI, which is far steadier than where a
    few seasons happen to put the peak. Without any skill it is 0.5.
    """
    cuts = []
    for p, y, w in zip(probability.T, target.T, weight.T, strict=True):
        order = np.argsort(-p, kind="stable")
        hits, false_alarms = np.cumsum((w * y)[order], dtype="f8"), np.cumsum((w * (1 - y))[order], dtype="f8")
        best = np.max(hits / np.maximum((w * y).sum() + false_alarms, 1e-9), initial=0)
        cuts.append(max(best / (1 + best), 0.01) if best > 0 else 0.5)
    return np.array(cuts)
