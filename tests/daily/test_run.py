import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import shapely

from habcast.errors import HabcastError
from habcast.files import file_hash
from habcast.tracking.versions import CHAMPION, registered
from habcast.workspace import Workspace
from tests.mornings import DAY, FILES, RECORDS, Written, end_records, forecast, habcast, require_inputs
from tests.support import edit_params, run, serving

BLOOM_DAY = "2023-09-23"
LOW = 0.05  # the top of the lowest band


def test_a_complete_run_writes_every_file_and_ends_with_the_bulletin(issued):
    assert issued.code == 0
    assert issued.out.splitlines()[-1] == str(issued.folder / "bulletin.html")
    assert {path.name for path in issued.folder.iterdir()} == FILES
    record = issued.record
    assert (record["format"], record["state"], record["kind"]) == (2, "complete", "replay of training days")
    assert record["file_hashes"][RECORDS] == file_hash(issued.folder.parents[1] / RECORDS)
    assert (record["domains"]["B"]["model"], record["domains"]["B"]["version"]) == ("habcast-demo-B", "1")
    assert "sightings" in record["domains"]["B"]["input_hashes"]
    assert "The model was trained on these days" in issued.text()


def test_every_output_says_that_it_is_simulated(issued):
    assert "SIMULATED DATA" in issued.text()
    assert issued.text("sms.en.txt").startswith("[SIMULATED DATA]")
    assert issued.text("sms.ko.txt").startswith("[모의 자료]")
    assert issued.maps.attrs["source"].startswith("SIMULATED DATA")
    assert (issued.sites.simulated_data == "yes").all()
    assert all(cell["properties"]["simulated"] for cell in json.loads(issued.text("cells.geojson"))["features"])


def test_the_maps_have_cf_times_and_agree_with_the_polygons(issued):
    maps, cells = issued.maps, json.loads(issued.text("cells.geojson"))["features"]
    assert maps.issue_time.attrs["standard_name"] == "forecast_reference_time"
    assert maps.issue_time == pd.Timestamp(DAY)
    assert list(maps.valid_time.values) == list(pd.date_range("2023-09-16", "2023-09-22").values)
    assert len(cells) == maps.probability[0].count() == (maps.status == 3).sum()
    for cell in cells[::20]:
        polygon = shapely.geometry.shape(cell["geometry"])
        here = maps.probability.sel(lead=3).sel(lon=polygon.centroid.x, lat=polygon.centroid.y, method="nearest")
        assert polygon.exterior.is_ccw
        assert cell["properties"]["probability_day3"] == here


def test_probabilities_equal_the_rest_servers(issued, monkeypatch):
    monkeypatch.chdir(root := issued.folder.parents[1])
    body = json.loads(habcast("request", "--domain", "B", "--date", DAY).stdout)
    with serving(root, "models:/habcast-demo-B@champion") as client:
        served = client.post("/invocations", json=body).json()["predictions"]
    ours, sea = issued.maps.probability.sel(lat=served["lat"], lon=served["lon"]).values, ~np.array(served["land"])
    assert ours[:, sea].tolist() == np.array(served["probability"])[:, sea].tolist()
    assert np.isnan(ours[:, ~sea]).all()


def test_a_replay_is_the_same_without_later_data(issued, workspace):
    end_records(workspace, DAY)
    (workspace / "data/sightings/quiet.csv").write_text(f"date,species,lat,lon\n{DAY},none,,\n")
    for path in (workspace / "data/gfs/2023").iterdir():
        if path.stem[-8:] > DAY.replace("-", ""):
            path.unlink()
    np.testing.assert_array_equal(forecast(workspace).maps.probability, issued.maps.probability)


def test_a_late_report_is_not_taken_for_a_quiet_day(workspace):
    end_records(workspace, DAY)
    last = (workspace / RECORDS).read_text(encoding="utf-8").splitlines()[-1][:10]
    next_day = f"{pd.Timestamp(last) + pd.Timedelta(days=1):%Y-%m-%d}"
    then, late = (forecast(workspace, day).maps.probability.swap_dims(lead="valid_time") for day in (last, next_day))
    np.testing.assert_array_equal(late[:-1], then.sel(valid_time=late.valid_time[:-1]))


