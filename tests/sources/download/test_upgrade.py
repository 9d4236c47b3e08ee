import re
from io import StringIO

from habcast.config.fetch import Fetch
from habcast.setup.create import round_trip
from habcast.sources.download.upgrade import upgrade_fetch
from habcast.workspace import PACKAGE

TODAY = (PACKAGE / "studies/korea-gfs.yaml").read_text(encoding="utf-8")


def earlier(text):
    """As the last release wrote it."""
    return re.sub(r"( +)- url: \S+d084001.*\n(\1  .*\n)+", "", text).replace("{group}", "{part}")


def test_an_earlier_block_becomes_todays_and_keeps_the_users_edits():
    edited = TODAY.replace("100  # NOMADS allows 120", "50  # NOMADS allows 120")
    params = round_trip().load(earlier(edited))
    assert len(upgrade_fetch(params["fetch"])) == 2
    round_trip().dump(params, written := StringIO())
    assert written.getvalue().count("# NOMADS allows 120") == 1
    assert Fetch(**round_trip().load(written.getvalue())["fetch"]) == Fetch(**round_trip().load(edited)["fetch"])
    assert upgrade_fetch(params["fetch"]) == []


def test_a_users_own_addresses_stay():
    own = earlier(TODAY).replace("https://", "https://mirror.")
    assert upgrade_fetch(round_trip().load(own)["fetch"]) == upgrade_fetch({}) == upgrade_fetch(None) == []


def test_an_earlier_block_works_as_it_is(services, fetch, stored, tmp_path, monkeypatch):
    monkeypatch.setattr("habcast.sources.download.periods.DAYS_BEFORE_ISSUE", 0)
    monkeypatch.setattr("habcast.sources.download.periods.LEAD_DAYS", 0)
    params = round_trip().load(tmp_path / "params.yaml")
    del params["fetch"]["gfs"]["archives"][4]
    params["fetch"]["hycom"]["forecast"]["url"] = earlier(params["fetch"]["hycom"]["forecast"]["url"])
    round_trip().dump(params, tmp_path / "params.yaml")
    assert not fetch()
    assert len(stored()) == 15
    assert not fetch("hycom", issue="today", now="2025-08-02T00")
    assert "hycom_2025080212_v3z.nc" in stored()
