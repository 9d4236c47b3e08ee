from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.sources.tables.dates import ORDERS, YEARS, moment, readings
from habcast.sources.tables.numbers import count, degrees, number

TIMES = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(lambda t: t.replace(second=0, microsecond=0))


@pytest.mark.parametrize(
    "text",
    ["2019-08-20", "2019. 8. 20.", "2019년 8월 20일(화)", "20190820", "20-Aug-2019", "Tue, August 20, 2019", "43697"],
)
def test_date_spellings(text):
    assert moment(text, "year-first") == datetime(2019, 8, 20)


@pytest.mark.parametrize(
    "text", ["2019-08-20 오후 3:00", "2019082015", "8/20/2019 3:00 PM", "2019년 8월 20일 15시", "43697.625"]
)
def test_time_spellings(text):
    assert moment(text, "month-first") == datetime(2019, 8, 20, 15)


@pytest.mark.parametrize(
    "text",
    ["2019-08-20T06:00Z", "2019-08-20 15:00 KST", "2019-08-20 15:00 UTC+9", "2019-08-20T11:30+0530", "1566280800"],
)
def test_zones(text):
    assert moment(text, "year-first") == datetime(2019, 8, 20, 6, tzinfo=UTC)


def test_hour_24_is_the_next_midnight():
    assert moment("2019-08-19 24:00", "year-first") == datetime(2019, 8, 20)


@pytest.mark.parametrize("text", ["Aug 2019", "20 Aug", "2019", "2019-02-30", "2019-08-20 15:00 XYZ", ""])
def test_partial_and_impossible_dates_are_unreadable(text):
    assert moment(text, "year-first") is None


def test_one_telling_date_settles_the_order():
    assert list(readings(["1/2/2019", "1/13/2019"], None)) == ["month-first"]
    assert list(readings(["1/2/2019"], None)) == ["day-first", "month-first"]


@given(TIMES, st.sampled_from(["%d.%m.%Y %H:%M", "%Y/%m/%d %I:%M %p", "%Y%m%d%H%M", "%d %b %Y %H:%M"]))
def test_times_round_trip(time, form):
    assert moment(time.strftime(form), "day-first") == time


@given(st.integers(-(10**11), 10**11))
def test_numbers_round_trip(cents):
    text = f"{cents / 100:,.2f}"
    assert number(text, "point") == number(text.translate(str.maketrans(",.", ".,")), "comma") == cents / 100


@given(st.text("0123456789-/.,:~<( )TZe+Aug년°N", max_size=24) | st.text(max_size=24))
def test_no_text_crashes_a_parser(text):
    for order in ORDERS:
        assert (time := moment(text, order)) is None or time.year in YEARS
    for parse in (number, count, degrees):
        assert isinstance(parse(text, "point"), float | int | None)


@pytest.mark.parametrize(
    ("text", "value"), [("10~250", 250), ("350~", 350), ("0~.3", 0.3), ("1,000-2,000", 2000), ("<10", 5), ("ND", 0)]
)
def test_counts(text, value):
    assert count(text, "point") == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("82.5 W", -82.5),
        ("34°30'36\"N", 34.51),
        ("−82,5", -82.5),
        ("34° 30.6'", 34.51),
        ("34-30-36N", 34.51),
        ("-82:30", -82.5),
        ("W82-30.6", -82.51),
        ("34.5-34.6", None),
    ],
)
def test_degrees(text, value):
    assert degrees(text, "point") == pytest.approx(value)
