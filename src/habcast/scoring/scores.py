"""Scores of forecasts against yes-or-no outcomes. Forecast first. An undefined score is None."""

from typing import Any, NamedTuple

import numpy as np


def ratio(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None


def shown(value: Any, digits: int = 3) -> str:
    if value is None:
        return "undefined"
    return f"{value:.{digits}f}" if isinstance(value, float) else str(value)


class Counts(NamedTuple):
    hits: int
    misses: int
    false_alarms: int
    quiet: int

    @classmethod
    def of(cls, warning: np.ndarray, bloom: np.ndarray) -> "Counts":
        quiet, false_alarms, misses, hits = np.bincount((2 * bloom + warning).ravel(), minlength=4).tolist()
        return cls(hits, misses, false_alarms, quiet)


def warning_scores(counts: Counts) -> dict[str, float | None]:
    """Hit rate H / (H + M), false alarm ratio F / (H + F) and critical success index H / (H + M + F)."""
    hits, misses, false_alarms, _ = counts
    return {
        "hit_rate": ratio(hits, hits + misses),
        "false_alarm_ratio": ratio(false_alarms, hits + false_alarms),
        "csi": ratio(hits, hits + misses + false_alarms),
    }


def paper_scores(counts: Counts) -> dict[str, float | None]:
    """The paper's equations 3 to 6, in percent. A mean over the two classes needs both to be defined."""
    right = np.array([counts.quiet, counts.hits])
    total = right + np.array([counts.false_alarms, counts.misses])
    union = right + counts.false_alarms + counts.misses
    return {
        "pixel_accuracy": ratio(100 * right.sum(), total.sum()),
        "mean_accuracy": float(100 * np.mean(right / total)) if total.all() else None,
        "mean_iu": float(100 * np.mean(right / union)) if union.all() else None,
        "frequency_weighted_iu": ratio(100 * np.sum(total * right / np.maximum(union, 1)), total.sum()),
    }


def brier(probability: np.ndarray, bloom: np.ndarray) -> float | None:
    return ratio(np.sum((probability.astype("f8") - bloom) ** 2), bloom.size)


def brier_skill(probability: np.ndarray, bloom: np.ndarray, *, reference: np.ndarray) -> float | None:
    """1 - Brier score / the reference's Brier score."""
    ours, theirs = brier(probability, bloom), brier(reference, bloom)
    return 1 - ours / theirs if ours is not None and theirs else None


def average_precision(probability: np.ndarray, bloom: np.ndarray) -> float | None:
    """The mean, over blooms, of the precision among the cases rated at least as high."""
    return precision_from_counts(*level_counts(probability, bloom)[1:])


def level_counts(probability: np.ndarray, bloom: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each case's level, and the blooms and cases per level. Level n starts at the blooms' nth distinct probability.

    Average precision depends on these counts alone, so resampling can add counts and never sort again.
    """
    levels = np.unique(probability[bloom])
    level = np.searchsorted(levels, probability, side="right")
    return level, np.bincount(level[bloom], minlength=len(levels) + 1), np.bincount(level, minlength=len(levels) + 1)


def precision_from_counts(blooms: np.ndarray, cases: np.ndarray) -> float | None:
    precision = np.cumsum(blooms[::-1]) / np.maximum(np.cumsum(cases[::-1]), 1)
    return ratio(blooms[::-1] @ precision, blooms.sum())


def fraction_sums(warning: np.ndarray, bloom: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Per map, the two sums of the fractions skill score (Roberts and Lean 2008), which is 1 - first / second.

    Fractions are over the observed cells of each 3 x 3 neighbourhood that lies inside the map.
    """

    def around(maps: np.ndarray) -> np.ndarray:
        maps = maps.astype("f4")
        rows = maps[..., :-2, :] + maps[..., 1:-1, :] + maps[..., 2:, :]
        return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]

    looks = np.maximum(around(observed), 1)
    warned, seen = around(warning * observed) / looks, around(bloom * observed) / looks
    return np.stack([(warned - seen) ** 2, warned**2 + seen**2], axis=-1).sum(axis=(-3, -2), dtype="f8")


def reliability(probability: np.ndarray, bloom: np.ndarray, edges: tuple[float, ...]) -> list[dict[str, float]]:
    """Per band of probability that has cases: their number, mean forecast and observed frequency."""
    band = np.searchsorted(edges, probability, side="right")
    cases, forecast, observed = (np.bincount(band, weights) for weights in (None, probability, bloom))
    return [
        {"cases": int(n), "forecast": float(p / n), "observed": float(y / n)}
        for n, p, y in zip(cases, forecast, observed, strict=True)
        if n
    ]
