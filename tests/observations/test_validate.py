import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.observations.checked import open_readings, open_records
from habcast.observations.gather import gather_readings, gather_records
from habcast.observations.suites import bounds
from habcast.observations.validate import validate
from habcast.sources.ingest import ingest
from tests.sources.small import DAYS, SST, buoy, small_workspace, write

OCEAN = {"ocean": {"kind": "fields", "files": "ocean/*"}}


def run(workspace):
    root = workspace.root
    ingest(workspace, root / "in")
    validate(workspace, root / "in", root / "daily", root / "report")
    return open_readings(root / "daily", workspace.params)


def recent(workspace, first=10, issue=20, last=23):
    return gather_readings(workspace, *(DAYS[day - 1] for day in (first, issue, last)))


def by_day(daily):
    return daily.stations.set_index(daily.stations.date.dt.day).value.round(6)


def write_ocean(workspace, zero_days=()):
    values = np.random.default_rng(0).uniform(20, 25, (31, 5, 5))
    values[[day - 1 for day in zero_days]] = 0
    axes = {"time": DAYS + pd.Timedelta(hours=3), "lat": np.linspace(34, 35, 5), "lon": np.linspace(127, 128, 5)}
    (workspace.data / "ocean").mkdir()
    field = xr.DataArray(values, axes, name="water_temp", attrs={"units": "degC"})
    field.to_netcdf(workspace.data / "ocean/a.nc")


def test_strays_are_set_aside_before_the_mean_and_listed(tmp_path):
    workspace = small_workspace(tmp_path, OCEAN)
    write_ocean(workspace, zero_days=[15])
    write(workspace.data / "buoy/a.csv", buoy(d05h06=999, d12h00="ERR", d12h06=""))
    daily = run(workspace)
    days = by_day(daily)
    assert (days[4], days[5]) == (20.4, pytest.approx((19.5 + 22.5 + 21.5) / 3))
    assert 12 not in days
    assert open_records(tmp_path / "daily").reported_through == DAYS[-1]
    assert daily.fields[0][SST].min() >= 20
    listed = pd.read_csv(tmp_path / "report/set_aside.csv")
    assert listed.file.tolist() == ["data/buoy/a.csv", "data/buoy/a.csv", "data/ocean/a.nc"]
    assert (listed.row[0], listed.problem[2]) == (19, "is the same in every cell")
    summary = read_json(tmp_path / "report/summary.json")
    assert [summary[f"buoy_{key}"] for key in ("rows", "blank_values", "set_aside", "partial_days")] == [124, 1, 2, 1]

    def stored():
        return {path: path.read_bytes() for path in (tmp_path / "daily").rglob("*.*")}

    first = stored()
    run(workspace)
    assert stored() == first


def test_too_many_strays_stop_the_run(tmp_path):
    workspace = small_workspace(tmp_path)
    write(workspace.data / "buoy/a.csv", buoy(**{f"d{day}h12": 999 for day in range(10, 20)}))
    place = r"data/buoy/a.csv, row 40, 2019-08-10 12:00: sea temperature .* 999 degC is outside -2\.\.40"
    with pytest.raises(HabcastError, match=place + r"(?s:.*)10 of 124.*sources.buoy.missing"):
        run(workspace)
    assert not (tmp_path / "daily").exists()
    assert "Validation failed" in (tmp_path / "report/data_docs/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("file", "text", "settings", "cause"),
    [
        ("buoy/a.csv", buoy(DAYS[:10]), {}, "missing on 21 of 31 in-season days, longest from 2019-08-11 to"),
        ("buoy/a.csv", buoy(), {"inputs": [SST, "wind_speed"]}, "No source gives wind_speed"),
        ("buoy/a.csv", buoy([]), {}, "sources.buoy hold no record"),
        ("reports/a.csv", "date,lat,lon\n2019-08-02,26,-82", {}, "has a position inside the grid"),
    ],
    ids=["gap", "absent input", "no rows", "another coast"],
)
def test_too_little_data_stops_the_run(tmp_path, file, text, settings, cause):
    workspace = small_workspace(tmp_path, **settings)
    write(workspace.data / file, text)
    with pytest.raises(HabcastError, match=cause):
        run(workspace)


