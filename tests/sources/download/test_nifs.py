import json
import logging

import pytest

from habcast.sources.download.details import alerted_places
from habcast.sources.places.nifs import parse_reply
from tests.sources.download.standin import KEY

NAME = "redtideList_20240711_20240810.json"
ISSUE = {"issue": "2024-08-10", "now": "2024-08-10T03"}
LISTED, DOUBT = ("Chattonella spp.", "충남 천수만 해역", "10"), ("unidentified", "", "")  # on 2 August


def detail(*rows, **prose):
    rows = [dict(zip(("nam_biology", "txt_seas", "max_density"), row, strict=True)) for row in rows]
    return json.dumps({"header": {"resultCode": "00"}, "body": {"item": {"item2": rows, **prose}}}).encode()


def rows_on(tmp_path, day="20240802", name=NAME):
    rows = parse_reply((tmp_path / "data/nifs_api" / name).read_bytes(), name)
    return [(row["nam_biology"], row["txt_seas"], row["max_density"]) for row in rows if row["day_report"] == day]


def test_recent_days_are_asked_for_until_late_bulletins_are_in(services, fetch, shared, tmp_path):
    for now, requests in [("2024-08-10T03", 1), ("2024-08-20T00", 2), ("2024-08-26T00", 3), ("2024-09-30T00", 3)]:
        assert not fetch("nifs", issue="2024-08-10", now=now)
        assert len(services.asked("redtideList")) == requests
    real = shared / "data/korea/nifs_api/redtideList_20240720_20240810.json"
    assert parse_reply((tmp_path / "data/nifs_api" / NAME).read_bytes(), NAME) == parse_reply(real.read_bytes(), NAME)
    assert len(services.asked(r"id=redtideDetail&key=[^&]+&cod_news=\d{8}-\d{3}$")) == 3 * 15


@pytest.mark.parametrize("body", [{"item": []}, {"item": {"day_report": "20240801"}}, {}])
def test_an_empty_list_and_a_bare_object_are_answers(services, fetch, stored, body):
    services.fail("nifs", json.dumps({"header": {"resultCode": "00"}, "body": body}).encode())
    assert not fetch("nifs", **ISSUE)
    assert stored() == [NAME]


BAD = [b"[]", b'{"header": {"resultCode": "00"}}', json.dumps({"header": {"resultCode": KEY}}).encode(), b"[" * 10**5]


@pytest.mark.parametrize("fault", [404, 302, 500, "page", "garbled", "short file", *BAD], ids=lambda f: str(f)[:20])
def test_a_failure_stores_nothing_and_never_shows_the_key(services, fetch, stored, capsys, caplog, fault):
    caplog.set_level(logging.DEBUG)
    services.fail("nifs", fault)
    error = fetch("nifs", **ISSUE)
    assert "could not be fetched" in error
    assert not stored()
    assert "s3cret" not in error + "".join(capsys.readouterr()) + caplog.text


def test_a_key_that_the_server_echoes_is_not_stored(services, fetch, tmp_path):
    services.fail("cod_news=20240802", detail(("Cochlodinium", KEY, "1")))
    assert not fetch("nifs", **ISSUE)
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_wrong_key_is_named_as_the_cause(services, fetch, monkeypatch, capsys):
    monkeypatch.setenv("NIFS_API_KEY", "wr0ng")
    assert fetch("nifs", **ISSUE)
    output = capsys.readouterr().out
    assert "check NIFS_API_KEY" in output
    assert "wr0ng" not in output
    assert len(services.requests) == 1


def test_without_a_key_seasons_go_on_and_an_issue_day_fails(services, fetch, monkeypatch):
    monkeypatch.delenv("NIFS_API_KEY")
    assert "NIFS_API_KEY" in fetch("nifs", **ISSUE)
    assert not fetch("nifs", "hycom")
    assert not services.asked("nifs")


