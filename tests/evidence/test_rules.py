"""The rules of evidence, from files to a forecast. `Issue` checks each time that a request gets the same answer."""

import json

import numpy as np
import pandas as pd
import pytest

from habcast.observations.gather import gather_records
from habcast.observations.gridding import grid_seasons
from habcast.observations.truth import Seasons, reported
from habcast.seasons import today
from tests.evidence.bay import DAY, FAR, FARM, HEADER, SAMPLED, SST, Issue, bay, none, row, says, write

NOWHERE = ("", "")
TEXTS = "date,place,species,density (cells/mL),sst"
LISTS = "date,place,species,density (cells/mL),sst,points"


@pytest.fixture
def workspace(tmp_path):
    workspace = bay(tmp_path)
    write(workspace, "reports/quiet.csv", HEADER, *none(40, 39))
    return workspace


def issue(workspace, *rows):
    write(workspace, "reports/new.csv", HEADER, *rows)
    return Issue(workspace)


def text(ago, species="Cochlodinium", density=3000, place="라온도", temperature=25):
    return f"{DAY - pd.Timedelta(days=ago):%Y-%m-%d},{place},{species},{density},{temperature}"


def truth(workspace, ago):
    days = pd.DatetimeIndex([DAY - pd.Timedelta(days=ago)])
    return reported(workspace.params, gather_records(workspace)[0], workspace.params.box("A"), days)


def test_covered_quiet_water_is_low_and_a_bloom_is_a_warning_only_near_itself(workspace):
    quiet = issue(workspace, *none(0))
    assert (quiet.says(), quiet.flags, quiet.reply["status"]) == ("low", {"missing input"}, "ok")
    bloom = issue(workspace, row(0))
    assert (bloom.says(), bloom.says(FAR)) == ("warning", "low")


@pytest.mark.parametrize("other", [none(1, 0), [row(1, "none", FAR, 0), row(0, "none", FAR, 0)]])
def test_feeds_add_up(workspace, other):
    write(workspace, "texts/a.csv", TEXTS, text(1), text(0))
    alone = Issue(workspace)
    assert alone.says() == "warning" and "positions from place names" in alone.flags
    np.testing.assert_array_equal(issue(workspace, *other).forecast.probability, alone.forecast.probability)


def test_positions_replace_the_names_of_their_own_report_only(workspace):
    write(workspace, "texts/a.csv", TEXTS, text(0))
    for place, expected in (("라온 도", "low"), ("다른곳", "warning")):
        write(workspace, "reports/new.csv", LISTS, text(0, place=place) + ',"[{1},{0}]"'.format(*FAR))
        assert (Issue(workspace).says(), Issue(workspace).says(FAR)) == (expected, "warning")


def test_names_stand_in_for_lost_positions_but_the_day_is_not_judged(workspace):
    write(workspace, "texts/a.csv", TEXTS, text(0))
    write(workspace, "reports/new.csv", LISTS, text(0) + ",")
    assert (Issue(workspace).says(), Issue(workspace).says(FAR)) == ("warning", "low")
    assert np.isnan(truth(workspace, 0)).all()


def test_a_survey_that_found_nothing_speaks_for_its_own_place_only(workspace):
    found = issue(workspace, row(0, "none", FAR, 0))
    assert (found.says(), found.says(FAR)) == ("unknown", "low")


@pytest.mark.parametrize(
    ("species", "count", "expected"),
    [
        ("C. polykricoides", 3000, "warning"),
        ("Cochlodinium", "", "warning"),
        ("Cochlodinium", "many", "warning"),
        ("", 3000, "unknown"),
        ("", "", "unknown"),
        ("unidentified", 3000, "unknown"),
        ("none", 3000, "unknown"),
        ("Cochlodinium", -3000, "unknown"),
        ("Cochlodinium", "3,000", "unknown"),
        ("Cochlodinium", 0, "low"),
        ("Cochlodinium", "ND", "low"),
        ("Noctiluca sp.", 3000, "low"),
    ],
)
def test_water_is_clear_only_if_a_record_says_so(workspace, species, count, expected):
    found = issue(workspace, *none(1, 0), row(2, "Cochlodinium", FAR, 0), row(0, species, count=count))
    assert (found.says(), found.says(FAR)) == (expected, "low")


def test_a_text_without_a_density_casts_doubt_unless_the_mapped_report_marks_none(workspace):
    write(workspace, "texts/a.csv", TEXTS, text(0, density=""))
    assert Issue(workspace).says() == "unknown"
    write(workspace, "reports/new.csv", LISTS, text(0, density="") + ",")
    assert Issue(workspace).says() == "low"


