import pandas as pd
import pytest
from pydantic import ValidationError
from ruamel.yaml import YAML

from habcast.config.fetch import Feed
from habcast.setup.create import round_trip
from habcast.sources.ingest import ingest
from habcast.workspace import Workspace
from tests.sources.download import replies

MORNING = {"issue": "today", "now": "2025-08-04T12"}


@pytest.fixture
def florida(services, tmp_path):
    (tmp_path / "params.yaml").unlink()
    services.configure(tmp_path, study="florida", years=[2025])


@pytest.fixture
def feed(services, tmp_path):
    """Give the study one more source, with a feed."""

    def add(address, *, source=None, archive=None, **settings):
        params = YAML(typ="safe").load(tmp_path / "params.yaml")
        params["sources"]["own"] = source or {"kind": "sightings", "files": "own/*"}
        url = f"http://127.0.0.1:{services.server_port}/{address}"
        archives = [{"url": url, "requests_per_minute": 10**6} | (archive or {})]
        params["fetch"]["feeds"] = {"own": {"file": "own/{period}.csv", "archives": archives} | settings}
        round_trip().dump(params, tmp_path / "params.yaml")

    return add


def answer(services, *lines):
    services.faults.clear()
    services.fail("export", "\n".join(lines).encode())


def test_floridas_morning_reads_with_its_own_settings(florida, services, fetch, tmp_path):
    assert not fetch(**MORNING)
    assert "HABSOS" in services.requests[0][0]
    ingest(Workspace.open(tmp_path), tmp_path / "read")
    counts = pd.read_parquet(tmp_path / "read/fwc.parquet")
    assert counts["date"].dt.strftime("%m-%d").tolist() == ["06-30", "07-01", "07-15", "07-31", "08-01"]
    assert counts["value"].tolist() == [333, 0, 2_500_000, 1000, 150_000]
    readings = pd.concat(pd.read_parquet(tmp_path / f"read/{name}.parquet") for name in ("oisst", "airport", "river"))
    assert readings["whole_day"].all()
    assert not readings.duplicated(["station", "variable", "time"]).any()
    assert readings[readings["time"] == "2025-08-01"].groupby("variable")["value"].mean().to_dict() == pytest.approx(
        {
            "sea_water_temperature": 29.01,
            "eastward_wind": 4.4704,
            "northward_wind": 0,
            "precipitation_flux": 12.7 / 86400,
            "water_volume_transport_in_river_channel": 28.3168,
        },
        rel=1e-4,
        abs=1e-9,
    )
    assert (readings["variable"] == "water_volume_transport_in_river_channel").sum() == 215


def test_a_past_month_comes_from_the_final_analysis_and_only_once(florida, services, fetch, stored):
    assert not fetch("oisst", day="2025-03-10")
    assert not fetch("oisst", day="2025-03-20")
    assert stored() == ["oisst_fetched_2025-03.csv"]
    assert len(services.asked("ncdcOisst21Agg")) == len(services.requests) == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"error": {"code": 400, "message": "Invalid query"}}', "refused the query (Invalid query)"),
        (b'{"features": [{"attributes": {"A": 1}}], "exceededTransferLimit": true}', "will not send all its records"),
        (b'{"features": [{"attributes": {"A": 1}}]}', "no column 'CELLCOUNT'"),
        (b"[]", "needs f=json"),
    ],
)
def test_a_layer_that_misbehaves_is_an_outage(florida, services, fetch, stored, capsys, body, cause):
    services.fail("HABSOS", body)
    assert fetch("fwc", day="2025-07-01")
    assert cause in capsys.readouterr().out
    assert not stored()


def test_a_later_reply_corrects_records_and_drops_none(services, feed, fetch, tmp_path):
    feed("export?from={start:%d/%m/%Y}&to={end}&west={west}")
    head = ["date;lat;lon;count", ";;;cells/mL"]
    answer(services, *head, "2019-07-31;34,5;127,5;1", "2019-08-02;34,5;127,5;2", "2019-08-02;34,6;127,5;900")
    assert not fetch("own", now="2019-08-29T00")
    assert services.requests[0][0] == "/export?from=31/07/2019&to=2019-08-30&west=125.0"
    answer(services, *head, "2019-08-02;34,5;127,5;3", "2019-08-29;34,5;127,5;4")
    assert not fetch("own", now="2019-08-30T00")
    answer(services, *head)
    assert not fetch("own", now="2019-08-31T00")
    rows = ["2019-08-02;34,6;127,5;900", "2019-08-02;34,5;127,5;3", "2019-08-29;34,5;127,5;4"]
    assert (tmp_path / "data/own/2019-08.csv").read_text().splitlines() == [*head, *rows]


