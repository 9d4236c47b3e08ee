"""A pooled ensemble as plain arrays, with its calibration and warning thresholds."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from habcast.recipes.jobs import load_arrays, save_arrays
from habcast.scoring.cases import Cases, log_losses
from habcast.serving.scaling import Scaler, by_feed
from habcast.targets import LEADS, WINDOWS

CALIBRATION_PULL = 0.05  # towards no change, per bloom
LEAST_THRESHOLD, UNSKILLED_THRESHOLD = 0.01, 0.5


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
    slopes: np.ndarray  # (2, output): for forecasts from positions, and from place names
    intercepts: np.ndarray
    thresholds: np.ndarray  # (2, lead)
    scaler: Scaler
    habitat: np.ndarray  # (row, column, channel) over the study's grid
    unused: tuple[str, ...]  # the groups of inputs that no member reads

    def calibrate(self, logits: np.ndarray, named: np.ndarray) -> np.ndarray:
        return by_feed(self.slopes, named) * logits + by_feed(self.intercepts, named)

    def save(self, target: Path) -> None:
        arrays = {f"weights{number}": member.weights for number, member in enumerate(self.members)}
        arrays |= {"sizes": np.array([member[:2] for member in self.members]), "habitat": self.habitat}
        arrays |= {"calibration": np.array([self.slopes, self.intercepts]), "thresholds": self.thresholds}
        save_arrays(target, arrays | self.scaler._asdict() | {"unused": np.array(self.unused, str)})

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_arrays(path)
        members = [Member(*size, stored[f"weights{n}"]) for n, size in enumerate(stored["sizes"].tolist())]  # type: ignore[call-arg]
        slopes, intercepts = stored["calibration"]
        scaler = Scaler(stored["mean"], stored["spread"])
        return cls(
            members,
            slopes,
            intercepts,
            stored["thresholds"],
            scaler,
            stored["habitat"],
            tuple(stored["unused"].tolist()),
        )


def as_cases(logits: np.ndarray, target: np.ndarray, weight: np.ndarray) -> Cases:
    return Cases.of(expit(logits.astype("f8")), target, weight=weight)


def calibrated_by_feed(
    logits: np.ndarray, target: np.ndarray, weight: np.ndarray, named: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `slopes`, `intercepts` and `thresholds` of an `Ensemble`. The leads share a line, as do a level's windows."""
    daily, *levels = np.split(np.arange(logits.shape[1]), range(len(LEADS), logits.shape[1], len(WINDOWS)))
    lines, thresholds = np.empty((2, 2, logits.shape[1])), np.empty((2, len(LEADS)))
    for number, share in enumerate((1 - named, named)):
        own = weight * share[:, None]
        own = own if (own * target).any() else weight  # a study may have just one kind of feed
        for outputs in (daily, *levels):
            line = calibration(logits[:, outputs], target[:, outputs], own[:, outputs])
            lines[:, number, outputs] = np.array(line)[:, None]
        chances = expit(lines[0, number] * logits + lines[1, number])
        thresholds[number] = warning_thresholds(chances[:, daily], target[:, daily], own[:, daily])
    return lines[0], lines[1], thresholds


def calibration(logits: np.ndarray, target: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Platt's slope and intercept, drawn towards no change, since a few seasons say little."""
    logits, target, weight = (values[weight > 0].astype("f8") for values in (logits, target, weight))
    weight /= max(weight @ target, 1)  # the loss is per bloom

    def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
        chance, change = expit(line[0] * logits + line[1]), line - [1, 0]
        error, loss = weight * (chance - target), weight @ log_losses(chance, target)
        return loss + CALIBRATION_PULL * change @ change, np.array(
            [error @ logits, error.sum()]
        ) + 2 * CALIBRATION_PULL * change

    slope, intercept = minimize(cost, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=[(0.2, 3), (None, None)]).x
    return float(slope), float(intercept)


def warning_thresholds(probability: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Per lead, the probability from which to warn so as to maximise CSI.

    For calibrated forecasts that cut is CSI / (1 + CSI) at the best CSI, which is far steadier than where a
    few seasons happen to put the peak. Without any skill it is 0.5.
    """
    best = np.array(
        [Cases.of(p, y, weight=w).best_csi() for p, y, w in zip(probability.T, target.T, weight.T, strict=True)]
    )
    return np.where(best > 0, np.maximum(best / (1 + best), LEAST_THRESHOLD), UNSKILLED_THRESHOLD)