@pytest.mark.parametrize(("density", "kept"), [("0", "10"), ("", "10"), ("1,200", "1,200")])
def test_details_add_rows_and_the_higher_density_counts(services, fetch, tmp_path, density, kept):
    bloom = ("Cochlodinium polykrikoides", "전남 여수", "900")
    services.fail("cod_news=20240802", detail((*LISTED[:2], density), bloom))
    assert not fetch("nifs", **ISSUE)
    assert rows_on(tmp_path) == [(*LISTED[:2], kept), bloom]


def test_an_alert_in_force_casts_doubt_on_its_places(services, fetch, tmp_path):
    services.fail("cod_news=20240802", detail(LISTED, txt_breaking="- 적조 예비특보 : 전남 득량만"))
    assert not fetch("nifs", **ISSUE)
    assert rows_on(tmp_path) == [LISTED, ("unidentified", "전남 득량만", "")]


@pytest.mark.parametrize(
    ("prose", "places"),
    [
        ("- 특보 해제 : 여자만- 예비특보로 하향 : 경남 남해, 전남 완도\r\r\n", ["경남 남해, 전남 완도"]),
        ("<p>주의보 해제(9.25. 16시) : 여자만</p><p>경보 ： 통영</p>", ["통영"]),
        ("주의보 해제 및 경보 발령 : 통영", ["통영"]),
        ("적조주의보", ["적조주의보"]),
        ("특보 : 없음", []),
        ("발령 중인 특보 없음.", []),
        ("", []),
    ],
)
def test_alerts_are_told_from_their_lifting(prose, places):
    assert alerted_places(prose) == places


@pytest.mark.parametrize("fault", [500, 404, "garbled", b'{"header": {"resultCode": "03"}}'])
def test_a_bulletin_without_its_detail_is_in_doubt_until_it_comes(services, fetch, tmp_path, capsys, fault):
    settled = ISSUE | {"now": "2025-01-01T00"}
    services.fail("cod_news=20240802", fault)
    assert "could not be fetched" in fetch("nifs", **settled)
    assert rows_on(tmp_path) == [LISTED, DOUBT]
    assert DOUBT not in rows_on(tmp_path, "20240801")
    assert "s3cret" not in capsys.readouterr().out
    services.faults.clear()
    assert not fetch("nifs", **settled)
    assert rows_on(tmp_path) == [LISTED]


def test_a_detail_without_rows_is_a_gap(services, fetch, tmp_path, capsys):
    services.fail("cod_news=20240802", detail())
    assert not fetch("nifs", **ISSUE)
    assert rows_on(tmp_path) == [LISTED, DOUBT]
    assert "1 bulletin(s) have no rows in their detail" in capsys.readouterr().out


def test_details_that_are_down_are_left_alone_and_the_list_is_kept(services, fetch, tmp_path):
    services.fail("redtideDetail", 403)
    assert fetch("nifs", **ISSUE)
    assert len(services.asked("redtideDetail")) == 5
    assert rows_on(tmp_path) == [LISTED, DOUBT]


def test_a_later_reply_loses_nothing(services, fetch, tmp_path):
    bloom = ("Cochlodinium", "전남 여수", "900")
    services.fail("cod_news=20240802", detail(bloom), times=1)
    assert not fetch("nifs", **ISSUE)
    services.fail("redtideList", b'{"header": {"resultCode": "00"}, "body": {}}')
    assert not fetch("nifs", **ISSUE)
    assert rows_on(tmp_path) == [LISTED, bloom]


def test_overlapping_files_share_their_details(services, fetch, tmp_path):
    services.fail("cod_news=20240802", 403, times=1)
    assert fetch("nifs", **ISSUE)
    services.fail("cod_news=20240801", 403)
    assert fetch("nifs", issue="2024-08-11", now="2024-08-11T03")
    assert rows_on(tmp_path) == [LISTED]
    assert DOUBT not in rows_on(tmp_path, "20240801", "redtideList_20240712_20240811.json")
