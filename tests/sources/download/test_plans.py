"""Planning alone, which makes no request."""

from datetime import UTC, date, datetime, timedelta

import pytest
from pydantic import ValidationError

from habcast.config.fetch import Fetch, Nifs
from habcast.config.params import load_params
from habcast.errors import HabcastError
from habcast.sources.download import gfs, hycom, periods, run
from habcast.workspace import PACKAGE

NOW = datetime(2025, 8, 2, tzinfo=UTC)


@pytest.fixture(scope="module")
def params():
    return load_params(PACKAGE / "studies/korea-gfs.yaml")


def one_day(params, text):
    day = date.fromisoformat(text)
    return periods.seasons(params.study.model_copy(update={"years": [], "months": [day.month]}), day, day, NOW)


def test_seasons_are_padded_and_never_reach_the_future(params):
    days = periods.seasons(params.study, None, None, NOW).days
    assert (days[0], days[-1], len(days)) == (date(2018, 6, 21), date(2021, 11, 7), 4 * 140)
    now = datetime(2021, 8, 1, 2, tzinfo=UTC)
    period = periods.seasons(params.study, date(2021, 7, 30), date(2021, 12, 1), now)
    assert period.days == [date(2021, 7, 30), date(2021, 7, 31), date(2021, 8, 1)]
    assert gfs.plan(params, period)[-1].time == datetime(2021, 7, 31, 18, tzinfo=UTC)
    assert hycom.plan(params, period)[-1].time == datetime(2021, 7, 30, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("day", "weather", "ocean"),
    [
        ("2010-08-01", "historical/analysis", "expt_53.X"),
        ("2016-08-01", "historical/analysis", "expt_56.3"),
        ("2016-10-15", "historical/analysis", "expt_57.2"),
        ("2017-09-30", "historical/analysis", "expt_57.7"),
        ("2017-10-01", "historical/analysis", "expt_92.9"),
        ("2020-08-01", "0.5-degree/analysis", "GLBy0.08/expt_93.0"),
        ("2021-03-21", "amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/gfs.t", "GLBy0.08/expt_93.0"),
        ("2024-09-04", "amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/atmos/", "ESPC-D-V02/{part}"),
    ],
)
def test_the_date_picks_the_archive(params, day, weather, ocean):
    assert weather in gfs.plan(params, one_day(params, day))[-1].endpoints[0].url
    assert ocean in hycom.plan(params, one_day(params, day))[-1].endpoints[0].url


@pytest.mark.parametrize(("text", "cycle"), [("today", "2025-08-01T18Z"), ("2025-07-31", "2025-07-31T06Z")])
def test_forecasts_were_issued_in_time_and_reach_the_end_of_the_seventh_local_day(params, text, cycle):
    period = periods.issue_day(params.study, text, NOW)
    end = datetime.fromisoformat(f"{period.issue + timedelta(days=7)}T15Z")
    last = gfs.forecast_runs(params, period)[0][-1]
    assert last.time == datetime.fromisoformat(cycle)
    assert last.time + timedelta(hours=last.lead) == end
    assert hycom.forecast(params, period)[-1].time == end - timedelta(hours=3)


def test_old_issue_days_have_no_forecast(params):
    period = periods.issue_day(params.study, "2019-09-02", NOW)
    assert gfs.forecast_runs(params, period) == hycom.forecast(params, period) == []


def test_clear_messages(params):
    with pytest.raises(HabcastError, match="YYYY-MM-DD"):
        periods.issue_day(params.study, "2/9/2019", NOW)
    with pytest.raises(HabcastError, match="today, 2025-08-02"):
        periods.issue_day(params.study, "2025-08-03", NOW)
    with pytest.raises(HabcastError, match="near a season"):
        periods.seasons(params.study, date(2019, 1, 1), date(2019, 2, 1), NOW)
    with pytest.raises(HabcastError, match=r"study\.years is empty"):
        periods.seasons(params.study.model_copy(update={"years": []}), None, None, NOW)
    with pytest.raises(HabcastError, match="no service"):
        run.choose_services(params.model_copy(update={"fetch": Fetch()}), [])


@pytest.mark.parametrize("tail", ["", "{key.__class__}{key}", "{key}{other}", "{key}{key:>999}", "{key}{"])
def test_templates_take_plain_placeholders_only(tail):
    with pytest.raises(ValidationError):
        Nifs(url="http://127.0.0.1/?{start}{end}" + tail)
