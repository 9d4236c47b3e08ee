"""Spoilt records in a real study, judged through the command, the Python API, the pyfunc model and its REST server."""

import json
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import habcast
from tests.support import run

ANY_WARNING = {"moderate", "elevated", "high"}
NOT_LOW = {*ANY_WARNING, "unknown"}


@dataclass
class Trial:
    root: object
    shared: object
    server: object
    site: tuple

    def reset(self):
        """The published files again, less the gazetteer and stations, which no case edits."""
        original = self.shared / "data" / self.root.name
        for folder in ("sightings", "nifs_api"):
            shutil.rmtree(self.root / "data" / folder, ignore_errors=True)
        for path in self.root.glob("data/fwc_*"):
            path.unlink()
        for pattern in ("sightings/*", "bulletins_*", "fwc_*"):
            for path in original.glob(pattern):
                self.put(path, path.relative_to(original))

    def put(self, source, name):
        (target := self.root / "data" / name).parent.mkdir(exist_ok=True)
        target.unlink(missing_ok=True)
        shutil.copyfile(source, target)

    def add(self, *names):
        for name in names:
            path = self.shared / "cases/evidence" / name
            self.put(path, f"{'nifs_api' if path.suffix == '.json' else 'sightings'}/{path.name}")

    def cut(self, last):
        """Only the records up to a day."""
        self.reset()
        for path in self.root.glob("data/sightings/*.xls"):
            table = pd.read_excel(path, engine="calamine", dtype=str)
            table[table["예찰일자"] <= last].to_csv(path.with_suffix(".csv"), index=False)
            path.unlink()
        for path in self.root.glob("data/bulletins_*"):
            table = pd.read_parquet(path)
            table[pd.to_datetime(table.posted) <= last].to_parquet(path)
        for path in self.root.glob("data/fwc_*"):
            table = pd.read_csv(path)
            table[table["Sample Date"] <= last].to_csv(path, index=False)

    def forecast(self, day):
        """The site's band and chance, and the notes. Every interface must give the same chance."""
        sites = pd.DataFrame([("site", *self.site)], columns=["name", "lat", "lon"])
        sites.to_csv(self.root / "site.csv", index=False)
        command = ["habcast", "forecast", "--date", day, "--sites", "site.csv"]
        result = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert "Traceback" not in result.stderr, result.stderr
        (row,) = pd.read_csv(self.root / f"forecasts/{day}/sites.csv").itertuples()
        in_python = habcast.open_workspace(self.root).forecast(day, sites).sites.iloc[0]
        body = json.loads(run(self.root, "habcast", "request", "--domain", "coast", *command[2:]))
        reply = self.server.post("/invocations", json=body).json()["predictions"]
        level = habcast.open_workspace(self.root).params.labels.level
        over_rest = pd.DataFrame(reply["places"]).set_index(["site", "level", "last_lead"]).probability.astype(float)
        over_rest = over_rest.sort_index()["site", level, 3]
        assert [in_python.peak_probability, over_rest] == pytest.approx([row.peak_probability] * 2, nan_ok=True)
        assert in_python.peak_band == row.peak_band and (row.peak_band != "unknown" or reply["flags"])
        return row.peak_band, row.peak_probability, result.stderr


def check_korea(trial):
    day, bulletins = "2019-08-12", "redtideList_20190801_20190812.json"

    def with_files(*names, cut=day, issued=day):
        trial.cut(cut)
        trial.add(*names)
        return trial.forecast(issued)

    assert with_files("runbook_none_rows.csv")[0] == "low"
    assert with_files("bloom_ok.csv")[0] in {"elevated", "high"}
    alone = with_files(bulletins)
    assert alone[0] in ANY_WARNING
    for other in ("own_survey_elsewhere.csv", "runbook_none_rows.csv"):
        assert with_files(bulletins, other)[:2] == alone[:2]
    for name in ("species_typo.csv", "species_blank.csv", f"blank_density/{bulletins}"):
        assert with_files(name, "runbook_none_rows.csv")[0] in NOT_LOW, name
    for name in ("position_typo.csv", "one_unplaced_one_placed.csv"):
        assert with_files(name, "runbook_none_rows.csv")[0] == "unknown", name
    no_rows = "no_rows/redtideList_20250801_20250815.json"
    assert [with_files(no_rows, issued=issued)[0] for issued in ("2025-08-09", "2025-08-10")] == ["low", "unknown"]
    assert with_files("resume_other_coast.csv", cut="2019-09-02", issued="2019-09-16")[0] == "unknown"
    assert with_files("typo_tomorrow.csv", cut="2019-08-19", issued="2019-09-10")[0] == "unknown"

    busy = "2019-09-02"
    usual = with_files(cut=busy, issued=busy)
    assert usual[0] in ANY_WARNING
    *typo, notes = with_files("typo_next_year.csv", cut=busy, issued=busy)
    assert tuple(typo) == usual[:2] and "typo_next_year.csv" in notes
    (trial.root / "data/sightings/README.txt").write_text("These are exports from NIFS.")
    shutil.copy(trial.root / "data/sightings/19_redtide.csv", trial.root / "data/sightings/19_redtide (1).csv")
    *cluttered, notes = trial.forecast(busy)
    assert tuple(cluttered) == usual[:2] and "README.txt" in notes
    (trial.root / "data/buoys").rename(trial.root / "buoys")
    assert trial.forecast(busy)[:2] == (usual[0], pytest.approx(usual[1], abs=0.03))
    (trial.root / "buoys").rename(trial.root / "data/buoys")

    trial.reset()
    for typhoon in ("2019-09-07", "2012-08-28"):
        assert trial.forecast(typhoon)[0] in NOT_LOW


def check_florida(trial):
    day, evidence = "2017-07-12", trial.shared / "cases/evidence"
    (samples,) = trial.root.glob("data/fwc_*")
    trial.cut(day)
    assert trial.forecast(day)[0] == "low"
    trial.put(evidence / "florida_karenia_sp.csv", "fwc_new.csv")
    assert trial.forecast(day)[0] in NOT_LOW

    trial.cut(day)
    pd.concat(map(pd.read_csv, (samples, evidence / "florida_lost_minus.csv"))).to_csv(samples, index=False)
    band, _, notes = trial.forecast(day)
    assert band == "unknown" and "but for a sign" in notes

    trial.cut("2016-09-30")
    assert trial.forecast("2016-09-30")[0] == "high"
    table = pd.read_csv(samples)
    table[(table.Latitude <= 26.2) | (table["Sample Date"] <= "2016-09-02")].to_csv(samples, index=False)
    assert trial.forecast("2016-09-30")[0] == "unknown"
    trial.reset()


def share_of_days_doubted(root, years):
    """On unspoilt records, the share of in-season issue days on which any cell of any domain loses "low"."""
    from habcast.evidence.doubt import assess
    from habcast.observations.gather import gather_records
    from habcast.seasons import day_numbers
    from habcast.workspace import Workspace

    workspace = Workspace.open(root)
    params, observations = workspace.params, gather_records(workspace)[0]
    days = day_numbers(params.study.calendar.days(years))
    doubted = np.zeros(len(days), bool)
    for domain in params.domains:
        for extent in assess(
            observations.evidence, observations.covered, params.rules, params.box(domain), days
        ).doubts.values():
            doubted |= extent.cells.any(axis=(1, 2))
    return doubted.mean()
