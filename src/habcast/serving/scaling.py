"""From features to the forecast network's inputs."""

from typing import Any, NamedTuple, Self

import numpy as np

from habcast.serving.features import Features


class Scaler(NamedTuple):
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, cells: np.ndarray) -> Self:
        known = np.isfinite(cells)
        count, values = known.sum(axis=0).clip(1), np.where(known, cells, 0).astype("f8")
        mean = values.sum(axis=0) / count
        values -= mean
        values *= known
        spread = np.sqrt(np.einsum("ij,ij->j", values, values) / count)
        # A channel that never varied in training was not learned from, so it stays silent.
        return cls(mean.astype("f4"), np.where(spread > 1e-9, spread, np.inf).astype("f4"))

    def apply(self, cells: np.ndarray) -> np.ndarray:
        """Standard scores, bounded. A gap in forcing becomes its training mean."""
        scores = np.subtract(cells, self.mean, dtype="f4")
        scores /= self.spread
        scores[np.isnan(scores)] = 0
        return np.clip(scores, -6, 6, out=scores)


def taper(rows: int, columns: int) -> np.ndarray:
    """The share of a domain's own network in each cell. It is 0 on the edge, so neighbouring domains meet."""
    row, column = (np.minimum(np.arange(size), np.arange(size)[::-1]) for size in (rows, columns))
    return np.minimum(np.minimum.outer(row, column) / 2, 1).astype("f4")


def network_inputs(found: Features, habitat: np.ndarray, scaler: Scaler) -> dict[str, np.ndarray]:
    days, rows, columns, _ = found.cells.shape
    cells = np.concatenate([found.cells, np.broadcast_to(habitat, (days, *habitat.shape))], axis=-1, dtype="f4")
    shares = {"taper": taper(rows, columns)[..., None], "named": found.named[:, None, None, None]}
    images = {name: np.full((days, rows, columns, 1), share, "f4") for name, share in shares.items()}
    return {"maps": found.maps, "cells": scaler.apply(cells), **images}


def by_feed(values: Any, named: Any) -> Any:
    """Between the first of two values, which is for positions, and the second, which is for place names."""
    return (1 - named) * values[0] + named * values[1]
