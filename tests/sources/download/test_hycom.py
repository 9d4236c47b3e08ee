from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import httpx
import netCDF4
import pytest

from habcast.sources.download.hycom import SEA_LEVEL
from habcast.sources.download.periods import Needs
from habcast.sources.fields import read_fields, summarise
from habcast.variables import HYCOM

ONE, ASK = "hycom_2019082812.nc", "salinity.*time_start=2019-08-28T12"
OTHERS = ["hycom_2019082712.nc", "hycom_2019082712_ssh.nc", "hycom_2019082812_ssh.nc"]
CURRENTS = ["eastward_sea_water_velocity", "northward_sea_water_velocity"]


def readings(tmp_path, name=ONE):
    return summarise(read_fields(next(tmp_path.rglob(name)))[0])


def test_sea_level_is_asked_for_apart_and_the_rest_together(services, fetch, stored, tmp_path):
    assert not fetch("hycom")
    assert stored() == sorted([*OTHERS, ONE])
    ((path, _),) = services.asked(ASK)
    query = parse_qs(urlsplit(path).query)
    assert "/GLBv0.08/expt_93.0?" in path
    assert query["time_end"] == ["2019-08-29T11:00:00Z"]
    assert [float(query[edge][0]) for edge in ("south", "north", "west", "east")] == [33, 36.5, 125, 130.5]
    assert readings(tmp_path)["variable"].value_counts().to_dict() == dict.fromkeys(set(HYCOM) - {SEA_LEVEL}, 8)
    assert readings(tmp_path, OTHERS[-1])["variable"].tolist() == [SEA_LEVEL] * 8


def test_the_stand_in_refuses_sea_level_among_variables_with_depth(services):
    address = f"http://127.0.0.1:{services.server_port}/ncss.hycom.org/thredds/ncss/GLBv0.08/expt_93.0"
    rest = "north=35&south=34&west=127&east=128&time_start=2019-08-28T12:00:00Z&time_end=2019-08-28T12:00:00Z"
    reply = httpx.get(f"{address}?var=surf_el&var=salinity&{rest}&vertCoord=0")
    assert (reply.status_code, "different vertical levels" in reply.text) == (400, True)


@pytest.mark.parametrize("day", ["2010-08-01", "2016-08-01", "2016-10-15", "2017-08-01", "2017-10-15", "2025-08-01"])
def test_the_experiments_accept_our_requests(services, fetch, tmp_path, capsys, day):
    services.configure(tmp_path, years=[int(day[:4])])
    assert not fetch("hycom", day=day)
    assert "0 already held, 0 gaps, 0 failed" in capsys.readouterr().out


def test_a_refusal_is_quoted(services, fetch, capsys):
    services.fail(ASK, (400, b"NetCDF-4 format\n not available\x1b"))
    assert fetch("hycom")
    assert "HTTP 400 (NetCDF-4 format not available); check the address" in capsys.readouterr().out


def test_a_file_fetched_again_for_fewer_inputs_loses_none(services, fetch, tmp_path):
    assert not fetch("hycom", needs=Needs(CURRENTS))
    assert not fetch("hycom", needs=Needs(["sea_water_salinity", SEA_LEVEL]))
    assert set(readings(tmp_path)["variable"]) == {*CURRENTS, "sea_water_salinity"}
    services.requests.clear()
    assert not fetch("hycom", needs=Needs(CURRENTS))
    assert not services.requests


@pytest.mark.parametrize("fault", [404, "wrong time", (400, b"Requested time range does not intersect the dataset")])
def test_a_day_that_the_server_lacks_is_a_gap(services, fetch, stored, capsys, fault):
    services.fail(ASK, fault)
    assert not fetch("hycom")
    assert ONE not in stored()
    assert f"gap: hycom/2019/{ONE}" in capsys.readouterr().out
    assert len(services.asked(ASK)) == 2  # both experiments that cover 2019


@pytest.mark.parametrize("fault", [400, 500, "page", "cut off", "short file", "zeros", b"Error {\n code = 500\n}"])
def test_a_bad_reply_is_an_outage(services, fetch, stored, tmp_path, fault):
    services.fail(ASK, fault)
    assert "could not be fetched" in fetch("hycom")
    assert stored() == OTHERS
    assert ONE not in (tmp_path / "data/.fetched.jsonl").read_text()


def test_an_all_zero_step_is_blanked(services, fetch, tmp_path, capsys):
    services.fail(ASK, "zero step")
    assert not fetch("hycom")
    salinity = readings(tmp_path).query("variable == 'sea_water_salinity' and valid_cells > 0")
    assert len(salinity) == 7
    assert salinity["low"].min() > 25
    assert "blanked" in capsys.readouterr().out


def test_only_the_surface_is_kept_if_every_depth_comes(services, fetch, tmp_path):
    assert not fetch("hycom")
    expected = readings(tmp_path)
    next(tmp_path.rglob(ONE)).unlink()
    services.fail(ASK, "all depths")
    assert not fetch("hycom")
    assert readings(tmp_path).equals(expected)
    with netCDF4.Dataset(next(tmp_path.rglob(ONE))) as file:
        assert (file["depth"][:].tolist(), file["salinity"].dtype) == ([0], "int16")


MORNING = {"issue": "today", "needs": Needs([*CURRENTS, "sea_water_temperature"], CURRENTS)}


def test_a_morning_after_another_makes_18_requests(services, fetch, tmp_path, monkeypatch):
    monkeypatch.setattr("habcast.sources.download.periods.DAYS_BEFORE_ISSUE", 3)
    services.fail(r"ESPC-D-V02/t3z/2025", 404, times=1)
    assert not fetch("hycom", now="2025-08-02T00", **MORNING)
    assert "FMRC" in services.requests[0][0]
    assert set(readings(tmp_path, "2025/hycom_2025072912_t3z.nc")["variable"]) == {"sea_water_temperature"}
    assert set(readings(tmp_path, "20250802/hycom_2025080912_uv3z.nc")["variable"]) == set(CURRENTS)
    services.requests.clear()
    assert not fetch("hycom", now="2025-08-03T00", **MORNING)
    assert (len(services.asked("FMRC")), len(services.requests)) == (15, 18)


def test_an_old_run_is_fetched_to_its_end_and_is_no_failure(services, fetch, stored, capsys, monkeypatch):
    monkeypatch.setattr("habcast.sources.download.periods.DAYS_BEFORE_ISSUE", 0)
    services.run_end = datetime(2025, 8, 3, 21)
    assert not fetch("hycom", now="2025-08-02T00", **MORNING)
    assert stored()[-1] == "hycom_2025080312_uv3z.nc"
    assert not services.asked("time_start=2025-08-05")
    assert "the newest run ends before the last day" in capsys.readouterr().out


def test_the_archive_gives_the_last_days_if_the_feed_is_down(services, fetch, stored, monkeypatch):
    monkeypatch.setattr("habcast.sources.download.periods.DAYS_BEFORE_ISSUE", 1)
    services.fail("FMRC", 500)
    assert "could not be fetched" in fetch("hycom", now="2025-08-02T00", **MORNING)
    assert stored() == [f"hycom_2025073112_{part}.nc" for part in ("t3z", "u3z", "v3z")]


def test_a_silent_service_cannot_hold_up_the_morning(services, fetch, tmp_path, capsys):
    services.configure(tmp_path, issue_day_minutes=0.005)
    services.fail("hycom", "stall")
    assert "could not be fetched" in fetch("hycom", now="2025-08-02T00", **MORNING)
    assert len(services.requests) <= 1
    assert "used up fetch.issue_day_minutes" in capsys.readouterr().out
