"""GFS for the years in which NCEI has no indexes, and the size of a download."""

from datetime import datetime

import eccodes
import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

from habcast.cli import app
from habcast.sources.download.sieve import Sieve
from habcast.sources.fields import grib, read_fields
from habcast.variables import GFS
from tests.sources.download import replies

ONE, ASK = "gfs_2019082800_f003.grib2", r"2019082800\.f003"
WINDS = ["eastward_wind", "northward_wind"]


def at_35n_127e(path):
    (grid,) = read_fields(path)
    table = grid.sel(lat=35, lon=127.5).to_dataframe().set_index("name").sort_index()
    return table[["value", "start", "end", "issued"]]


def test_a_subset_reads_as_the_whole_file_does(services, fetch, stored, shared, tmp_path):
    assert not fetch("gfs")
    assert len(stored()) == len(services.asked("ucar")) == len(services.requests) == 10
    for lead in (3, 6):
        (whole := tmp_path / "whole.grib2").write_bytes(replies.gfs_file(shared, datetime(2019, 8, 28), lead)[0])
        ours, expected = at_35n_127e(tmp_path / f"data/gfs/2019/gfs_2019082800_f00{lead}.grib2"), at_35n_127e(whole)
        assert ours.index.tolist() == sorted(GFS)
        assert ours.drop(columns="value").equals(expected.drop(columns="value"))
        np.testing.assert_allclose(ours["value"], expected["value"], rtol=0.01, atol=1e-7)
    options = {"indexpath": "", "errors": "raise", "filter_by_keys": {"level": 10}}
    with xr.open_dataset(next(tmp_path.rglob(ONE)), engine="cfgrib", backend_kwargs=options) as wind:
        assert wind.u10.longitude.values[[0, 1, -1]].tolist() == [125, 125.25, 130.5]


@pytest.mark.parametrize("fault", ["wrong time", "wrong place", "short file", "page", b"CDF\1junk", b"\x89HDF"])
@pytest.mark.usefixtures("one_cycle")
def test_a_wrong_subset_is_never_stored(services, fetch, stored, fault):
    services.fail(ASK, fault)
    services.fail("ncei", 404)
    assert "1 file(s) could not" in fetch("gfs")
    assert ONE not in stored()


@pytest.mark.parametrize("fault", [404, 500, "lacks a field", "zeros"])
@pytest.mark.usefixtures("one_cycle")
def test_ncei_fills_in_for_the_subset_service(services, fetch, stored, fault):
    services.fail(ASK, fault)
    assert not fetch("gfs")
    assert ONE in stored()
    assert [span for _, span in services.asked(r"ncei.*\.grb2")] == [None]


@pytest.mark.usefixtures("one_cycle")
def test_a_whole_file_is_read_only_to_its_last_wanted_field(services, fetch, shared, tmp_path):
    content = replies.gfs_file(shared, datetime(2019, 8, 28), 3)[0]
    services.fail(ASK, 404)
    services.fail(r"20190828_0000_003\.grb2", content * 2 + b"GRIB, cut short")  # the end would be refused
    assert not fetch("gfs")
    assert len(list(grib.messages(next(tmp_path.rglob(ONE)), GFS))) == 13


@pytest.mark.parametrize("chunk", [7, 65536])
def test_the_sieve_stops_at_the_end_of_a_real_message(shared, tmp_path, chunk):
    path = shared / "data/formats/gfs/gfs_0p25_2021060412_f003_wind10m.grib2"
    with path.open("rb") as stream:
        first = eccodes.codes_grib_new_from_file(stream)
    content, sieve = b"stray" + path.read_bytes(), Sieve(WINDS[:1], tmp_path / "scratch")
    read = next(at + chunk for at in range(0, len(content), chunk) if sieve(content[at : at + chunk]))
    assert sieve.length == 5 + eccodes.codes_get(first, "totalLength")
    assert read < sieve.length + chunk


def test_a_large_download_is_measured_and_waits_for_consent(
    services, fetch, stored, shared, tmp_path, capsys, monkeypatch
):
    services.configure(tmp_path, ask_above_gigabytes=0.001)
    services.fail("ucar", 404)
    assert "add --yes" in fetch("gfs", "hycom")
    size = float(capsys.readouterr().out.split("gfs: 9 more files would download about ")[1].split(" MB")[0])
    assert 0.8 < size * 1e6 / (9 * len(replies.gfs_file(shared, datetime(2019, 8, 28), 3)[0])) < 1.05
    assert [name[:3] for name in stored()] == ["gfs", *["hyc"] * 4]
    monkeypatch.chdir(tmp_path)
    command = ["fetch", "--only", "gfs", "--from", "2019-08-28", "--to", "2019-08-28"]
    assert "add --yes" in str(CliRunner().invoke(app, command, input="y\n").exception)  # a pipe cannot agree
    assert CliRunner().invoke(app, [*command, "--yes"]).exit_code == 0
    assert len(stored()) == 14


def test_a_download_that_outgrows_its_measure_stops(services, fetch, stored, tmp_path, capsys):
    services.configure(tmp_path, ask_above_gigabytes=0.001)
    services.fail(r"gfs\.0p25\.(?!2019082712\.f003)", 404)
    assert "could not be fetched" in fetch("gfs")
    assert "stopped at 1.0 MB" in capsys.readouterr().out
    assert len(stored()) < 5
    assert "add --yes" in fetch("gfs")
