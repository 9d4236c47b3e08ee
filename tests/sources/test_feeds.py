from pathlib import Path

import pandas as pd

from habcast.sources.feeds import DAY, bulletin_spans, record_spans, today
from habcast.sources.forms import SIGHTINGS, empty
from habcast.sources.ingest import covered


def dates(*days):
    return pd.Series(days, dtype="datetime64[us]")


def test_a_year_without_records_is_a_hole_and_a_winter_is_not():
    spans = record_spans(dates("2017-01-20", "2018-08-01", "2018-09-01", "2020-11-20", "2020-12-01"))
    assert spans == [("2017-01-01", "2018-09-01"), ("2020-09-21", "2020-12-01")]
    assert record_spans(dates()) == []


def test_a_reply_covers_today_only_once_it_holds_todays_bulletin():
    now = today("UTC")
    path = Path(f"redtideList_20240101_{now:%Y%m%d}.json")
    posted = pd.DataFrame({"date": [now], "file": path.name})
    assert bulletin_spans(empty(SIGHTINGS), [path], "UTC") == [("2024-01-01", f"{now - DAY:%Y-%m-%d}")]
    assert bulletin_spans(posted, [path], "UTC") == [("2024-01-01", f"{now:%Y-%m-%d}")]


def test_a_later_reply_does_not_vouch_for_the_days_before_it():
    receipts = {"api": {"kind": "places", "covers": [["2021-07-01", "2021-10-31"], ["2024-07-20", "2024-08-10"]]}}

    def ends(until):
        return [f"{stretch.last:%Y-%m-%d}" for stretch in covered(receipts, pd.Timestamp(until))]

    assert ends("2025-01-01") == ["2021-10-31", "2024-08-10"]
    assert ends("2024-08-01") == ["2021-10-31", "2024-08-01"]
    assert ends("2023-08-01") == ["2021-10-31"]
