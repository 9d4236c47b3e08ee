import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.metrics import average_precision_score, brier_score_loss

from habcast import open_workspace
from habcast.daily.archive import Archive
from habcast.daily.champions import load_champions
from habcast.daily.morning import mornings
from habcast.daily.outlook import Outlook
from habcast.daily.track_record import verified_records
from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.grid.lattice import distance_km
from habcast.tracking.store import experiment, open_store
from habcast.workspace import Workspace
from tests.mornings import DAY, RECORDS, Written, end_records, forecast, habcast
from tests.support import edit_params


def verify(root):
    assert habcast("verify").exit_code == 0
    return read_json(root / "forecasts/verification/scores.json")


@pytest.fixture
def archived(issued, workspace):
    shutil.copytree(issued.folder.parent, workspace / "forecasts")
    return workspace


def test_scores_match_those_computed_from_the_forecasts_and_the_training_cubes(workspace):
    assert forecast(workspace, "2023-09-22", "--through", "2023-09-25").code == 0
    result = verify(workspace)
    scores = pd.DataFrame(result["scores"]).set_index(["forecast", "lead_days"])
    cube = xr.load_dataset(workspace / "build/region/2023.nc")
    issues = [Written(folder).maps for folder in workspace.glob("forecasts/2023-*")]
    assert len(issues) == 4
    for lead in (1, 7):
        cases = []
        for ours in (maps.sel(lead=lead) for maps in issues):
            truth, start = cube.sel(time=ours.valid_time), cube.sel(time=ours.issue_time)
            known = (truth.observed.values > 0) & (cube.sea_fraction.values > 0)
            columns = ours.probability, ours.warning, start.bloom, truth.bloom
            cases.append([column.values[known] for column in columns])
        probability, warning, persisted, bloom = np.concatenate(cases, axis=1)
        found = scores.loc["habcast", lead]
        assert bloom.sum() == found.blooms > 0 and len(bloom) == found.cases
        assert found.brier == pytest.approx(brier_score_loss(bloom, probability))
        assert found.average_precision == pytest.approx(average_precision_score(bloom, probability))
        assert found.csi == pytest.approx((warning * bloom).sum() / np.maximum(warning, bloom).sum())
        assert scores.brier["persistence", lead] == pytest.approx(brier_score_loss(bloom, persisted))

    places = pd.concat(pd.read_csv(path) for path in workspace.glob("forecasts/2023-*/places.csv"))
    sites = places.query("place == 'site' and level == 0 and last_lead == 3").dropna(subset="probability")
    points = open_workspace(workspace).observations().query("bloom")
    leads = (points.date.to_numpy() - pd.to_datetime(sites.issue_date).to_numpy()[:, None]) // pd.Timedelta(days=1)
    km = distance_km(sites[["lat"]].to_numpy(), sites[["lon"]].to_numpy(), points.lat.to_numpy(), points.lon.to_numpy())
    came = ((km <= 5) & (leads >= 1) & (leads <= 3)).any(axis=1)
    found = result["place_scores"][0]
    assert (found["place"], found["cases"], found["blooms"]) == ("site", len(sites), came.sum()) and came.any()
    assert found["brier"] == pytest.approx(brier_score_loss(came, sites.probability))
    assert result["place_scores"][-1]["place"] == "area"

    study = Workspace.open()
    with open_store(study) as client:
        (run,) = client.search_runs([experiment(study, client)], "run_name = 'verify'")
        logged = client.get_metric_history(run.info.run_id, "replay_of_training_days/habcast/brier")
    assert {metric.step: metric.value for metric in logged} == pytest.approx(scores.brier["habcast"].to_dict())


def test_days_wait_for_their_reports_and_late_ones_count(archived, trained):
    end_records(archived, "2023-09-14")
    assert verify(archived)["scores"] == []
    shutil.copyfile(trained / RECORDS, archived / RECORDS)
    whole = verify(archived)["scores"][0]
    assert whole["days"] == 2

    clear = Written(archived / "forecasts" / DAY).maps.sel(report_time=DAY)
    lat, lon = clear.status.where((clear.status == 3) & (clear.reported == 0)).to_series().dropna().index[0]
    (archived / "data/sightings/late.csv").write_text(f"date,lat,lon\n{DAY},{lat},{lon}\n")
    assert verify(archived)["scores"][0]["blooms"] == whole["blooms"] + 1


def test_a_replay_never_takes_the_place_of_a_real_time_issue(workspace, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("habcast.daily.day.today", lambda _: pd.Timestamp(DAY))
        forecast(workspace)
        assert "Replay" not in forecast(workspace).text("sms.en.txt")
    forecast(workspace)
    edit_params(workspace, {"labels.species": "Karenia"})
    assert forecast(workspace).record["state"] == "failed"
    edit_params(workspace, {"labels.species": "Cochlodinium"})
    result = verify(workspace)
    assert [(row["issue"], row["kind"]) for row in result["issues"]] == [
        (2, "real time"),
        (3, "replay of training days"),
    ]
    assert {row["days"] for row in result["scores"]} == {1}


def test_the_track_record_holds_only_what_was_known_by_the_day(archived):
    verify(archived)
    assert track_record(archived, "2023-09-16") == []
    assert track_record(archived, "2023-09-17") == ["2023-09-14"] and track_record(archived, "2023-09-19") == [DAY]


def track_record(root, day):
    """The last issue day that each verified record holds."""
    study = Workspace.open(root)
    (morning,) = mornings(study, pd.Timestamp(day))
    made = Outlook.make(morning, study.coast, load_champions(study))
    return [f"{record.last:%Y-%m-%d}" for record in verified_records(Archive(root / "forecasts"), made)]


def test_nothing_is_scored_without_forecasts_or_with_a_broken_feed(archived):
    (archived / "data/sightings/today.csv").write_text("<html>502 Bad Gateway</html>")
    with pytest.raises(HabcastError, match="Nothing was scored"):
        habcast("verify")
    shutil.rmtree(archived / "forecasts")
    with pytest.raises(HabcastError, match="holds no forecast"):
        habcast("verify")
