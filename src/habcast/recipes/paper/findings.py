"""The paper's tables and counts, ours beside the published ones (J. Mar. Sci. Eng. 2022, 10, 31)."""

from collections.abc import Mapping

import xarray as xr

from habcast.scoring.cases import shown
from habcast.scoring.figures import Maps
from habcast.scoring.page import Section
from habcast.scoring.paper_table import NO_BLOOM, OURS, SCORES, table_4
from habcast.scoring.sections import Findings, Row, examples
from habcast.tracking.searches import SearchRecord

# Table 3 at 300 epochs, as (loss, accuracy) for 1, 2 and 3 layers.
PUBLISHED_TABLE_3 = {
    "A": ((0.0133, 0.9837), (0.0126, 0.9846), (0.0125, 0.9852)),
    "B": ((0.0340, 0.9568), (0.0298, 0.9634), (0.0271, 0.9669)),
    "C": ((0.0288, 0.9660), (0.0252, 0.9707), (0.0250, 0.9716)),
}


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
    table = table_4(tests, lead=0)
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
