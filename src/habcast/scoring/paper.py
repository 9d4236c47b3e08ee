"""The paper's tables and counts, ours beside the published ones (J. Mar. Sci. Eng. 2022, 10, 31)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from habcast.model.studies import SearchRecord
from habcast.scoring.scores import Counts, paper_scores
from habcast.sources.places.confidence import CUT

Row = dict[str, Any]
PUBLISHED_TABLE_4 = {
    "A": (97.78, 88.57, 83.59, 96.63),
    "B": (94.61, 86.19, 79.72, 91.95),
    "C": (96.98, 80.06, 74.63, 95.31),
    "Total": (96.46, 84.94, 79.31, 94.63),
}
# Table 3 at 300 epochs, as (loss, accuracy) for 1, 2 and 3 layers.
PUBLISHED_TABLE_3 = {
    "A": ((0.0133, 0.9837), (0.0126, 0.9846), (0.0125, 0.9852)),
    "B": ((0.0340, 0.9568), (0.0298, 0.9634), (0.0271, 0.9669)),
    "C": ((0.0288, 0.9660), (0.0252, 0.9707), (0.0250, 0.9716)),
}
PUBLISHED_BUSIEST = {"A": "69 in September", "B": "118 in August", "C": "102 in August", "Any": "279 in all"}
SCORES = ("pixel_accuracy", "mean_accuracy", "mean_iu", "frequency_weighted_iu")
OURS, NO_BLOOM, PUBLISHED = "habcast", 'always "no bloom"', "the paper"


def table_4(tests: Mapping[str, xr.Dataset]) -> list[Row]:
    """The total is the mean over the domains, as in the paper."""
    scores: dict[str, dict[str, Row]] = {}
    for domain, test in tests.items():
        known = test.observed.values > 0
        warning, bloom = test.warning.values[0, 0][known] > 0, test.bloom.values[known] > 0
        forecasts = {OURS: warning, NO_BLOOM: np.zeros_like(warning)}
        scores[domain] = {name: paper_scores(Counts.of(values, bloom)) for name, values in forecasts.items()}

    def mean(name: str, score: str) -> float | None:
        values = [scores[domain][name][score] for domain in tests]
        return None if None in values else float(np.mean(values))

    scores["Total"] = {name: {score: mean(name, score) for score in SCORES} for name in (OURS, NO_BLOOM)}
    for domain in scores.keys() & PUBLISHED_TABLE_4.keys():
        scores[domain][PUBLISHED] = dict(zip(SCORES, PUBLISHED_TABLE_4[domain], strict=True))
    return [
        {"domain": domain, "forecast": name, **row} for domain, rows in scores.items() for name, row in rows.items()
    ]


def table_3(searches: Mapping[str, SearchRecord]) -> list[Row]:
    """Validation error and accuracy, with a column per number of epochs."""
    epochs = sorted({trial["params"]["epochs"] for search in searches.values() for trial in search["trials"]})
    rows = []
    for domain, search in searches.items():
        found = {(trial["params"]["layers"], trial["params"]["epochs"]): trial["scores"] for trial in search["trials"]}
        for layers in sorted({layers for layers, _ in found}):
            published = dict(enumerate(PUBLISHED_TABLE_3.get(domain, ()), 1)).get(layers, ("", ""))
            for (label, key), theirs in zip(
                (("loss", "val_mse"), ("accuracy", "val_accuracy")), published, strict=True
            ):
                ours = {str(count): found.get((layers, count), {}).get(key, "") for count in epochs}
                rows.append({"domain": domain, "layers": layers, "score": label, **ours, "the paper at 300": theirs})
    return rows


def blooms(cube: xr.Dataset) -> xr.DataArray:
    return (cube.bloom >= CUT) & (cube.observed > 0)


def monthly(cubes: Mapping[str, xr.Dataset], months: list[int]) -> list[Row]:
    """Days with a bloom, and bloom cell-days, by month and domain: the paper's Figures 4 and 5."""
    area = pd.DataFrame({domain: blooms(cube).sum(["lat", "lon"]).to_series() for domain, cube in cubes.items()})
    area["Any"] = area.sum(axis=1)
    month = pd.DatetimeIndex(area.index).month
    return [
        {"domain": domain, "month": number, "bloom_days": int((cells > 0).sum()), "bloom_area": int(cells.sum())}
        for domain in area
        for number in sorted(months)
        for cells in [area[domain][month == number]]
    ]
