import re
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from habcast.config.bulletin import Bulletin
from habcast.daily.bands import rate, rate_one
from habcast.observations.gather import gather_readings, judge_ahead
from tests.mornings import FILES, Written, forecast
from tests.sources.small import DAYS, buoy, small_workspace, write
from tests.support import edit_params

MADE_AT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?")


def test_a_replay_on_two_processes_writes_what_single_runs_do(workspace, tmp_path):
    edit_params(workspace, {"compute.processes": 2})
    alone = shutil.copytree(workspace, tmp_path / "alone")
    days = [f"2023-09-{day}" for day in range(18, 27)]
    printed = forecast(workspace, days[0], "--through", days[-1]).out
    assert re.findall(r"forecasts/(.*)/bulletin.html", printed) == days
    with chdir(alone):
        forecast(alone, days[4])
        single = forecast(alone, days[5])  # the first day of the second process
    replayed = Written(workspace / "forecasts" / days[5])
    assert single.sites.change_since_yesterday.notna().any()
    assert replayed.maps.equals(single.maps)
    for name in FILES - {"forecast.nc"}:
        assert MADE_AT.sub("", replayed.text(name)) == MADE_AT.sub("", single.text(name)), name


def test_readings_judged_ahead_are_refused_only_where_a_single_morning_refuses_them(tmp_path):
    workspace = small_workspace(tmp_path)
    write(workspace.data / "buoy/a.csv", buoy(d05h06=999, d20h00=999, d20h06=999, d20h12=999))
    judged, refused = judge_ahead(workspace, DAYS[0], DAYS[-1]), []
    for first, day in ((DAYS[0], DAYS[9]), (DAYS[15], DAYS[21])):
        (ahead, lost), (alone, lost_alone) = (gather_readings(workspace, first, day, day, way) for way in (judged, {}))
        pd.testing.assert_frame_equal(ahead.stations, alone.stations)
        assert lost == lost_alone
        refused.append(("buoy" in lost.unreadable, judged["buoy"].between(first, day) is None))
    assert refused == [(False, False), (True, True)]


@pytest.mark.parametrize("in_season", [True, False])
def test_one_chance_gets_the_band_that_it_gets_among_many(in_season):
    edges = [band.at_least for band in Bulletin().bands]
    chances = np.array([np.nan, 1, *edges, *np.nextafter(edges[1:], 0)])
    bands = [rate_one(edges, chance, in_season=in_season) for chance in chances]
    assert bands == rate(Bulletin(), chances, np.bool(in_season)).tolist()
