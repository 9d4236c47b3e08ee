from urllib.parse import parse_qs, urlsplit

import netCDF4
import pytest

from habcast.sources.fields import read_fields, summarise
from habcast.variables import HYCOM

ONE, ASK = "hycom_2019082812.nc", "time_start=2019-08-28T12"


def readings(tmp_path, name=ONE):
    return summarise(read_fields(next(tmp_path.rglob(name)))[0])


def test_a_day_is_asked_for_in_one_request_around_the_region(services, fetch, stored, tmp_path):
    assert not fetch("hycom")
    assert stored() == ["hycom_2019082712.nc", ONE]
    ((path, _),) = services.asked(ASK)
    query = parse_qs(urlsplit(path).query)
    assert "/GLBv0.08/expt_93.0?" in path
    assert query["time_end"] == ["2019-08-29T11:00:00Z"]
    assert [float(query[edge][0]) for edge in ("south", "north", "west", "east")] == [33, 36.5, 125, 130.5]
    assert readings(tmp_path)["variable"].value_counts().to_dict() == dict.fromkeys(HYCOM, 8)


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
    assert stored() == ["hycom_2019082712.nc"]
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


def test_an_issue_day_takes_the_forecast_feed(services, fetch, tmp_path, monkeypatch):
    monkeypatch.setattr("habcast.sources.download.periods.DAYS_BEFORE_ISSUE", 1)
    monkeypatch.setattr("habcast.sources.download.periods.LEAD_DAYS", 0)
    services.fail(r"ESPC-D-V02/t3z/2025", 404)
    assert not fetch("hycom", issue="today", now="2025-08-02T00")
    archive, forecast = (sorted((tmp_path / "data/hycom" / part).iterdir()) for part in ("2025", "forecast/20250802"))
    assert (len(archive), archive[-1].name) == (5, "hycom_2025073112_v3z.nc")
    assert forecast[-1].name == "hycom_2025080212_v3z.nc"
    assert set(readings(tmp_path, "2025/hycom_2025073112_t3z.nc")["variable"]) == {"sea_water_temperature"}