def test_the_suites_hold_the_ranges(tmp_path):
    workspace = small_workspace(tmp_path)
    assert bounds(workspace.expectations)[SST] == (-2, 40)
    path = workspace.expectations / "ranges.json"
    write(path, path.read_text().replace('-2, "max_value": 40', '-2, "max_value": 15'))
    assert "is outside -2..15" in recent(workspace)[1].unreadable["buoy"]


def test_a_stuck_sensor_is_judged_by_the_past_alone(tmp_path):
    workspace = small_workspace(tmp_path, quality={"max_bad_share": 1})
    stuck = {f"d{day:02}h{hour:02}": 21 for day in range(8, 19) for hour in (0, 6, 12, 18)}
    write(workspace.data / "buoy/a.csv", buoy(**stuck))
    whole = by_day(recent(workspace, 1, 31, 31)[0])
    assert sorted(set(range(1, 32)) - set(whole.index)) == [13, 14, 15, 16, 17, 18]
    for first, issue in ((1, 11), (12, 20), (14, 15)):
        assert by_day(recent(workspace, first, issue, issue)[0]).to_dict() == whole.loc[first:issue].to_dict()


def test_one_swapped_position_is_a_stray_and_another_coast_is_not(tmp_path):
    workspace = small_workspace(tmp_path, quality={"max_bad_share": 0.5})
    write(workspace.data / "reports/a.csv", "date,lat,lon\n2019-08-15,34,127\n2019-08-15,127,34\n2019-08-15,26,-82")
    observations, losses = gather_records(workspace)
    assert observations.records.placement.tolist() == ["given", "unplaced", "elsewhere"]
    assert pd.concat(losses.strays).row.tolist() == [3]


def test_a_forecast_sees_nothing_after_its_issue_day(tmp_path):
    workspace = small_workspace(tmp_path, OCEAN)
    write_ocean(workspace)
    write(workspace.data / "buoy/a.csv", buoy(**{f"d{day}h12": 999 for day in range(21, 32)}))
    daily, losses = recent(workspace, first=2)
    observations = gather_records(workspace)[0]
    known = observations.as_of(DAYS[19])
    assert losses.unreadable == {}
    assert by_day(daily).index.tolist() == list(range(2, 21))
    assert known.records.to_frame().date.tolist() == [DAYS[1]]
    assert daily.fields[0][SST].dropna("time").time.max() == DAYS[19]
    assert (known.reported_through, observations.reported_through) == (DAYS[1], DAYS[-1])


def test_a_forecast_goes_on_without_broken_sources(tmp_path):
    workspace = small_workspace(tmp_path, OCEAN)
    write(workspace.data / "reports/a.csv", "<html>Service unavailable</html>")
    (daily, missed), (observations, losses) = recent(workspace), gather_records(workspace)
    assert list(losses.unreadable) == ["data/reports/a.csv"]
    assert "No file" in missed.unreadable["ocean"]
    assert (observations.reported_through, len(daily.stations)) == (None, 11)


def test_a_faulty_bloom_sample_stays_as_unplaced_and_does_not_freshen_the_feed(tmp_path):
    labels = {"kind": "sampled", "species": "Karenia", "threshold_cells_per_litre": 1000}
    workspace = small_workspace(tmp_path, labels=labels)
    rows = ["date,lat,lon,count (cells/L)", *["2019-08-05,34.5,127.5,0"] * 30, "2019-08-19,127.5,34.5,5000"]
    write(workspace.data / "reports/a.csv", "\n".join(rows))
    observations, _ = gather_records(workspace)
    blooms = observations.records[workspace.params.rules.is_bloom(observations.records)]
    assert observations.reported_through == pd.Timestamp("2019-08-05")
    assert (blooms.row.tolist(), blooms.placement.tolist()) == ([32], ["unplaced"])
