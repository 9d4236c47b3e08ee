from datetime import UTC, date, datetime

import pytest

from habcast.errors import HabcastError
from habcast.sources.download import periods
from habcast.sources.download.check import check
from habcast.workspace import Workspace


@pytest.fixture
def lines(services, tmp_path, capsys):
    def call(service, year):
        services.configure(tmp_path, years=[year])
        params = Workspace.open(tmp_path).params
        period = periods.seasons(params.study, date(year, 8, 1), date(year, 8, 9), datetime(2026, 1, 1, tzinfo=UTC))
        try:
            check(params, [period], [service])
        except HabcastError as error:
            print(error)
        return capsys.readouterr().out.splitlines()

    return call


def test_the_command_tries_the_seasons_and_today_and_stores_nothing(services, tmp_path):
    output = services.fetch(tmp_path, "--check")
    assert "FAILS" not in output
    for setting in (
        "nifs",
        "gfs.archives, entry 1",
        "gfs.archives, entry 5",
        "hycom.archives, entry 7",
        "hycom.forecast",
    ):
        assert f"fetch.{setting} (127.0.0.1): works" in output
    assert len(services.requests) <= 2 * len(output.splitlines())
    assert not (tmp_path / "data").exists()


def test_a_missing_index_is_named(lines):
    assert lines("gfs", 2019) == [
        "fetch.gfs.archives, entry 5 (127.0.0.1): works",
        "fetch.gfs.archives, entry 8 (127.0.0.1, spare): works, but it has no usable index for 2019-08-05, "
        "so files come whole; check index",
    ]


def test_only_an_address_that_is_asked_first_fails_the_check(services, lines):
    services.fail("GLBy", 403)
    assert lines("hycom", 2019)[-1].endswith("spare): FAILS: HTTP 403; check the address in params.yaml")
    services.fail("GLBv", 404)
    first, _, error = lines("hycom", 2019)
    assert first.endswith("check the address, and its start and end")
    assert error.startswith("1 address(es) that the study needs do not work")


def test_one_gap_does_not_condemn_an_address(services, lines):
    services.fail("GLBv", 404, times=1)
    assert lines("hycom", 2019)[0].endswith("works")


def test_nifs_needs_its_key_its_list_and_its_details(services, lines, monkeypatch):
    assert lines("nifs", 2024) == ["fetch.nifs (127.0.0.1): works"]
    assert len(services.requests) == 2
    services.fail("redtideDetail", 404)
    assert "the list works, but a bulletin's detail does not" in lines("nifs", 2024)[0]
    monkeypatch.delenv("NIFS_API_KEY")
    assert "set the environment variable NIFS_API_KEY" in lines("nifs", 2024)[0]
