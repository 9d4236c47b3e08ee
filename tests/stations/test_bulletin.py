"""A morning's files for stations, and their verification."""

import shutil
from dataclasses import replace
from datetime import date

import pandas as pd
import pytest

from habcast.bulletin.stations.publish import publish_stations
from habcast.daily.archive import Issue
from habcast.daily.champions import Champion, Fault, Unusable
from habcast.daily.morning import mornings
from habcast.daily.stations import StationOutlook
from habcast.daily.verify_stations import sampled_cases
from habcast.grid.coast import MARGIN, SAMPLES, Coast
from habcast.observations.gather import gather_records
from habcast.sources.place_lists import load_place_lists
from habcast.workspace import TEMPLATE, Workspace
from tests.stations.made import PARAMS, model

RESULTS = """site,lat,lon,date,DSP
North Pier,56.5,-5.5,2021-06-08,20
North Pier,56.5,-5.5,2021-06-15,150
Loch <b>Fyne,56.1,-5.2,2021-06-15,400
=Lagoon,56.3,-4.6,2021-06-15,<10
Overdue,56.6,-5.9,2021-05-01,ND
Closed,56.7,-5.9,2017-06-15,0
Abroad,48,-5,2021-06-15,0
North Pier,56.5,-5.5,2021-06-25,170
"""


@pytest.fixture
def study(tmp_path):
    shutil.copytree(TEMPLATE / "expectations", tmp_path / "expectations")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/toxins.csv").write_text(RESULTS)
    workspace, box = Workspace(tmp_path, PARAMS), PARAMS.grid.region.grown(MARGIN)
    vars(workspace)["coast"] = Coast(box, box.refined(SAMPLES).lons[None].repeat(box.rows * SAMPLES, axis=0) < -5)
    return workspace


def issue(study, champion=None):
    (morning,), given = mornings(study, date(2021, 6, 20)), load_place_lists(study)
    issued = publish_stations(
        study, StationOutlook.make(morning, given.sites, champion or Champion(model(), None)), given
    )
    return issued, pd.read_csv(issued.bulletin.with_name("sites.csv"), index_col="name", dtype=str)


def test_stations_are_ranked_with_their_last_results_and_which_to_sample_first(study):
    issued, sites = issue(study)
    assert issued.state == "complete" and "High chance of DSP at 160 µg/kg or more: Loch <b>Fyne" in issued.summary
    assert list(sites.index) == ["Loch <b>Fyne", "North Pier", "'=Lagoon", "Overdue", "Abroad", "Closed"]
    assert sites.peak_band.tolist() == ["high", "high", "low", "unknown", "not covered", "unknown"]
    assert sites.last_result.tolist()[1:4] == ["150 µg/kg", "<10 µg/kg", "not detected"]
    assert sites.sample_order.dropna().to_dict() == {"North Pier": "1", "Overdue": "2", "Loch <b>Fyne": "3"}
    page = issued.bulletin.read_text("utf-8")
    assert "<b>Fyne" not in page and "SIMULATED DATA" in page and page.count('class="trace"') == 4


def test_the_page_fits_a_phone_and_finds_a_station(study, browser):
    page, errors = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("pageerror", errors.append)
    page.goto(issue(study)[0].bulletin.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.fill("#search", "pier")
    assert page.locator("#sites tbody tr:visible .last").all_inner_texts() == ["150 µg/kg\n15 Jun"] and not errors


def test_a_misnamed_file_or_a_missing_model_leaves_nothing_low(study):
    assert "low" not in set(issue(study, Unusable(Fault.NO_MODEL, "Run `dvc repro`."))[1].peak_band)
    (study.data / "new.csv").write_text("site,lat,lon,date,DSP\n=Lagoon,56.3,-4.6,2021-06-19,900")
    issued, sites = issue(study)
    assert issued.state == "partial" and sites.peak_band[["'=Lagoon", "North Pier"]].tolist() == ["unknown", "high"]


def test_a_model_that_no_longer_fits_its_features_fails_the_day(study):
    sound = model()
    issued, _ = issue(study, Champion(replace(sound, arrays=sound.arrays | {"mean": sound.arrays["mean"][1:]}), None))
    assert issued.state == "failed" and "do not fit" in issued.problems[0]


def test_verification_takes_each_later_sample_at_its_own_lead(study):
    folder = issue(study)[0].bulletin.parent
    cases = sampled_cases([Issue.read(folder)], gather_records(study)[0])
    assert cases[["level", "last_lead", "outcome"]].to_numpy().tolist() == [[80, 5, 1], [160, 5, 1]]
    told = pd.read_csv(folder / "places.csv").query("site == 'North Pier' and first_lead == last_lead == 5")
    assert cases.habcast.tolist() == told.probability.tolist()
