import re
import shutil
import subprocess
import sys

import pytest

from habcast.config.params import Params, load_params
from habcast.errors import HabcastError
from habcast.workspace import TEMPLATE
from tests.support import edit_params


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"paper.epoch": [5]}, r"paper\.epoch = \[5\]: unknown setting"),
        ({"study.timezone": "Seoul"}, "study.timezone = 'Seoul'.*Asia/Seoul"),
        ({"inputs": ["sst"]}, "choose from air_temperature"),
        ({"domains.A.south": 40}, "domain A reaches outside the grid"),
        ({"domains": {"a; rm": {"south": 34.4, "west": 127}}}, "should match pattern"),
        ({"labels.kind": "sampled"}, "threshold"),
        ({"grid.north": 80, "grid.east": 179}, "over 250,000"),
        ({"forecast.trials": 10**6}, "forecast.trials"),
        ({"forecast.inputs": ["wind_speed"]}, "wind_speed, which inputs does not list"),
        ({"forecast.ahead": ["air_temperature"]}, "air_temperature, which forecast.inputs does not list"),
        ({"format": 1}, "Run `habcast upgrade`"),
        ({"format": 4}, "Install a newer habcast"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, change, message):
    shutil.copy(TEMPLATE / "params.yaml", tmp_path)
    edit_params(tmp_path, change)
    with pytest.raises(HabcastError, match=message):
        load_params(tmp_path / "params.yaml")


def test_the_settings_page_lists_every_setting():
    page = set(re.findall(r"\w+", " ".join(re.findall("`[^`]+`", (TEMPLATE / "docs/settings.md").read_text("utf-8")))))
    schema = Params.model_json_schema()
    settings = {name for block in (schema, *schema["$defs"].values()) for name in block.get("properties", ())}
    assert len(settings) > 50
    assert settings - page == set()


def test_help_loads_no_heavy_library_and_usage_reports_are_off():
    script = "import os, sys, habcast.cli; print(*sys.modules, os.environ['MLFLOW_DISABLE_TELEMETRY'])"
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert words[-1] == "true" and not {"numpy", "pandas", "mlflow", "pydantic"} & set(words)
    assert "analytics = false" in (TEMPLATE / ".dvc/config").read_text()