@pytest.mark.parametrize(
    "at",
    [
        NOWHERE,
        (34.2, ""),
        (34.2, "east"),
        (34.95, 127.2),
        (43.2, 127.2),
        (55, 130),
        (-34.2, 127.2),
        (34.2, -127.2),
        (127.2, 34.2),
        (3.42, 127.2),
        (34.2, 12.72),
        (34.2, 172.2),
        (0, 0),
    ],
)
def test_a_bloom_that_cannot_be_placed_takes_away_low_and_no_warning(workspace, at):
    found = issue(workspace, row(3, at=at), row(3, at=FAR), row(0, at=FAR), row(0, "none", FARM, 0))
    assert (found.says(), found.says(FAR), found.reply["status"]) == ("unknown", "warning", "doubted")
    assert "unplaced bloom" in found.flags and np.isnan(truth(workspace, 3)).all()


def test_a_bloom_on_another_coast_casts_no_doubt_nor_does_one_lost_long_ago(workspace):
    assert issue(workspace, row(0, at=(33.1, 126.2))).says() == "low"
    assert issue(workspace, row(8, at=NOWHERE), *none(0)).says() == "low"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([row(0, "Noctiluca", (33.1, 126.2))], "unknown"),
        ([row(1, "Noctiluca", NOWHERE), row(0, "Noctiluca", NOWHERE)], "unknown"),
        ([row(0, "Noctiluca", NOWHERE)], "unknown"),
        (none(0), "low"),
        ([row(5, count=0), row(1, "Noctiluca", NOWHERE), row(0, "Noctiluca", NOWHERE)], "low"),
    ],
)
def test_silence_after_a_strong_bloom_is_no_all_clear(workspace, later, expected):
    assert issue(workspace, row(14), *later).says(FAR) == expected
    assert np.isnan(truth(workspace, 13)).all()


def test_a_weak_bloom_may_end_unremarked(workspace):
    assert (
        issue(workspace, row(14, count=20), row(1, "Noctiluca", NOWHERE), row(0, "Noctiluca", NOWHERE)).says(FAR)
        == "low"
    )
    assert not truth(workspace, 13).any()


@pytest.mark.parametrize(
    "bulletin",
    [
        text(0, "", "", temperature="0~0"),
        text(0, density="0~0", temperature="0~0"),
        text(0, "없음", "", "태풍으로 예찰 중단"),
        text(0, "", "", "", ""),
    ],
)
def test_a_day_without_a_survey_keeps_yesterdays_warning_and_is_unknown_elsewhere(workspace, bulletin):
    write(workspace, "texts/a.csv", TEXTS, text(1), bulletin)
    found, yesterday = Issue(workspace), Issue(workspace, DAY - pd.Timedelta(days=1))
    assert (found.says(), found.says(FAR)) == ("warning", "unknown") and "surveys called off" in found.flags
    assert np.nanmax(found.forecast.probability[0, 0]) == yesterday.forecast.probability[0, 1].max()
    assert np.isnan(truth(workspace, 0)).all()


def test_a_reply_covers_its_quiet_days_but_not_a_bulletin_without_rows(workspace):
    reply = {"header": {"resultCode": "00"}, "body": {"item": [{"day_report": "20190818"}]}}
    write(workspace, "texts/redtideList_20190801_20190820.json", json.dumps(reply))
    assert (Issue(workspace).says(), Issue(workspace, DAY - pd.Timedelta(days=2)).says()) == ("low", "unknown")
    assert np.isnan(truth(workspace, 2)).all() and not truth(workspace, 3).any()


def test_stale_records_keep_their_warning(workspace):
    found = issue(workspace, row(4))
    assert (found.says(), found.says(FAR)) == ("warning", "unknown") and "stale records" in found.flags


def test_one_later_date_does_not_show_that_a_feed_was_alive(workspace):
    typo = issue(workspace, row(-1, at=FAR))
    assert typo.says() == "unknown" and "after the issue day" in typo.morning.notes[-1]
    assert issue(workspace, row(-1, at=FAR), row(-2, at=FAR)).says() == "low"


def test_rows_dated_after_today_are_set_aside_and_listed(workspace):
    ago = (DAY - today("Asia/Seoul")).days
    future = [row(ago - 1), row(ago - 365)]
    write(workspace, "reports/new.csv", HEADER, *future)
    assert Issue(workspace, today("Asia/Seoul")).says() == "unknown"
    found = issue(workspace, *none(0), *future)
    assert found.says() == "low" and "new.csv, row 3" in found.morning.notes[0]


def test_a_repeated_record_counts_once(workspace):
    shown = []
    for _ in range(2):
        found = issue(workspace, row(1), row(0))
        shown.append(found.model.prepare(found.morning.observations, pd.DatetimeIndex([DAY])).inputs["cells"])
        write(workspace, "reports/copy.csv", HEADER, row(1), row(0), row(0))
    np.testing.assert_array_equal(*shown)


