import ssl
from datetime import UTC, date, datetime
from functools import partial

import httpx
import pytest

from habcast.errors import HabcastError
from habcast.sources.download import gfs, periods, run
from habcast.sources.download.services import choose_services
from habcast.workspace import Workspace
from tests.sources.download.standin import KEY, StandIn

NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # the stand-ins speak plain HTTP, and loading them is slow


@pytest.fixture
def services(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("NIFS_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("httpx.Client", partial(httpx.Client, verify=NO_AUTHORITIES))
    with StandIn(shared) as standin:
        standin.configure(tmp_path)
        yield standin


@pytest.fixture
def fetch(services, tmp_path):
    """Fetch one day of a season, or an issue day. Returns the error's text, or nothing on success."""

    def call(*only, day=None, issue=None, now="2026-01-01T00", needs=None, **options):
        services.now, day = datetime.fromisoformat(now), day or f"{services.years[0]}-08-28"
        workspace, now = Workspace.open(tmp_path), datetime.fromisoformat(now).replace(tzinfo=UTC)
        study, day = workspace.params.study, date.fromisoformat(day)
        period = periods.issue_day(study, issue, now) if issue else periods.seasons(study, day, day, now)
        needs = needs or periods.Needs(workspace.params.inputs, workspace.params.inputs)
        try:
            run.fetch(workspace, period, choose_services(workspace.params, only), needs, **options)
        except HabcastError as error:
            return str(error)
        return ""

    return call


@pytest.fixture
def one_cycle(monkeypatch):
    """Plan only the GFS cycle of 00Z, where the rest of the day would add nothing but time."""
    whole_day = gfs.plan
    monkeypatch.setattr(gfs, "plan", lambda *arguments: [job for job in whole_day(*arguments) if not job.time.hour])


@pytest.fixture
def stored(tmp_path):
    """The names of all files in data/, bar the journal."""
    paths = lambda: (tmp_path / "data").rglob("*")  # noqa: E731
    return lambda: sorted(path.name for path in paths() if path.is_file() and path.name != ".fetched.jsonl")
