"""Planning alone, which makes no request."""

from datetime import UTC, date, datetime, timedelta

import pytest
from pydantic import ValidationError

from habcast.config.fetch import Fetch, Nifs
from habcast.config.params import load_params
from habcast.errors import HabcastError
from habcast.sources.download import gfs, hycom, periods
from habcast.sources.download.services import choose_services
from habcast.variables import GFS, HYCOM
from habcast.workspace import PACKAGE

NOW = datetime(2025, 8, 2, tzinfo=UTC)
ALL = periods.Needs([*GFS, *HYCOM], [*GFS, *HYCOM])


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
    assert gfs.plan(params, period, ALL)[-1].time == datetime(2021, 7, 31, 18, tzinfo=UTC)
    assert hycom.plan(params, period, ALL)[-1].time == datetime(2021, 7, 30, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("day", "weather", "ocean"),
    [
        ("2010-08-01", "historical/analysis", "expt_53.X"),
        ("2016-08-01", "d084001", "expt_56.3"),
        ("2016-10-15", "d084001", "expt_57.2"),
        ("2017-09-30", "d084001", "expt_57.7"),
        ("2017-10-01", "d084001", "expt_92.9"),
        ("2020-08-01", "d084001", "GLBy0.08/expt_93.0"),
        ("2021-03-21", "amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/gfs.t", "GLBy0.08/expt_93.0"),
        ("2024-09-04", "amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/atmos/", "ESPC-D-V02/{part}"),
    ],
)
def test_the_date_picks_the_archive(params, day, weather, ocean):
    assert weather in gfs.plan(params, one_day(params, day), ALL)[-1].endpoints[0].url
    assert ocean in hycom.plan(params, one_day(params, day), ALL)[-1].endpoints[0].url


@pytest.mark.parametrize(("text", "cycle"), [("today", "2025-08-01T18Z"), ("2025-07-31", "2025-07-31T06Z")])
def test_forecasts_were_issued_in_time_and_reach_the_end_of_the_seventh_local_day(params, text, cycle):
    period = periods.issue_day(params.study, text, NOW)
    end = datetime.fromisoformat(f"{period.issue + timedelta(days=7)}T15Z")
    last = gfs.forecast_runs(params, period, ALL)[0][-1]
    assert last.time == datetime.fromisoformat(cycle)
    assert last.time + timedelta(hours=last.lead) == end
    assert hycom.forecast(params, period, ALL)[-1].time == end - timedelta(hours=3)


def test_old_issue_days_have_no_forecast(params):
    period = periods.issue_day(params.study, "2013-09-02", NOW)
    assert gfs.forecast_runs(params, period, ALL) == hycom.forecast(params, period, ALL) == []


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
        choose_services(params.model_copy(update={"fetch": Fetch()}), [])


@pytest.mark.parametrize("tail", ["", "{key.__class__}{key}", "{key}{other}", "{key}{key:>999}", "{key}{"])
def test_templates_take_plain_placeholders_only(tail):
    with pytest.raises(ValidationError):
        Nifs(url="http://127.0.0.1/?{start}{end}" + tail)


WINDS, CURRENTS = ["eastward_wind", "northward_wind"], ["eastward_sea_water_velocity", "northward_sea_water_velocity"]


def test_an_issue_day_goes_only_as_far_ahead_as_each_input_is_used(params):
    period = periods.issue_day(params.study, "today", NOW)
    needs = periods.Needs([*WINDS, *CURRENTS, "sea_water_temperature"], CURRENTS)
    assert [job.lead for job in gfs.forecast_runs(params, period, needs)[0]] == [9, 12, 15, 18, 21]
    files = [job.path.split("hycom_2025")[1] for job in hycom.forecast(params, period, needs)]
    assert files[:2] == ["073012_uv3z.nc", "073012_t3z.nc"]
    assert files[7:] == ["080212_t3z.nc", *(f"080{day}12_uv3z.nc" for day in range(3, 10))]


def test_a_service_with_nothing_that_is_needed_is_not_asked(params):
    period = periods.issue_day(params.study, "today", NOW)
    ocean, weather = periods.Needs(CURRENTS, CURRENTS), periods.Needs(WINDS, WINDS)
    assert gfs.plan(params, period, ocean) == gfs.forecast_runs(params, period, ocean) == []
    assert hycom.plan(params, period, weather) == hycom.forecast(params, period, weather) == []


def test_bloom_records_come_first(params):
    assert choose_services(params, []) == ["nifs", "gfs", "hycom"]
    florida = load_params(PACKAGE / "studies/florida.yaml")
    turned = florida.fetch.model_copy(update={"feeds": dict(reversed(florida.fetch.feeds.items()))})
    assert choose_services(florida.model_copy(update={"fetch": turned}), ["river", "fwc"]) == [
        "feeds.fwc",
        "feeds.river",
    ]
    with pytest.raises(HabcastError, match="Choose from fwc, oisst, airport, river"):
        choose_services(florida, ["gfs"])
