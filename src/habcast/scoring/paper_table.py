"""The paper's Table 4, ours beside the published one (J. Mar. Sci. Eng. 2022, 10, 31)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from habcast.config.params import Params
from habcast.scoring.findings import Row
from habcast.scoring.hindcasts import MODEL, cases_of

PAPER_YEARS = range(2010, 2020)
TABLE_4 = "table_4.json"  # beside the bundle of the whole coast
PUBLISHED_TABLE_4 = {
    "A": (97.78, 88.57, 83.59, 96.63),
    "B": (94.61, 86.19, 79.72, 91.95),
    "C": (96.98, 80.06, 74.63, 95.31),
    "Total": (96.46, 84.94, 79.31, 94.63),
}
PUBLISHED_BUSIEST = {"A": "69 in September", "B": "118 in August", "C": "102 in August", "Any": "279 in all"}
OFF_YEOSU = 34.6, 127.7  # in the middle of the paper's coast
SCORES = ("pixel_accuracy", "mean_accuracy", "mean_iu", "frequency_weighted_iu")
OURS, NO_BLOOM, PUBLISHED = MODEL, 'always "no bloom"', "the paper"


def is_papers_coast(params: Params) -> bool:
    """Whether the paper's figures have any bearing on a study."""
    *_, inside = params.grid.region.locate(*np.array([OFF_YEOSU]).T)
    return bool(inside.all()) and params.labels.species.startswith(("Cochlodinium", "Margalefidinium"))


def table_4(tests: Mapping[str, xr.Dataset], *, lead: int) -> list[Row]:
    """The total is the mean over the domains, as in the paper."""
    scores: dict[str, dict[str, Row]] = {}
    for domain, test in tests.items():
        forecasts = {name: cases_of(test, name, lead) for name in test.forecast.values.tolist()}
        forecasts[NO_BLOOM] = replace(forecasts[OURS], warning=np.zeros_like(forecasts[OURS].warning))
        scores[domain] = {name: calls.tally() | calls.counts().paper_scores() for name, calls in forecasts.items()}

    def mean(name: str, score: str) -> float | None:
        values = [scores[domain][name][score] for domain in tests]
        return None if None in values else float(np.mean(values))

    scores["Total"] = {
        name: {count: sum(scores[domain][name][count] for domain in tests) for count in calls.tally()}
        | {score: mean(name, score) for score in SCORES}
        for name, calls in forecasts.items()
    }
    for domain in scores.keys() & PUBLISHED_TABLE_4.keys():
        scores[domain][PUBLISHED] = dict(zip(SCORES, PUBLISHED_TABLE_4[domain], strict=True))
    return [
        {"domain": domain, "forecast": name, **row} for domain, rows in scores.items() for name, row in rows.items()
    ]
