"""DVC's own page of plots, as a browser draws it."""

import numpy as np
import pandas as pd
import pytest
import vl_convert
import xarray as xr

from habcast.files import read_json
from tests.support import run

JAVASCRIPT = "text/javascript; charset=utf-8"
# Each panel's texts, and the marks in it with the data that each stands for.
PANELS = """() => [...document.querySelectorAll("g.cell > g")].map((panel) => {
    const items = (selector) => [...panel.querySelectorAll(selector)].map((mark) => mark.__data__);
    const ticks = (axis) => items(`[aria-label^="${axis}-axis"] .role-axis-label text`);
    return {
        title: panel.querySelector(".role-title-text").textContent,
        axes: items(".mark-text.role-mark text").map((item) => item.text),
        x_ticks: ticks("X").map((tick) => [tick.text, tick.x]),
        y_ticks: ticks("Y").map((tick) => [Number(tick.text.replace("−", "-").replace(",", "")), tick.y]),
        lines: items(".mark-line path").map((start) => ({
            series: start.datum.series, revision: start.datum.rev, style: `${start.stroke} ${start.strokeDash}`,
            points: start.mark.items.map((point) => [point.x, point.y]),
        })),
    };
})"""


def drawn(page, root, *command):
    """The panels by title. Each line's `values` are read off the axes, as a person would read them."""
    run(root, "dvc", "plots", *command)
    # DVC's page asks the web for Vega, so the test hands it a copy.
    vega = vl_convert.javascript_bundle(vl_version="5.8")
    as_svg = ";{const embed = vegaEmbed; window.vegaEmbed = (at, spec) => embed(at, spec, {renderer: 'svg'});}"
    page.route("**/npm/vega-embed@*", lambda route: route.fulfill(body=vega + as_svg, content_type=JAVASCRIPT))
    page.goto((root / "dvc_plots/index.html").as_uri())
    page.wait_for_function("document.querySelectorAll('svg.marks').length == 2")
    panels = {panel["title"].removesuffix(" (simulated data)"): panel for panel in page.evaluate(PANELS)}
    for panel in panels.values():
        values, heights = np.transpose(panel["y_ticks"])
        scale = np.polynomial.Polynomial.fit(heights, values, 1)
        labels, places = zip(*panel["x_ticks"], strict=True)
        panel["pixel"] = np.ptp(values) / np.ptp(heights)
        for line in panel["lines"]:
            line["values"] = {labels[np.abs(np.subtract(places, x)).argmin()]: scale(y) for x, y in line["points"]}
    return panels


def test_show_and_diff_draw_each_series_at_its_true_values(workspace, page):
    scores = pd.DataFrame(read_json(workspace / "reports/scores.json")).query("domain == 'Total'")
    panels = drawn(page, workspace, "show")
    assert all(panel["title"].endswith("(simulated data)") for panel in panels.values())
    for score, title in (("average_precision", "Average precision"), ("brier_skill", "Brier skill"), ("csi", "CSI")):
        panel = panels[f"{title} by lead"]
        assert panel["axes"] == ["Lead in days", title] and len({line["style"] for line in panel["lines"]}) == 6
        for line in panel["lines"]:
            true = scores[scores.forecast == line["series"]]
            assert list(line["values"]) == list("1234567")
            assert list(line["values"].values()) == pytest.approx(true[score].tolist(), abs=panel["pixel"])
    months, cube = panels["Days with a bloom, by month and domain"], xr.load_dataset(workspace / "build/cubes/B.nc")
    days = ((cube.bloom > 0) & (cube.observed > 0) & (cube.time.dt.month == 9)).any(["lat", "lon"]).sum().item()
    lines = {line["series"]: line["values"] for line in months["lines"]}
    assert months["axes"] == ["Month", "Days"] and list(lines) == ["A (Goheung)", "B (Yeosu)", "Any"]
    assert lines["B (Yeosu)"] == {"Sep": pytest.approx(days, abs=months["pixel"])}

    run(workspace, "git", "add", "--all")
    run(workspace, "git", "commit", "--message", "Train")
    table = pd.read_csv(path := workspace / "reports/plots/skill.csv")
    table.assign(y=table.y / 2).to_csv(path, index=False)
    panel = drawn(page, workspace, "diff", "HEAD")["Average precision by lead"]
    ours = {line["revision"]: line["values"]["1"] for line in panel["lines"] if line["series"] == "habcast"}
    true = read_json(workspace / "reports/metrics.json")["lead_1"]["average_precision"]
    assert ours == pytest.approx({"HEAD": true, "workspace": true / 2}, abs=panel["pixel"])
    assert len({line["style"] for line in panel["lines"]}) == 12
