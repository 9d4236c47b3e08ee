"""Every score, written once. An undefined score is None."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

TINY = 1e-12  # keeps the logarithm of a probability finite


def ratio(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None


def log_losses(probability: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """-log of the probability that each case gave to what happened. Blooms are few, so only theirs take two terms."""
    chance = np.clip(probability, TINY, 1 - TINY)
    losses, bloom = -np.log(1 - chance), np.flatnonzero(outcome)
    losses[bloom] = (1 - outcome[bloom]) * losses[bloom] - outcome[bloom] * np.log(chance[bloom])
    return losses


def shown(value: Any, digits: int = 3) -> str:
    if value is None:
        return "undefined"
    return f"{value:.{digits}f}" if isinstance(value, float) else str(value)


class Counts(NamedTuple):
    """How yes-or-no calls turned out. Counts add up, so scores can be taken over any set of days."""

    hits: float
    misses: float
    false_alarms: float
    quiet: float

    def warning_scores(self) -> dict[str, float | None]:
        """Hit rate H / (H + M), false alarm ratio F / (H + F) and critical success index H / (H + M + F)."""
        hits, misses, false_alarms, _ = self
        return {
            "hit_rate": ratio(hits, hits + misses),
            "false_alarm_ratio": ratio(false_alarms, hits + false_alarms),
            "csi": ratio(hits, hits + misses + false_alarms),
        }

    def paper_scores(self) -> dict[str, float | None]:
        """The paper's equations 3 to 6, in percent. A mean over the two classes needs both to be defined."""
        right = np.array([self.quiet, self.hits])
        total = right + np.array([self.false_alarms, self.misses])
        union = right + self.false_alarms + self.misses
        return {
            "pixel_accuracy": ratio(100 * right.sum(), total.sum()),
            "mean_accuracy": float(100 * np.mean(right / total)) if total.all() else None,
            "mean_iu": float(100 * np.mean(right / union)) if union.all() else None,
            "frequency_weighted_iu": ratio(100 * np.sum(total * right / np.maximum(union, 1)), total.sum()),
        }


@dataclass(frozen=True)
class Cases:
    """Forecasts beside their outcomes, as flat arrays of one length."""

    probability: np.ndarray
    outcome: np.ndarray  # 1 or 0. An estimate c, from a place name, counts as c of a bloom and 1 - c of none.
    weight: np.ndarray  # how many cases each stands for
    warning: np.ndarray  # the forecast's own yes or no

    @classmethod
    def of(cls, probability: Any, outcome: Any, *, weight: Any = 1, warning: Any = False) -> Self:
        """From arrays that broadcast. A case with an unknown forecast or outcome, or no weight, is left out."""
        arrays = np.broadcast_arrays(probability, outcome, weight, warning)
        known = ~np.isnan(arrays[0]) & ~np.isnan(arrays[1]) & (arrays[2] > 0)
        return cls(
            *(
                array[known].astype(kind, copy=False)
                for array, kind in zip(arrays, (float, float, float, bool), strict=True)
            )
        )

    @classmethod
    def joined(cls, parts: Iterable[Cases]) -> Self:
        columns = ([getattr(part, field.name) for field in fields(cls)] for part in parts)
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    @property
    def size(self) -> float:
        return float(self.weight.sum())

    @property
    def blooms(self) -> float:
        return float(self.weight @ self.outcome)

    def counts(self) -> Counts:
        blooms, quiet = self.weight * self.outcome, self.weight * (1 - self.outcome)
        warned = self.warning
        return Counts(*(float(part.sum()) for part in (blooms[warned], blooms[~warned], quiet[warned], quiet[~warned])))

    def squared_errors(self) -> np.ndarray:
        return self.outcome * (1 - self.probability) ** 2 + (1 - self.outcome) * self.probability**2

    def brier(self) -> float | None:
        return ratio(self.weight @ self.squared_errors(), self.size)

    def brier_skill(self, reference: Cases) -> float | None:
        """1 - Brier score / the reference's Brier score."""
        ours, theirs = self.brier(), reference.brier()
        return 1 - ours / theirs if ours is not None and theirs else None

    def log_loss(self) -> float | None:
        return ratio(self.weight @ log_losses(self.probability, self.outcome), self.size)

    def average_precision(self) -> float | None:
        """The mean, over blooms, of the precision among the cases rated at least as high."""
        rank, ranks = self.ranks()
        return precision_by_rank(
            *(np.bincount(rank, part, ranks) for part in (self.weight * self.outcome, self.weight))
        )

    def ranks(self) -> tuple[np.ndarray, int]:
        """Each case's rank, and the number of ranks. Rank n starts at the blooms' nth distinct probability.

        Average precision depends on the blooms and cases per rank alone, so resampling never has to sort again.
        """
        steps = np.unique(self.probability[self.outcome > 0])
        return np.searchsorted(steps, self.probability, side="right"), len(steps) + 1

    def best_csi(self) -> float:
        """The highest critical success index that warning from some probability would give."""
        rank, ranks = self.ranks()
        hits, warned = (
            np.bincount(rank, part, ranks)[::-1].cumsum() for part in (self.weight * self.outcome, self.weight)
        )
        return float(np.max(hits / np.maximum(self.blooms + warned - hits, TINY)))

    def tally(self) -> dict[str, int]:
        """The counts that go beside any score."""
        return {"cases": round(self.size), "blooms": round(self.blooms)}

    def reliability(self, edges: tuple[float, ...]) -> list[dict[str, Any]]:
        """Per band of probability that has cases: its counts, mean forecast and observed frequency."""
        band = np.searchsorted(edges, self.probability, side="right")
        sums = (np.bincount(band, self.weight * part) for part in (1, self.probability, self.outcome))
        return [
            {"band": number, "cases": round(n), "blooms": round(y), "forecast": float(p / n), "observed": float(y / n)}
            for number, (n, p, y) in enumerate(zip(*sums, strict=True))
            if n
        ]


def precision_by_rank(blooms: np.ndarray, cases: np.ndarray) -> float | None:
    precision = np.cumsum(blooms[::-1]) / np.maximum(np.cumsum(cases[::-1]), TINY)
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