def test_without_options_it_takes_the_workspaces_sites_and_loads_no_heavy_library(workspace):
    script = "import sys; from habcast.cli import app; app(['forecast'], standalone_mode=False); print(*sys.modules)"
    *_, path, modules = run(workspace, "python", "-c", script).splitlines()
    written = Written(workspace / path.removesuffix("bulletin.html"))
    assert written.maps.in_season.all()
    assert len(written.sites) == len(pd.read_csv(workspace / "data/sites.csv"))
    heavy = {"tensorflow", "keras", "great_expectations", "matplotlib", "sklearn", "mlflow"}
    assert not heavy & set(modules.split())


def lose_records(root):
    shutil.rmtree(root / "data/sightings")


def lose_ocean(root):
    shutil.rmtree(root / "data/hycom")


def stop_weather(root):
    for path in (root / "data/gfs/2023").glob("*202309*"):
        path.unlink()


def lose_a_year(root):
    end_records(root, "2022-12-31")
    (root / "data/sightings/later.csv").write_text("date,lat,lon\n2024-09-01,34.5,127.8\n")


def break_records(root):
    (root / "data/sightings/today.csv").write_text("<html>502 Bad Gateway</html>")


@pytest.mark.parametrize(
    ("harm", "reason", "remedy"),
    [
        (lose_records, "No usable bloom records", "No file in data/ matches sightings/*"),
        (break_records, "Unreadable record of 15 Sep", "today.csv"),
        (lambda root: end_records(root, "2023-09-08"), "Bloom records end on ", "habcast fetch"),
        (lose_a_year, "Bloom records end on ", "habcast fetch"),
    ],
)
def test_a_missing_broken_or_stale_feed_is_never_low(workspace, harm, reason, remedy):
    harm(workspace)
    written = forecast(workspace)
    probability, warned = written.maps.probability, written.maps.peak_probability.count()
    assert (written.code, written.record["state"]) == ((3, "partial") if warned else (1, "failed"))
    assert reason in written.text() and reason in written.text("sms.en.txt") and remedy in written.errors
    assert not (probability < LOW).any()
    assert "unknown" in set(written.sites.band_day1) and "low" not in {
        *written.sites.band_day1,
        *written.sites.peak_band,
    }


def test_without_any_record_the_headline_gives_no_figure(workspace):
    end_records(workspace, "2022-12-31")
    assert "No forecast: the chance of red tide is unknown" in forecast(workspace).text("sms.en.txt")


def test_an_unreadable_file_takes_away_low_and_no_warning(workspace):
    sound = forecast(workspace, BLOOM_DAY).maps.probability
    break_records(workspace)
    written = forecast(workspace, BLOOM_DAY)
    assert (written.code, written.record["state"]) == (3, "partial") and (sound >= LOW).any() and (sound < LOW).any()
    np.testing.assert_array_equal(written.maps.probability, sound.where(sound >= LOW))


def test_a_model_of_other_settings_gives_no_forecast(workspace):
    edit_params(workspace, {"labels.species": "Karenia"})
    written = forecast(workspace)
    assert written.code == 1 and written.maps.probability.isnull().all()
    assert "trained with other settings" in written.text() and "labels.species" in written.errors
    assert "ok" not in set(written.sites.status) and "low" not in set(written.sites.band_day1)
    assert "the chance of red tide is unknown" in written.text("sms.en.txt")


@pytest.mark.parametrize(
    ("harm", "label", "remedy"),
    [(lose_ocean, "sea temperature", "No file in data/ matches hycom"), (stop_weather, "sunlight", "Add newer files")],
)
def test_a_missing_input_is_flagged_and_the_forecast_goes_on(issued, workspace, harm, label, remedy):
    require_inputs(workspace)
    harm(workspace)
    written = forecast(workspace)
    assert written.code == 0 and written.maps.probability.count() == issued.maps.probability.count()
    assert f"There is no recent {label}" in written.text() and f"There is no recent {label}" in written.errors
    assert remedy in written.errors and "Missing input" in written.record["flags"]
    assert "sea_water_temperature" in written.record["domains"]["B"]["input_hashes"]


