"""The days that a feed covers."""

import json

import pandas as pd

from habcast.evidence.coverage import Stretch, covers, running, until
from habcast.observations.gather import gather_records
from habcast.seasons import DAY, Calendar, day_numbers, today
from tests.sources.small import small_workspace, write


def dates(*days):
    return pd.Series(days, dtype="datetime64[us]")


def spans(stretches):
    return [(f"{stretch.first:%Y-%m-%d}", f"{stretch.last:%Y-%m-%d}") for stretch in stretches]


def test_a_year_without_records_is_a_hole_and_a_winter_is_not():
    stretches = running(dates("2017-03-20", "2018-08-01", "2018-09-01", "2020-11-20", "2020-12-01"), Calendar((1, 2)))
    assert spans(stretches) == [
        ("2017-01-19", "2018-08-01"),
        ("2018-09-01", "2018-09-01"),  # a last date does not vouch for the silence before it
        ("2020-09-21", "2020-11-20"),
        ("2020-12-01", "2020-12-01"),
    ]
    assert running(dates(), Calendar((1, 2))) == []


def test_a_southern_season_without_records_is_a_hole():
    stretches = running(dates("2019-02-01", "2019-03-01", "2020-11-20", "2020-12-01"), Calendar((11, 12, 1, 2, 3)))
    assert covers(stretches, day_numbers(dates("2019-01-15", "2020-01-15"))).tolist() == [True, False]


def test_a_reply_covers_today_only_once_it_holds_todays_bulletin(tmp_path):
    workspace = small_workspace(tmp_path, {"reports": {"kind": "places", "files": "api/*"}})
    now = today(workspace.params.study.timezone)
    for posted, last in ((now - 5 * DAY, now - DAY), (now, now)):
        reply = {"header": {"resultCode": "00"}, "body": {"item": {"day_report": f"{posted:%Y%m%d}"}}}
        write(workspace.data / f"api/redtideList_20240101_{now:%Y%m%d}.json", json.dumps(reply))
        observations, losses = gather_records(workspace)
        assert (observations.covered, losses.unreadable) == (
            [Stretch(pd.Timestamp("2024-01-01"), last, "reports", True)],
            {},
        )


def test_a_later_reply_does_not_vouch_for_the_days_before_it():
    replies = [Stretch(*dates("2021-07-01", "2021-10-31")), Stretch(*dates("2024-07-20", "2024-08-10"))]

    def ends(day):
        return [last for _, last in spans(until(replies, pd.Timestamp(day)))]

    assert ends("2025-01-01") == ["2021-10-31", "2024-08-10"]
    assert ends("2024-08-01") == ["2021-10-31", "2024-08-01"]
    assert ends("2023-08-01") == ["2021-10-31"]
