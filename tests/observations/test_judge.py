"""Great Expectations decides, in training and in the morning alike, and its Data Docs say what it decided."""

import sys

import pandas as pd
import pytest

from habcast.errors import HabcastError
from habcast.files import read_json, write_json
from habcast.observations import judge
from habcast.observations.gather import gather_records
from habcast.observations.suites import BETWEEN, NOT_NULL, bounds
from tests import support
from tests.observations.test_validate import OCEAN, by_day, recent, run, write_ocean
from tests.sources.small import DAYS, SST, buoy, small_workspace, write

LENIENT = {"max_bad_share": 0.5}
MEAN = "expect_column_mean_to_be_between"


def expect(workspace, suite, kind, **kwargs):
    document = read_json(path := workspace.expectations / f"{suite}.json")
    document["expectations"].append({"type": kind, "kwargs": kwargs})
    write_json(path, document)


def listed(workspace):
    return pd.read_csv(workspace.root / "report/set_aside.csv")


def condition(column, operator, parameter):
    return {"type": "comparison", "column": {"name": column}, "operator": operator, "parameter": parameter}


@pytest.mark.parametrize(
    ("kind", "kwargs", "rows"),
    [
        (BETWEEN, {"max_value": 25, "row_condition": "time.dt.day == 30", "condition_parser": "pandas"}, []),
        (BETWEEN, {"max_value": 25, "row_condition": condition("lat", ">", 35)}, []),
        (BETWEEN, {"max_value": 24.9, "row_condition": "time.dt.day < 31 and wind_speed.isna()"}, [120]),
        ("expect_column_values_to_not_be_in_set", {"value_set": [25.1, 18.1]}, [3, 124]),
        ("expect_column_values_to_not_be_in_set", {"value_set": [25.1], "mostly": 0.9}, []),
        (BETWEEN, {"max_value": 20, "severity": "warning"}, []),
    ],
    ids=["text condition", "condition", "another variable", "another type", "mostly", "warning"],
)
def test_the_same_readings_are_set_aside_in_training_and_in_the_morning(tmp_path, kind, kwargs, rows):
    workspace = small_workspace(tmp_path, quality=LENIENT)
    expect(workspace, "ranges", kind, column=SST, **kwargs)
    morning = recent(workspace, 1, 31, 31)[0]
    assert by_day(run(workspace)).to_dict() == by_day(morning).to_dict()
    assert listed(workspace).row.tolist() == rows
    assert bounds(workspace.expectations)[SST] == (-2, 40)


def test_a_condition_sees_both_ends_of_a_field(tmp_path):
    workspace = small_workspace(tmp_path, OCEAN, quality=LENIENT)
    write_ocean(workspace)
    expect(workspace, "fields", BETWEEN, column=SST, min_value=22, row_condition="time.dt.day == 15")
    days = recent(workspace)[0].fields[0].indexes["time"].day
    assert (14 in days, 15 in days) == (True, False)


@pytest.mark.parametrize(
    ("kind", "kwargs", "message"),
    [
        (MEAN, {"column": SST, "max_value": 9}, f"buoy fails {MEAN} on {SST}"),
        ("expect_column_values_to_be_unique", {"column": "value"}, r"first at data/buoy/a.csv, row \d+, 2019-08-01"),
        (NOT_NULL, {"column": "valeu"}, "cannot run .* on valeu for buoy: .*valeu"),
        ("expect_miracles", {}, "cannot run expect_miracles"),
    ],
    ids=["mean", "unique", "no such column", "no such type"],
)
def test_a_source_that_fails_as_a_whole_stops_training_and_is_left_out_in_the_morning(tmp_path, kind, kwargs, message):
    workspace = small_workspace(tmp_path)
    expect(workspace, "stations", kind, **kwargs)
    with pytest.raises(HabcastError, match=message) as stopped:
        run(workspace)
    readings, losses = recent(workspace)
    assert (len(readings.stations), losses.unreadable["buoy"]) == (0, str(stopped.value).splitlines()[0])