@pytest.mark.parametrize("fault", ["no champion", "damaged", "mismatched"])
def test_the_whole_coast_stands_in_for_a_domain_without_a_usable_model(issued, workspace, fault):
    with registered(Workspace.open(), "A") as model, model.folder("1") as folder:
        if fault == "no champion":
            model.client.delete_registered_model_alias(model.name, CHAMPION)
        elif fault == "mismatched":
            arrays = dict(np.load(folder / "arrays.npz"))
            np.savez(folder / "arrays.npz", **arrays | {"mean": arrays["mean"][1:]})
        else:
            (folder / "model.onnx").write_bytes(b"cut short")
    written = forecast(workspace, DAY, "--sites", issued.folder.parents[1] / "farms.csv")
    assert (written.code, written.record["state"]) == (3, "partial")
    assert written.record["domains"]["A"]["status"] == "unknown"
    np.testing.assert_array_equal(written.sites.peak_probability, issued.sites.peak_probability)
    assert written.text("sms.en.txt") == issued.text("sms.en.txt")
    assert written.maps.probability.count() == issued.maps.probability.count()
    others = issued.maps.domain != 0
    np.testing.assert_array_equal(written.maps.probability.where(others), issued.maps.probability.where(others))
    (workspace / "data/areas.geojson").unlink()
    assert "Goheung" in forecast(workspace).text()


def test_without_a_model_of_the_whole_coast_areas_have_no_forecast(workspace):
    with registered(Workspace.open(), "coast") as model:
        model.client.delete_registered_model_alias(model.name, CHAMPION)
    written = forecast(workspace, DAY, "--areas", write_bay(workspace))
    assert set(written.places.query("place == 'area'").status) == {"unknown"} and "ok" in set(written.sites.status)
    assert "No forecast is available for Gamak Bay" in written.text() and "When we said" not in written.text()


def write_bay(root):
    bay = {"name": "Gamak Bay", "korean": "가막"}
    feature = {"type": "Feature", "properties": bay, "geometry": shapely.box(126.9, 34.3, 128, 34.9).__geo_interface__}
    (root / "bay.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return "bay.geojson"


def test_areas_name_the_headline_and_the_track_record_scores_bands(workspace):
    written = forecast(workspace, BLOOM_DAY, "--areas", write_bay(workspace))
    assert "chance of red tide: Gamak Bay" in written.text("sms.en.txt") and "가막" in written.text("sms.ko.txt")
    assert written.places.query("place == 'area'").probability.count() == 6
    assert "When we said low, a bloom came" in written.text() and "1,000 cells/mL or more" in written.text()


def test_out_of_season_nothing_is_low(workspace):
    edit_params(workspace, {"bulletin.bands": [{"name": "low", "at_least": 0}, {"name": "high", "at_least": 0.999}]})
    written = forecast(workspace, "2023-09-29")
    covered = written.sites.dropna(subset="domain")
    assert written.maps.in_season.values.tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert set(covered.band_day1) == {"low"}
    assert set(covered.band_day2) == set(covered.peak_band) == {"out of season"}
    assert set(covered.status) == {"unknown"}
    assert "Out of season: no reliable red tide forecast" in written.text("sms.en.txt")
    assert '<path class="b0"' not in written.text() and "Hatched: out of season" in written.text()


def test_a_future_date_or_bad_sites_are_refused_before_anything_is_written(workspace):
    with pytest.raises(HabcastError, match="Give the day of issue"):
        forecast(workspace, "2199-01-01")
    with pytest.raises(HabcastError, match="--through must be"):
        forecast(workspace, DAY, "--through", "2023-09-01")
    (workspace / "farms.csv").write_text("name,lat,lon\nA,127.8,34.5\n")
    with pytest.raises(HabcastError, match="swapped"):
        forecast(workspace, DAY, "--sites", "farms.csv")
    assert not (workspace / "forecasts").exists()


def test_the_track_record_counts_only_windows_that_had_closed(workspace):
    scored = len(forecast(workspace, "2023-09-22").sites)
    habcast("verify")
    assert "Replays of training days" not in forecast(workspace, "2023-09-24").text()
    page = forecast(workspace, "2023-09-25").text()
    verified = page[page.index("Replays of training days") : page.index("Tests on seasons held out")]
    assert "22 Sep 2023 to 22 Sep 2023" in verified
    assert sum(map(int, re.findall(r"of (\d+) cases", verified))) == scored