def test_a_bloom_without_a_readable_date_casts_doubt_around_itself(workspace):
    found = issue(workspace, *none(20), row(0).replace("08-20", "08-32"), *none(0))
    assert (found.says(), found.says(FAR)) == ("unknown", "low") and "no readable date" in found.morning.notes[0]


def test_an_undated_row_shows_no_feed_to_be_alive(workspace):
    found = issue(workspace, *none(20), row(0).replace("08-20", "08-32"), row(0, "Noctiluca", FAR))
    assert "stale records" in found.flags


def test_documents_are_skipped_and_a_broken_file_casts_doubt(workspace):
    write(workspace, "reports/README.txt", "Exports, by year, from the institute.")
    write(workspace, "reports/메모.txt", "Ask the office, or the harbour, for 2019.")
    found = issue(workspace, row(0))
    assert (found.says(), found.says(FAR), len(found.morning.skipped)) == ("warning", "low", 2)
    write(workspace, "reports/today.csv", "<html>502 Bad Gateway</html>")
    found = Issue(workspace)
    assert (found.says(), found.says(FAR)) == ("warning", "unknown") and "today.csv" in found.morning.notes[0]


@pytest.mark.parametrize(("last", "flags"), [(0, set()), (2, {"carried input"}), (4, {"missing input"})])
def test_an_old_or_missing_input_is_flagged_and_stops_nothing(workspace, last, flags):
    days = pd.date_range(end=DAY - pd.Timedelta(days=last), periods=20)
    write(workspace, "buoy/a.csv", "date,sst (degC)", *(f"{day:%Y-%m-%d},{20 + day.day / 10}" for day in days))
    found = issue(workspace, *none(0))
    assert (found.says(), found.flags) == ("low", flags)
    assert {flag["kind"] for flag in found.reply["flags"]} == flags


def sample(ago, count=0, at=FARM, species="Karenia brevis"):
    return row(ago, species, at, count)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([sample(10)], "low"),
        ([sample(10, 5000, species="Karenia mikimotoi")], "low"),
        ([sample(10), sample(0, 0, species="Karenia sp.")], "low"),
        ([sample(15)], "unknown"),
        ([sample(10), sample(0, "")], "unknown"),
        ([sample(10), sample(0, 5000, species="Karenia sp.")], "unknown"),
        ([sample(10), sample(0, 5000, (34.2, -127.2))], "unknown"),
        ([sample(10), sample(0, 5, (34.2, -127.2))], "low"),
        ([sample(15, 5000)], "warning"),
    ],
)
def test_sampled_water_is_low_only_near_a_recent_clear_sample(tmp_path, rows, expected):
    assert issue(bay(tmp_path, labels=SAMPLED), sample(0, at=FAR), *rows).says() == expected


def sighting(ago=0, **keys):
    return {"date": f"{DAY - pd.Timedelta(days=ago):%Y-%m-%d}", **keys}


HERE = {"lat": FARM[0], "lon": FARM[1]}


@pytest.mark.parametrize(
    ("sightings", "expected", "flag"),
    [
        ([sighting(bloom=False)], "low", None),
        ([sighting(bloom=False), sighting(**HERE, cells_per_litre=0)], "low", None),
        ([sighting(**HERE, species="Noctiluca sp.")], "low", "stale records"),
        ([sighting(**HERE) | {"date": "2019-08-19T23:30:00Z"}], "warning", None),
        ([sighting(bloom=False), sighting(-365, **HERE)], "low", "set aside"),
        ([], "unknown", "stale records"),
        ([sighting(365, **HERE)], "unknown", "stale records"),
        ([sighting()], "unknown", "unplaced bloom"),
        ([sighting(lat=FARM[0], lon=-FARM[1])], "unknown", "unplaced bloom"),
        ([sighting(lat=43.2, lon=FARM[1])], "unknown", "unplaced bloom"),
        ([sighting(**HERE, species="", cells_per_litre=3e6)], "unknown", "unreadable record"),
    ],
)
def test_a_request_written_by_hand_meets_the_same_rules(workspace, sightings, expected, flag):
    model = Issue(workspace).model
    for given in (sightings, pd.DataFrame(sightings)):
        reply = model.answer({"issue_date": "2019-08-20T06:00", "sightings": given, SST: np.full((14, 10, 20), 20)})
        assert says(model, reply["probability"]) == expected
        assert [found["kind"] for found in reply["flags"]][:1] == [flag] * bool(flag)


