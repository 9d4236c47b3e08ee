import re
import shutil
import threading

import httpx
import pandas as pd
import pytest
from filelock import FileLock
from ruamel.yaml import YAML

from habcast.config.fetch import Endpoint, Fetch
from habcast.observations.gather import gather_readings
from habcast.sources.download.client import Client
from habcast.sources.download.failures import Outage, Refused
from habcast.sources.fields import read_fields
from habcast.workspace import TEMPLATE, Workspace

ONE_DAY = ("--from", "2019-08-28", "--to", "2019-08-28")


def test_a_kill_in_mid_download_leaves_good_files_and_nothing_is_fetched_twice(services, fetch, stored, tmp_path):
    gfs = YAML(typ="safe").load(tmp_path / "params.yaml")["fetch"]["gfs"]
    services.configure(tmp_path, gfs=gfs | {"connections": 1})
    services.fail(r"2019082800\.f003", "stall", times=1)
    with services.start_fetch(tmp_path, "--only", "gfs", *ONE_DAY) as process:
        assert services.stalling.wait(60)
        process.kill()
    assert len(stored()) == 4
    assert all(read_fields(path)[0].sizes["reading"] == 13 for path in (tmp_path / "data").rglob("*.grib2"))
    services.requests.clear()
    assert not fetch("gfs")
    assert len(stored()) == 10
    assert not services.asked("20190827")
    assert not list((tmp_path / ".cache/fetch").iterdir())


def test_todays_fetch_gives_every_input_on_every_day_of_a_forecast(fetch, tmp_path, monkeypatch):
    monkeypatch.setattr("habcast.sources.download.periods.DAYS_BEFORE_ISSUE", 1)
    monkeypatch.setattr("habcast.sources.download.periods.LEAD_DAYS", 2)
    shutil.copytree(TEMPLATE / "expectations", tmp_path / "expectations")
    now, workspace = pd.Timestamp.now("Asia/Seoul"), Workspace.open(tmp_path)
    assert not fetch(issue="today", now=now.tz_convert(None).isoformat())
    days = pd.date_range(now.date() - pd.Timedelta(days=1), periods=4)
    daily, losses = gather_readings(workspace, days[0], days[1], days[-1])
    assert not losses.unreadable
    whole = {name for grid in daily.fields for name in grid if grid[name].reindex(time=days).notnull().all()}
    assert whole >= set(workspace.params.inputs)


def test_a_dry_run_asks_nothing_and_counts_the_real_requests(services, fetch, tmp_path):
    output = services.fetch(tmp_path, "--dry-run", *ONE_DAY)
    assert not services.requests
    assert not (tmp_path / "data").exists()
    assert not fetch("gfs", "hycom")
    assert re.findall(r"(\d+) requests", output) == ["2", "10", "4"]
    assert len(services.requests) == 14
    assert "up to 1.3 GB to download if files come only whole" in output


def test_a_service_that_is_down_is_left_alone_and_the_others_go_on(services, stored, tmp_path):
    services.fail("ncei|ucar", 503)
    with services.start_fetch(tmp_path, *ONE_DAY) as process:
        output = process.communicate()[0]
    assert process.returncode == 1
    assert "gfs: 0 fetched, 0 already held, 0 gaps, 10 failed" in output
    assert "Traceback" not in output
    assert len({path for path, _ in services.asked("ncei")}) < 10
    assert len(stored()) == 5


def test_files_that_always_fail_do_not_block_the_rest_for_good(services, fetch, stored, tmp_path):
    services.configure(tmp_path, give_up_after=1)
    services.fail("surf_el.*time_start=2019-08-27", 500)
    assert fetch("hycom")
    assert not stored()
    assert fetch("hycom")
    assert stored() == ["hycom_2019082712.nc", "hycom_2019082812.nc", "hycom_2019082812_ssh.nc"]


def test_only_a_wider_study_fetches_again(services, fetch, tmp_path):
    def requests_after(old, new):
        path = tmp_path / "params.yaml"
        path.write_text(path.read_text().replace(old, new))
        services.requests.clear()
        assert not fetch("hycom")
        return len(services.requests)

    assert requests_after("sea_water_salinity", "wind_speed") == 4
    assert not services.asked("salinity")
    assert requests_after("wind_speed", "sea_water_salinity") == 2
    assert requests_after("sea_water_salinity", "wind_speed") == 0
    assert requests_after("east: 129.3243", "east: 131") == 4
    assert requests_after("east: 131", "east: 129.3243") == 0


def test_a_deleted_file_comes_back_despite_a_torn_journal(fetch, stored, tmp_path):
    fetch("hycom")
    next(tmp_path.rglob("hycom_*.nc")).unlink()
    with (tmp_path / "data/.fetched.jsonl").open("a") as journal:
        journal.write('\n{"path": "hyc')
    assert not fetch("hycom")
    assert len(stored()) == 4


def test_two_fetches_at_once_are_refused(fetch, tmp_path):
    with FileLock(tmp_path / ".cache/fetch.lock"):
        assert "Another" in fetch("hycom")


class Waits(threading.Event):
    """Notes each wait in place of sleeping."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)
        return False


@pytest.fixture
def get(services, tmp_path):
    def call(*, rate=10**9, limit=100, times=1, **settings):
        endpoint = Endpoint(url=f"http://127.0.0.1:{services.server_port}/", requests_per_minute=rate)
        with httpx.Client() as http:
            client = Client(Fetch(**settings), http)
            client.stopped = Waits()
            for _ in range(times):
                client.retried(lambda: client.download(endpoint, endpoint.url, tmp_path / "reply", limit=limit))
        return [round(seconds, -2) for seconds in client.stopped.seconds if seconds > 50]

    return call


def test_pace_backoff_and_throttling(services, get):
    services.fail("", 500, times=3)
    services.fail("", b"ok", times=1)
    assert get(backoff_seconds=100) == [100, 200, 400]
    services.fail("", 302, times=1)
    services.fail("", b"ok")
    assert get(throttle_seconds=300) == [300]
    assert get(rate=0.6, times=3) == [100, 200]


def test_limits_of_size_and_time(services, get):
    services.fail("", b"x" * 50)
    with pytest.raises(Refused, match="over the limit"):
        get(limit=49)
    with pytest.raises(Outage, match="deadline_seconds"):
        get(deadline_seconds=1e-9)
