import json
import logging

import pytest

from tests.sources.download.standin import KEY

NAME = "redtideList_20240711_20240810.json"
ISSUE = {"issue": "2024-08-10", "now": "2024-08-10T03"}


def test_recent_days_are_asked_for_until_late_bulletins_are_in(services, fetch, shared, tmp_path):
    for now, requests in [("2024-08-10T03", 1), ("2024-08-20T00", 2), ("2024-08-26T00", 3), ("2024-09-30T00", 3)]:
        assert not fetch("nifs", issue="2024-08-10", now=now)
        assert len(services.requests) == requests
    real = shared / "data/korea/nifs_api/redtideList_20240720_20240810.json"
    assert json.loads((tmp_path / "data/nifs_api" / NAME).read_bytes()) == json.loads(real.read_bytes())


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
    services.fail("nifs", json.dumps({"header": {"resultCode": "00", "resultMsg": KEY}, "body": {"item": []}}).encode())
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