def test_bloom_records_that_fail_as_a_whole_still_warn(tmp_path):
    workspace = small_workspace(tmp_path)
    expect(workspace, "sightings", "expect_table_row_count_to_be_between", min_value=3)
    observations, losses = gather_records(workspace)
    assert (len(observations.records), list(losses.unreadable)) == (2, ["reports"])


def test_suites_outlast_the_variables(tmp_path):
    workspace = small_workspace(tmp_path)
    gone = {"type": BETWEEN, "kwargs": {"column": "nitrate", "min_value": 0}}
    write_json(workspace.expectations / "ranges.json", {"expectations": [gone]})
    expect(workspace, "stations", MEAN, column="air_temperature", max_value=-99)
    assert len(run(workspace).stations) == len(DAYS)


def test_only_new_readings_are_judged(tmp_path, monkeypatch):
    workspace = small_workspace(tmp_path, OCEAN)
    write_ocean(workspace)
    write(workspace.data / "buoy/a.csv", buoy(DAYS[:30], d12h00=999))
    expect(workspace, "stations", MEAN, column=SST, max_value=35)
    run(workspace)
    recent(workspace)
    script = (
        "import pathlib, sys; from habcast.daily.morning import mornings; from habcast.workspace import Workspace;"
        "from tests.sources.small import DAYS, at_sea;"
        f"found = list(mornings(at_sea(Workspace.open(pathlib.Path({str(tmp_path)!r}))), *DAYS[24:26]));"
        "print(found[-1].observations.inputs.stations.value.max() < 25, 'great_expectations' in sys.modules)"
    )
    assert support.run(None, sys.executable, "-c", script).split() == ["True", "False"]

    sizes, real = [], judge.judge
    monkeypatch.setattr(judge, "judge", lambda batch, *rest: sizes.append(len(batch)) or real(batch, *rest))
    write(workspace.data / "buoy/b.csv", buoy(DAYS[30:], d31h12=-5))
    assert by_day(recent(workspace, 1, 31, 31)[0])[31] == pytest.approx((22.1 + 21.1 + 24.1) / 3)
    assert sizes == [4, 124]  # the new readings, and then all of them for the mean
    expect(workspace, "ranges", BETWEEN, column=SST, max_value=15)
    assert "is outside -inf..15" in recent(workspace)[1].unreadable["buoy"]


def test_the_data_docs_name_file_rows_variable_unit_and_reason_offline(tmp_path, browser):
    workspace = small_workspace(tmp_path, inputs=[SST, "relative_humidity"])
    rows = [f"{day:%F},{80 if day.day > 9 else 60 + day.day}" for day in DAYS]
    write(workspace.data / "buoy/<b>air.csv", "\n".join(["date,humidity (%)", *rows]))
    write(workspace.data / "buoy/a.csv", buoy(d05h06=999))
    expect(workspace, "stations", "expect_column_distinct_values_to_contain_set", column="file", value_set=["<b>x"])
    with pytest.raises(HabcastError):
        run(workspace)

    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))

    def cells(selector):
        return [row.locator("td").all_inner_texts() for row in page.locator(f"{selector} tbody tr").all()]

    page.goto((tmp_path / "report/data_docs/index.html").as_uri())
    assert "Validation failed. 17 of 157 readings were set aside." in page.inner_text("#verdict")
    assert ["buoy", "relative humidity", "percent", "31", "16", "51.6%"] in [row[:6] for row in cells("#sources")]
    assert "not met by relative_humidity in buoy (51.6%)" in page.inner_text("body")
    page.get_by_role("link", name="relative humidity").click()
    assert "17 of 155 readings were set aside. That is too many of relative humidity." in page.inner_text("#verdict")
    stuck = ["17-32", "2019-08-16 to 2019-08-31", "16", "80 percent", "has not changed for over 5 days"]
    assert cells("#variable-relative_humidity .strays") == [["data/buoy/<b>air.csv", *stuck]]
    stray = ["data/buoy/a.csv", "19", "2019-08-05", "1", "999 degC", "is outside -2..40"]
    assert cells(f"#variable-{SST} .strays") == [stray]
    assert "16 unexpected values found" in page.inner_text("#variable-relative_humidity .results")
    assert page.locator("b").count() == 0
    assert {url.split(":")[0] for url in requests} == {"file"}
