"""The paper's tables and counts, ours beside the published ones (J. Mar. Sci. Eng. 2022, 10, 31)."""

from collections.abc import Mapping

from habcast.files import read_json
from habcast.scoring.cases import shown
from habcast.scoring.domains import Domains
from habcast.scoring.findings import Chart, Findings, Row, Section, Verdict
from habcast.scoring.paper_table import NO_BLOOM, OURS, PUBLISHED, SCORES, is_papers_coast, table_4
from habcast.scoring.plots import lines
from habcast.scoring.verdict import FEW_EVENTS, counted, listed
from habcast.tracking.searches import SearchRecord
from habcast.workspace import Workspace

TERMS = {NO_BLOOM: "A baseline that never calls a bloom. It scores well wherever blooms are rare."}
# Table 3 at 300 epochs, as (loss, accuracy) for 1, 2 and 3 layers.
PUBLISHED_TABLE_3 = {
    "A": ((0.0133, 0.9837), (0.0126, 0.9846), (0.0125, 0.9852)),
    "B": ((0.0340, 0.9568), (0.0298, 0.9634), (0.0271, 0.9669)),
    "C": ((0.0288, 0.9660), (0.0252, 0.9707), (0.0250, 0.9716)),
}


def table_3(searches: Mapping[str, SearchRecord], *, quoted: bool) -> list[Row]:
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
                beside = {"the paper at 300": theirs} if quoted else {}
                rows.append({"domain": domain, "layers": layers, "score": label, **ours, **beside})
    return rows


def paper_findings(workspace: Workspace) -> Findings:
    domains, quoted = Domains(workspace), is_papers_coast(workspace.params)
    searches = {domain: read_json(workspace.model(domain) / "search.json") for domain in domains.labels}
    table = [row for row in table_4(domains.hindcasts, lead=0) if quoted or row["forecast"] != PUBLISHED]
    rows = {(row["domain"], row["forecast"]): row for row in table}
    beats = {name: (rows[name, OURS]["mean_iu"] or 0) > (rows[name, NO_BLOOM]["mean_iu"] or 100) for name in searches}
    chosen = "; ".join(
        f"{domains.labels[name]}, {counted(best['layers'], 'layer')} and {counted(best['epochs'], 'epoch')}"
        for name, best in ((name, search["best"]) for name, search in searches.items())
    )
    published = (
        " The published rows are for Korea in 2010 to 2019, from GFS and HYCOM, on domains whose bounds were not given."
    )
    days = read_json(workspace.build / "split.json")["validation"]
    events = {domains.labels[name]: int(blooms.sel(time=days).sum()) for name, blooms in domains.blooms.items()}
    sections = [
        Section(
            "Table 4: test scores",
            f"In percent, on the test days. The total's scores are means over the domains.{published * quoted}",
            table=domains.labelled(table),
            digits=2,
        ),
        Section(
            "Table 3: validation scores",
            f"Mean squared error and binary accuracy on {counted(len(days), 'validation day')}, with a column for each "
            f"number of epochs. The lowest error wins: {chosen}.",
            table=[
                {"domain": row["domain"], "blooms": events[row["domain"]]} | row
                for row in domains.labelled(table_3(searches, quoted=quoted))
            ],
            digits=4,
        ),
        domains.examples([0]),
    ]
    found = Findings(
        verdict=_verdict(domains, rows, beats),
        sections=sections,
        terms=TERMS,
        metrics={name: {key: row[key] for key in SCORES} for (name, by), row in rows.items() if by == OURS},
        skill_charts=[_chart(domains.labels[name], search) for name, search in searches.items()],
        event_charts=domains.event_charts(),
        domains={
            name: {"table": [rows[name, OURS], rows[name, NO_BLOOM]], "beats_baselines": won}
            for name, won in beats.items()
        },
        scores=table,
    )
    return domains.completed(found)


def _chart(domain: str, search: SearchRecord) -> Chart:
    trials = [
        {**trial["params"], **trial["scores"], "depth": counted(trial["params"]["layers"], "layer")}
        for trial in sorted(search["trials"], key=lambda trial: trial["params"]["layers"])
    ]
    title = f"Validation error in domain {domain}"
    return Chart(title, "Epochs", "Mean squared error", lines(trials, "depth", "epochs", "val_mse"))


def _verdict(domains: Domains, rows: Mapping[tuple[str, str], Row], beats: Mapping[str, bool]) -> Verdict:
    total, never = rows["Total", OURS], rows["Total", NO_BLOOM]
    if total["blooms"] < FEW_EVENTS:
        headline = "The paper's recipe was tested on too few events to judge."
    else:
        headline = (
            f"The paper's recipe does better than {NO_BLOOM} in {sum(beats.values())} of "
            f"{counted(len(beats), 'domain')}. Its mean IU is {shown(total['mean_iu'], 1)}, against "
            f"{shown(never['mean_iu'], 1)} for never calling a bloom."
        )
    points = [
        "This is a replication, not a forecast. It maps a day's blooms from the same day's inputs, its test days lie "
        "between its training days, and days without a bloom are left out."
    ]
    if weak := [domains.labels[name] for name, won in beats.items() if not won]:
        points.append(f"It is not shown to be better than that baseline in {listed(weak)}.")
    if published := rows.get(("Total", PUBLISHED)):
        points.append(f"The paper reports a mean IU of {published['mean_iu']:.1f}, on maps that are not public.")
    tested = (
        "The recipe is that of J. Mar. Sci. Eng. 2022, 10, 31, and the tables are numbered as there. The days with a "
        f"bloom are shuffled, and a tenth are kept for the test. {domains.described('cell, land included,')} The test "
        f"has {counted(total['cases'], 'case')} and {counted(total['blooms'], 'event')}."
    )
    return Verdict(headline, points, tested)
