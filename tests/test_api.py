import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import habcast
from habcast.workspace import TEMPLATE
from tests.support import run

CHECKS = """
assert Path.cwd() == start
assert records.bloom.any() and cube.bloom.any() and set(hindcasts.domain) == {"A", "B"}
assert set(scores.domain) == {"Total", "A", "B"} and scores.simulated.all()
assert set(at_places.place) == set(study.place_scores().place) == set(forecast.places.place) == {"site", "area"}
assert [row["site"] for row in answer["places"]] == ["Pen 1"] * 6 and answer["places"][0]["probability"] > 0.05
assert "SIMULATED" in forecast.summary and chance.max() > 0.05 and len(riskiest) == 3
assert "SIMULATED" in figure.axes[0].get_title("left") and figure._repr_png_().startswith(b"\\x89PNG")
assert answer["status"] == "ok" and max(map(max, answer["probability"][0])) > 0.05
known = model.predict({"issue_date": "2023-09-03", "sightings": study.observations("2023-09-03")})
assert known["status"] == "ok" and known["probability"] != answer["probability"]
"""


def test_the_code_of_the_docs_page_runs_outside_the_workspace(workspace, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (TEMPLATE / "docs/python.md").read_text("utf-8"), re.DOTALL)
    start = f"from pathlib import Path; start, WORKSPACE = Path.cwd(), {str(workspace)!r}"
    run(tmp_path, "python", "-c", "\n".join([start, *blocks, CHECKS]))
    assert len(blocks) == 3 and not (workspace / "forecasts").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["workspace"]


def test_a_forecast_is_the_commands_and_leaves_the_process_alone(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "chdir", lambda _: pytest.fail("the working folder was changed"))
    study = habcast.open_workspace(workspace / "data")
    sites = pd.DataFrame({"Name": ["pen", "lost"], "Latitude": [34.5791, None], "Longitude": [127.763, None]})
    forecast = study.forecast(pd.Timestamp("2023-09-15 08:00"), sites)
    assert forecast.sites.status.tolist() == ["ok", "unknown"]
    assert forecast.publish() == workspace / "forecasts/2023-09-15/bulletin.html"
    assert {name: value for name, value in os.environ.items() if "MLFLOW_TRACKING" in name} == {}
    assert Path.cwd() == tmp_path
    monkeypatch.undo()

    sites.to_csv(tmp_path / "sites.csv", index=False)
    run(workspace, "habcast", "forecast", "--date", "2023-09-15", "--sites", tmp_path / "sites.csv")
    written = pd.read_csv(workspace / "forecasts/2023-09-15/sites.csv")
    np.testing.assert_array_equal(written.peak_probability, forecast.sites.peak_probability)


def test_mistakes_are_named(trained, tmp_path):
    study = habcast.open_workspace(trained)
    for call, message in (
        (lambda: habcast.open_workspace(tmp_path / "nowhere"), "not in a workspace"),
        (lambda: study.cube("Z"), "Choose from A, B"),
        (lambda: study.forecast("15/09/2023"), "Write it like"),
    ):
        with pytest.raises(habcast.HabcastError, match=message):
            call()