def test_a_row_near_midnight_is_in_one_file(services, feed, fetch, tmp_path):
    feed("export?{start}&{end}")
    answer(services, "time,lat,lon", "2019-07-31T14:00Z,34,127", "2019-07-31T16:00Z,34,127")  # 23:00 and 01:00 in Korea
    assert not fetch("own", day="2019-07-31")
    assert not fetch("own", day="2019-08-01")
    assert [path.read_text().split()[1:] for path in sorted((tmp_path / "data/own").iterdir())] == [
        ["2019-07-31T14:00Z,34,127"],
        ["2019-07-31T16:00Z,34,127"],
    ]


def test_an_export_without_dates_builds_up_and_follows_a_redirect(services, feed, fetch, tmp_path):
    feed("export", file="own/latest.csv")
    for day in ("01", "02"):
        services.faults.clear()
        services.fail("^/export", 302)
        services.fail("followed", f"date,lat,lon\n2019-08-{day},34,127".encode())
        assert not fetch("own")
    assert (tmp_path / "data/own/latest.csv").read_text().split()[1:] == ["2019-08-01,34,127", "2019-08-02,34,127"]


@pytest.mark.parametrize("lines", [["Service unavailable"], ["<html>"], ["date,count (cells/L)", "2019-08-03,1"]])
def test_a_bad_reply_leaves_the_stored_file_alone(services, feed, fetch, tmp_path, lines):
    feed("export?{start}")
    answer(services, "date,count (cells/mL)", "2019-08-02,1")
    assert not fetch("own", now="2019-08-29T00")
    answer(services, *lines)
    assert "could not be fetched" in fetch("own", now="2019-08-29T00")
    assert (tmp_path / "data/own/2019-08.csv").read_text() == "date,count (cells/mL)\n2019-08-02,1\n"


def test_one_unreadable_date_does_not_cost_the_other_rows(services, feed, fetch, tmp_path):
    feed("export?{start}")
    answer(services, "date,lat,lon", "2019-08-32,34,127", "2019-08-02,34,127")
    assert not fetch("own")
    assert len((tmp_path / "data/own/2019-08.csv").read_text().split()) == 3


def test_a_grid_is_stored_as_served_and_never_shrinks(services, feed, fetch, shared, tmp_path, capsys):
    feed("export.nc?{start}&{end}", source={"kind": "fields", "files": "own/**/*"}, file="own/sea/{period}.nc")
    query = {"var": ["water_temp"], "south": [33], "north": [36], "west": [126], "east": [130]}
    long, short = (
        replies.hycom_file(shared, query | {"time_start": ["2019-08-01T00:00Z"], "time_end": [end]})
        for end in ("2019-08-01T06:00Z", "2019-08-01T03:00Z")
    )
    services.fail("export", long, times=1)
    services.fail("export", short)
    assert not fetch("own", now="2019-08-29T00")
    assert fetch("own", now="2019-08-29T00")
    assert services.requests[0][0] == "/export.nc?2019-08-01&2019-08-29"
    assert (tmp_path / "data/own/sea/2019-08.nc").read_bytes() == long
    assert "lacks times that the stored file has" in capsys.readouterr().out


def test_an_archives_start_keeps_clear_of_files_already_held(services, feed, fetch, tmp_path):
    feed("export?{start}", archive={"start": "2019-08-03T00:00Z"})
    answer(services, "date,lat,lon", "2019-08-02,34,127", "2019-08-03,34,127")
    assert not fetch("own", day="2019-07-15")
    assert not services.requests
    assert not fetch("own")
    assert (tmp_path / "data/own/2019-08.csv").read_text().split()[1:] == ["2019-08-03,34,127"]


@pytest.mark.parametrize(
    ("file", "cause"), [("other/{period}.csv", "does not match own/*"), ("own/{period}.xlsx", "stored as CSV")]
)
def test_a_file_that_the_source_would_not_read_is_refused(services, feed, fetch, file, cause):
    feed("export?{start}", file=file)
    assert cause in fetch("own")
    assert not services.requests


@pytest.mark.parametrize(
    ("tail", "file"),
    [
        ("{start}", "../{period}.csv"),
        ("{start}", "one.csv"),
        ("", "{period}.csv"),
        ("{start}", "{period}{other}.csv"),
        ("{start:>999}", "{period}.csv"),
        ("{start.year}", "{period}.csv"),
    ],
)
def test_bad_settings_are_refused(tail, file):
    with pytest.raises(ValidationError):
        Feed(file=file, archives=[{"url": f"http://127.0.0.1/?{tail}"}])
