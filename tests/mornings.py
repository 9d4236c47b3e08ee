"""Running the commands in-process, and reading what they wrote."""

import json
from typing import NamedTuple

import pandas as pd
import xarray as xr
from typer.testing import CliRunner

from habcast.cli import app

DAY = "2023-09-15"
RECORDS = "data/sightings/simulated_redtide.csv"
FILES = {"issue.json", "forecast.nc", "cells.geojson", "sites.csv", "places.csv", "areas.geojson"}
FILES |= {"sms.en.txt", "sms.ko.txt", "bulletin.html"}
FARMS = """name,lat,lon,status,phone
=1+2,34.4716,127.8169,active,010-0000-0001
"<script>alert(1)</script>",34.5244,127.1349,active,
돌산 가두리,34.5791,127.763,resting,
Open sea,33.0,125.0,active,
Between domains,34.40,127.44,active,
Ashore,34.61,127.29,active,
Inland,34.98,126.95,active,
No position,,,active,
"""


def habcast(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


class Written(NamedTuple):
    folder: object
    code: int = 0
    out: str = ""
    errors: str = ""

    def text(self, name="bulletin.html"):
        return (self.folder / name).read_text(encoding="utf-8")

    @property
    def record(self):
        return json.loads(self.text("issue.json"))

    @property
    def maps(self):
        return xr.load_dataset(self.folder / "forecast.nc")

    @property
    def sites(self):
        return pd.read_csv(self.folder / "sites.csv", encoding="utf-8-sig")

    @property
    def places(self):
        return pd.read_csv(self.folder / "places.csv", encoding="utf-8-sig")


def forecast(root, day=DAY, *options):
    result = habcast("forecast", "--date", day, *options)
    return Written(root / "forecasts" / day, result.exit_code, result.stdout, result.stderr)


def end_records(root, day):
    """Keep the bloom records up to a day."""
    header, *rows = (root / RECORDS).read_text(encoding="utf-8").splitlines(keepends=True)
    (root / RECORDS).unlink()  # it may be linked to DVC's cache
    (root / RECORDS).write_text("".join([header, *(row for row in rows if row[:10] <= day)]), encoding="utf-8")


def require_inputs(root):
    """Mark the registered models as using their inputs. The small study's search ends before it tries them."""
    for path in root.glob("mlartifacts/**/model.json"):
        about = json.loads(path.read_text(encoding="utf-8"))
        path.write_text(json.dumps(about | {"uses": about["design"]["inputs"]}), encoding="utf-8")
