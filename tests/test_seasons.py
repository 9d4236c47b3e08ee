import pandas as pd
import pytest

from habcast.seasons import Calendar, day_numbers, day_of

SOUTHERN = Calendar((1, 2, 3, 11, 12))


@pytest.mark.parametrize(
    ("months", "first", "last", "name"),
    [
        ((8, 9), "2019-08-01", "2019-09-30", "2019"),
        ((1, 2, 3, 11, 12), "2019-11-01", "2020-03-31", "2019/20"),
        ((12, 1, 2), "2019-12-01", "2020-02-29", "2019/20"),
        ((4, 5, 9), "2019-04-01", "2019-09-30", "2019"),
        (tuple(range(1, 13)), "2019-01-01", "2019-12-31", "2019"),
        ((*range(7, 13), *range(1, 7)), "2019-07-01", "2020-06-30", "2019/20"),
    ],
)
def test_a_season_opens_after_the_longest_break(months, first, last, name):
    season = Calendar(months).season(2019)
    assert (season.first, season.last) == (pd.Timestamp(first), pd.Timestamp(last))
    assert (season.year, season.name) == (2019, name)


def test_new_year_does_not_split_a_season():
    dates = ["2019-10-31", "2019-11-01", "2019-12-31", "2020-01-01", "2020-03-31", "2020-04-01"]
    assert SOUTHERN.year_of(dates).tolist() == [2018, 2019, 2019, 2019, 2019, 2019]
    assert SOUTHERN.in_season(dates).tolist() == [False, True, True, True, True, False]
    assert SOUTHERN.in_order == [11, 12, 1, 2, 3]


def test_the_days_of_seasons_are_in_order_and_leave_out_the_breaks():
    days = SOUTHERN.days([2020, 2019])
    assert days.is_monotonic_increasing and SOUTHERN.year_of(days).tolist() == [2019] * 152 + [2020] * 151
    assert set(Calendar((4, 5, 9)).days([2019]).month) == {4, 5, 9}
    assert SOUTHERN.days([]).empty


def test_day_numbers_count_from_1970():
    assert day_numbers(pd.to_datetime(["1969-12-31 23:00", "1970-01-02 06:00"])).tolist() == [-1, 1]
    assert day_of(18_262) == pd.Timestamp("2020-01-01")