def test_a_second_feed_does_not_hide_a_point_that_was_lost(workspace):
    write(workspace, "texts/a.csv", TEXTS, text(0))
    write(workspace, "reports/new.csv", LISTS, text(0) + ',"[[{1},{0}],[127.2"'.format(*FAR))
    assert (Issue(workspace).says(), Issue(workspace).says(FAR)) == ("unknown", "warning")


def test_a_table_saved_as_text_is_no_document(workspace):
    write(workspace, "reports/a.txt", f"site, {HEADER}".replace(",", ", "), f"Cage, {row(0)}".replace(",", ", "))
    assert Issue(workspace).says() == "warning"


@pytest.mark.parametrize("position", [("", FAR[1]), ("34.2x5", FAR[1])])
def test_a_clear_sample_that_lost_its_position_does_not_clear_the_coast(workspace, position):
    assert issue(workspace, *none(9), row(5), row(0, at=position, count=0)).says(FAR) == "unknown"


def test_another_taxon_speaks_for_its_own_place_only(workspace):
    found = issue(workspace, row(0, "Chaetoceros", FAR, 10))
    assert (found.says(), found.says(FAR)) == ("unknown", "low")


def test_an_undated_bloom_at_the_end_of_a_file_may_be_todays(workspace):
    write(workspace, "reports/alive.csv", HEADER, *none(1, 0))
    found = issue(workspace, *none(45, 44, 43), row(0).replace("08-20", "08-2x"))
    assert (found.says(), found.says(FAR)) == ("unknown", "low")


def test_an_unidentified_alert_outlasts_its_day(workspace):
    write(workspace, "texts/a.csv", TEXTS, text(3, "unidentified", ""))
    found = issue(workspace, *none(1, 0))
    assert (found.says(), found.says(FAR)) == ("unknown", "low")


@pytest.mark.parametrize(("count", "expected"), [(3000, "warning"), (1, "low")])
def test_a_strong_count_outweighs_a_no(workspace, count, expected):
    write(workspace, "reports/farm.csv", f"{HEADER},bloom", row(0, count=count) + ",no")
    found = issue(workspace, *none(0))
    sighting = {"date": "2019-08-20", "lat": FARM[0], "lon": FARM[1], "bloom": False, "cells_per_litre": count * 1000}
    body = {"issue_date": "2019-08-20", "sightings": [sighting, {"date": "2019-08-20", "bloom": False}]}
    assert found.says() == says(found.model, found.model.answer(body)["probability"]) == expected


def test_a_reply_gives_no_low_out_of_season(workspace):
    served = Issue(workspace).model
    reply = served.answer({"issue_date": "2019-09-28", "sightings": [{"date": "2019-09-28", "bloom": False}]})
    assert np.isnan(np.array(reply["probability"], float)).all(axis=(1, 2)).tolist() == [False] * 2 + [True] * 5


def test_a_sampled_lagoon_is_water(tmp_path):
    workspace, lagoon = bay(tmp_path, labels=SAMPLED, inputs=[], forecast={}), (34.625, 127.225)
    write(workspace, "reports/a.csv", HEADER, row(0, "Karenia brevis", lagoon))
    region = workspace.params.grid.region
    cube = grid_seasons(workspace, gather_records(workspace)[0], Seasons([2019], []), region, [], "")
    assert np.argwhere(cube.sea_fraction.values != workspace.coast.sea_fraction(region)).tolist() == [[12, 4]]


def test_a_bloom_dated_after_today_casts_doubt_today(tmp_path, monkeypatch):
    for module in ("observations.checked", "serving.sightings"):
        monkeypatch.setattr(f"habcast.{module}.today", lambda _: DAY)
    found = issue(bay(tmp_path), *none(1, 0), row(-30))
    assert (found.says(), found.says(FAR)) == ("unknown", "low")
    body = {"issue_date": "2019-08-20", "sightings": [sighting(bloom=False), sighting(-30, **HERE)]}
    assert says(found.model, found.model.answer(body)["probability"]) == "unknown"


def test_a_bloom_typed_with_last_years_number_casts_doubt(workspace):
    found = issue(workspace, *none(2, 1), row(365), *none(0))
    assert (found.says(), found.says(FAR)) == ("unknown", "low") and "a year before" in found.morning.notes[0]
    assert issue(workspace, *none(0), row(365), *none(300)).says() == "low"


def test_a_bloom_in_a_file_that_no_source_reads_casts_doubt(workspace):
    write(workspace, "Reports 2019.csv", HEADER, row(1))
    found = issue(workspace, *none(0))
    assert (found.says(), found.says(FAR)) == ("unknown", "low") and "matches no source" in found.morning.notes[0]
    assert issue(workspace, row(1), *none(0)).flags == {"missing input"}
