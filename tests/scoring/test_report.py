"""The report, as its readers meet it."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

from habcast.config.params import load_params
from habcast.files import read_json
from habcast.scoring.cases import Cases
from habcast.scoring.findings import Chart, Findings, Section, Verdict
from habcast.scoring.hindcasts import FROM_TEXT, MODEL, PERSISTENCE, TREES
from habcast.scoring.paper_table import is_papers_coast
from habcast.scoring.plots import lead_charts
from habcast.scoring.reliability import reliability_section
from habcast.scoring.verdict import Standing, compare, percent, standings
from habcast.setup.create import STUDIES, round_trip
from habcast.stages.evaluate import write_findings
from habcast.workspace import TEMPLATE
from tests.sources.places.island import island
from tests.support import run


@pytest.mark.parametrize(
    ("ours", "events", "gains", "expected"),
    [
        (0.5, 30, [[0.1, 0.2], [0.01, 0.3]], Standing.CLEARLY_AHEAD),
        (0.5, 30, [[0.1, 0.2], [-0.01, 0.3]], Standing.PERHAPS_AHEAD),
        (0.5, 30, [[0.1, 0.2], None], Standing.PERHAPS_AHEAD),
        (0.5, 30, [], Standing.AHEAD),
        (0.4, 30, [], Standing.NOT_AHEAD),
        (0.9, 1, [], Standing.UNTESTED),
        (None, 0, [], Standing.UNTESTED),
    ],
)
def test_a_verdict_claims_no_more_than_the_scores_show(ours, events, gains, expected):
    scores = {MODEL: ours, FROM_TEXT: 1.0, PERSISTENCE: 0.3, TREES: 0.4}
    found = compare([{"forecast": name, "blooms": events, "csi": csi} for name, csi in scores.items()], "csi", gains)
    assert found == (expected, ours, TREES, 0.4)
    assert standings({"A": found, "B": found}, "in {}") == f"{expected} in A and B"


def test_small_shares_keep_their_digits():
    assert list(map(percent, (0, 0.00004, 0.0123, 0.0999, 0.337))) == ["0%", "0.004%", "1.2%", "10%", "34%"]


def test_only_the_papers_own_coast_is_compared_with_it(tmp_path):
    yaml = round_trip()
    for study, expected in (("korea", True), ("florida", False)):
        yaml.dump({**yaml.load(TEMPLATE / "params.yaml"), **yaml.load(STUDIES / f"{study}.yaml")}, tmp_path / study)
        assert is_papers_coast(load_params(tmp_path / study)) is expected


def test_the_report_gives_its_verdict_origin_counts_and_definitions(trained, page):
    page.goto((trained / "reports/report.html").as_uri())
    precision = read_json(trained / "reports/metrics.json")["lead_1"]["average_precision"]
    assert f"precision is {precision:.3f} against" in page.inner_text("#verdict")
    commit, data = page.locator("#origin code").all_inner_texts()
    assert run(trained, "git", "rev-parse", "HEAD").strip() in commit and data in (trained / "data.dvc").read_text()
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", page.inner_text("time")) and "A (Goheung)" in page.inner_text("body")
    defined = set(page.locator("dt").all_inner_texts())
    assert {"Average precision", "Brier skill", "CSI", "Persistence", "Seasonal climatology"} <= defined
    headers = page.locator("thead").all_text_contents()
    assert all("Events" in header for header in headers if re.search("precision|Brier|Hit rate|Band", header))
    figures = {path.name for path in (trained / "reports/figures").iterdir()}
    assert {"skill-by-lead.png", "reliability.png"} <= figures and len(figures) == page.locator("img").count()


def test_a_study_without_domains_gets_every_file_and_prints_whole(tmp_path, page):
    pdftotext = shutil.which("pdftotext") or pytest.skip("there is no pdftotext on PATH")
    scores = [{"lead_days": lead, "forecast": MODEL, "blooms": 1, "brier_skill": 0.862} for lead in (7, 14)]
    wide = [{"station": "<b>Pier</b>"} | {f"week_{number}": number + 0.125 for number in range(20)}]
    sections = [
        Section("Skill", "", table=scores, more={"Folded": wide}),
        reliability_section({"Days 4 to 10": {MODEL: Cases.of([0, 0.004, 0.004, 0.6], [0, 0, 1, 1])}}),
    ]
    findings = Findings(
        verdict=Verdict("Too early to say.", [], "Two piers."),
        sections=sections,
        metrics={},
        skill_charts=lead_charts(scores, ["brier_skill"]),
        event_charts=[Chart("Events by month", "Month", "Samples", {"Pier": {"Dec": 1, "Jan": 0}})],
        domains={},
    )
    write_findings(island(tmp_path), findings)
    outs = round_trip().load(TEMPLATE / "dvc.yaml")["stages"]["evaluate"]["outs"]
    assert all((tmp_path / out).exists() for out in outs)
    assert pd.read_parquet(tmp_path / "reports/hindcasts.parquet").probability.empty

    page.goto((tmp_path / "reports/report.html").as_uri())
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = subprocess.check_output([pdftotext, "-raw", tmp_path / "report.pdf", "-"], text=True)
    week_by_week = " ".join(f"{number}.125" for number in range(20))
    for line in ("14 habcast 1 † 0.862", "too few to judge", f"<b>Pier</b> {week_by_week}", "0.3% to 1% 2 1 0.4% 50%"):
        assert "".join(line.split()) in "".join(printed.split())
