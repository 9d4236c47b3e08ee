"""The paper's tables and counts, ours beside the published ones (J. Mar. Sci. Eng. 2022, 10, 31)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from habcast.scoring.cases import shown
from habcast.scoring.figures import Maps
from habcast.scoring.hindcasts import MODEL, cases_of
from habcast.scoring.page import Section
from habcast.scoring.sections import Findings, Row, examples
from habcast.tracking.searches import SearchRecord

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
SCORES = ("pixel_accuracy", "mean_accuracy", "mean_iu", "frequency_weighted_iu")
OURS, NO_BLOOM, PUBLISHED = MODEL, 'always "no bloom"', "the paper"


def table_4(tests: Mapping[str, xr.Dataset]) -> list[Row]:
    """The total is the mean over the domains, as in the paper."""
    scores: dict[str, dict[str, Row]] = {}
    for domain, test in tests.items():
        cases = cases_of(test, MODEL, lead=0)
        forecasts = {OURS: cases, NO_BLOOM: replace(cases, warning=np.zeros_like(cases.warning))}
        scores[domain] = {name: calls.counts().paper_scores() for name, calls in forecasts.items()}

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


def paper_findings(tests: Mapping[str, xr.Dataset], searches: Mapping[str, SearchRecord], maps: Maps) -> Findings:
    table = table_4(tests)
    rows = {(row["domain"], row["forecast"]): row for row in table}
    domains = {}
    for domain in tests:
        ours, never = rows[domain, OURS], rows[domain, NO_BLOOM]
        domains[domain] = {
            "table": [ours, never],
            "beats_baselines": (ours["mean_iu"] or 0) > (never["mean_iu"] or 100),
        }
    metrics = {name: {key: row[key] for key in SCORES} for (name, by), row in rows.items() if by == OURS}
    curve = [
        {
            "x": trial["params"]["epochs"],
            "score": trial["scores"]["val_mse"],
            "series": f"{domain}, {trial['params']['layers']} layers",
        }
        for domain, search in searches.items()
        for trial in sorted(search["trials"], key=lambda trial: trial["params"]["epochs"])
    ]
    chosen = "; ".join(
        f"{name}, {s['best']['layers']} layers and {s['best']['epochs']} epochs" for name, s in searches.items()
    )
    sections = [
        Section(
            "Table 4: test scores",
            "In percent, on the shuffled test days. The published rows are for Korea in 2010 to 2019, from GFS and "
            "HYCOM, on domains whose bounds were not given.",
            table=table,
            digits=2,
        ),
        Section(
            "Table 3: validation scores",
            f"Mean squared error and binary accuracy by number of epochs. The lowest error wins: {chosen}.",
            table=table_3(searches),
            digits=4,
        ),
        examples(tests, maps, [0]),
    ]
    total = [shown(rows["Total", name]["mean_iu"], 1) for name in (OURS, NO_BLOOM)]
    summary = (
        f'The paper\'s recipe gives a mean IU of {total[0]}, where always saying "no bloom" gives {total[1]}. '
        "Test days lie between training days and quiet days are left out, so this is a replication, not a forecast."
    )
    return Findings(summary, sections, metrics, curve, domains, table)
