import json
from datetime import datetime

import eccodes
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from habcast.sources.download.cuts import cut_fields
from habcast.sources.download.inventory import byte_ranges
from habcast.sources.download.jobs import Area
from habcast.sources.fields import grib
from habcast.variables import GFS

ONE = "gfs_2013082800_f003.grib2"
FILE, INDEX = r"20130828_0000_003\.grb2", r"20130828_0000_003\.inv"
DAY = 10  # a Korean day touches five cycles


@pytest.fixture
def services(services, tmp_path):
    """In a year for which NCEI has indexes."""
    services.configure(tmp_path, years=[2013])
    return services


def variables(tmp_path, name=ONE):
    return [message.field.variable for message in grib.messages(next(tmp_path.rglob(name)), GFS)]


def test_a_day_comes_by_byte_ranges_and_only_once(services, fetch, stored, tmp_path):
    assert not fetch("gfs")
    assert len(stored()) == DAY
    assert (stored()[0], stored()[-1]) == ("gfs_2013082712_f003.grib2", "gfs_2013082812_f006.grib2")
    assert sorted(variables(tmp_path)) == sorted(GFS)
    assert all(span for _, span in services.asked(r"\.grb2"))
    services.requests.clear()
    assert not fetch("gfs")
    assert not services.requests


@pytest.mark.parametrize("area", [Area(33, 36.5, 125, 130.5), Area(-3, 3, 177, 183), Area(50, 55, -4, 3)])
@pytest.mark.parametrize(
    ("sample", "cycle", "end", "count"),
    [
        ("gfs_2p5_2011100800_f072", datetime(2011, 10, 8), datetime(2011, 10, 11), 13),
        ("gfs_0p50_2015101500_f003_8fields", datetime(2015, 10, 15), datetime(2015, 10, 15, 3), 4),
    ],
)
def test_a_cut_keeps_the_real_values(shared, sample, cycle, end, count, area):
    path = shared / f"data/formats/gfs/{sample}.grib2"
    cuts = cut_fields(path, GFS, area, cycle, end)
    assert len(cuts) == count
    for message in grib.messages(path, GFS):
        whole, part = map(eccodes.codes_new_from_message, (message.content, cuts[message.field.variable]))
        lat, lon, values = (eccodes.codes_get_array(part, key) for key in ("latitudes", "longitudes", "values"))
        step, width = eccodes.codes_get(whole, "iDirectionIncrementInDegrees"), eccodes.codes_get(whole, "Ni")
        expected = eccodes.codes_get_values(whole)[np.rint((90 - lat) / step * width + lon % 360 / step).astype(int)]
        np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6 * np.abs(expected).max())
        assert lat.min() < area.south < area.north < lat.max()
        for key in ("parameterNumber", "stepRange", "dataDate", "level"):
            assert eccodes.codes_get(part, key) == eccodes.codes_get(whole, key)


@pytest.mark.usefixtures("one_cycle")
def test_a_cut_opens_in_cfgrib(fetch, tmp_path):
    fetch("gfs")
    options = {"indexpath": "", "errors": "raise", "filter_by_keys": {"level": 10}}
    with xr.open_dataset(next(tmp_path.rglob(ONE)), engine="cfgrib", backend_kwargs=options) as wind:
        assert set(wind.data_vars) == {"u10", "v10"}
        assert wind.valid_time == np.datetime64("2013-08-28T03")


@pytest.mark.parametrize("fault", [404, 403, "page", "stale", "very stale", "short file", b"\x00\xff junk"])
@pytest.mark.usefixtures("one_cycle")
def test_a_missing_or_stale_index_means_the_whole_file(services, fetch, tmp_path, fault):
    services.fail(INDEX, fault)
    assert not fetch("gfs")
    assert services.asked(FILE)[-1][1] is None
    assert sorted(variables(tmp_path)) == sorted(GFS)


@pytest.mark.usefixtures("one_cycle")
def test_a_server_that_ignores_range_is_asked_once(services, fetch, tmp_path):
    services.fail(FILE, "no ranges")
    assert not fetch("gfs")
    assert len(services.asked(FILE)) == 1
    assert sorted(variables(tmp_path)) == sorted(GFS)


@pytest.mark.parametrize("fault", [302, 429, 500, "cut off", "short file", "page", "garbled"])
@pytest.mark.usefixtures("one_cycle")
def test_a_passing_fault_is_retried(services, fetch, tmp_path, fault):
    services.fail(FILE, fault, times=1)
    assert not fetch("gfs")
    assert sorted(variables(tmp_path)) == sorted(GFS)
    assert not services.asked("followed")


@pytest.mark.parametrize("fault", [302, 301, 403, 500, "stall", "cut off", "short file", "page", "wrong time", b""])
@pytest.mark.usefixtures("one_cycle")
def test_a_lasting_fault_is_an_outage_and_not_a_gap(services, fetch, stored, tmp_path, fault):
    services.configure(tmp_path, timeout_seconds=1 if fault == "stall" else 60, attempts=1 if fault == "stall" else 2)
    services.fail(FILE, fault)
    assert "could not be fetched" in fetch("gfs")
    assert ONE not in stored()
    assert ONE not in (tmp_path / "data/.fetched.jsonl").read_text()
    assert not services.asked("followed")
    services.faults.clear()
    assert not fetch("gfs")
    assert ONE in stored()


@pytest.mark.usefixtures("one_cycle")
def test_404_is_a_gap_that_is_summarised_and_not_asked_for_again(services, fetch, stored, capsys):
    services.fail("20130828_0000_003", 404)
    assert not fetch("gfs")
    services.requests.clear()
    services.faults.clear()
    assert not fetch("gfs")
    assert not services.requests
    assert capsys.readouterr().out.count(f"gap: gfs/2013/{ONE}: not on the server") == 2
    assert not fetch("gfs", retry_gaps=True)
    assert ONE in stored()


@pytest.mark.usefixtures("one_cycle")
def test_a_recent_gap_is_asked_for_again(services, fetch, stored):
    services.fail("20130828(_0000_|/00.*f)003", 404)
    assert not fetch("gfs", now="2013-08-30T00")
    assert ONE not in stored()
    services.faults.clear()
    assert not fetch("gfs", now="2013-08-30T00")
    assert ONE in stored()


@pytest.mark.parametrize(("fault", "name"), [("zeros", "TMP"), ("lacks a field", "UFLX")])
@pytest.mark.usefixtures("one_cycle")
def test_a_file_with_an_unusable_field_is_a_gap_that_names_it(services, fetch, stored, capsys, fault, name):
    services.fail("20130828_0000_003", fault)
    assert not fetch("gfs")
    assert ONE not in stored()
    assert f"gap: gfs/2013/{ONE}: the server's file has no usable {name}" in capsys.readouterr().out


@pytest.mark.usefixtures("one_cycle")
def test_the_next_archive_fills_a_gap_and_an_outage_is_never_one(services, fetch, stored, tmp_path):
    services.configure(tmp_path, years=[2021])
    services.fail(r"amazonaws.*20210801/00.*f003", 404)
    services.fail(r"amazonaws.*20210801/00.*f006", 500)
    services.fail(r"20210801_0000_006", 404)
    assert "1 file(s) could not" in fetch("gfs", day="2021-08-01")
    assert "gfs_2021080100_f003.grib2" in stored()
    lines = (tmp_path / "data/.fetched.jsonl").read_text().split("\n")[1:]
    assert not any(json.loads(line)["gap"] for line in lines)


def test_an_issue_day_takes_the_newest_complete_run(services, fetch, stored, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("habcast.sources.download.periods.DAYS_BEFORE_ISSUE", 0)
    monkeypatch.setattr("habcast.sources.download.periods.LEAD_DAYS", 0)
    services.fail(r"amazonaws.*20240801/18.*f021", 404)
    services.fail(r"nomads", "page")
    services.fail(r"ncei", 404)
    assert not fetch("gfs", issue="today", now="2024-08-02T00")
    assert "gfs run 2024-08-01 12Z is the newest complete one" in capsys.readouterr().out
    assert [name[-10:-6] for name in stored() if "080112" in name] == [f"f{lead:03}" for lead in range(3, 28, 3)]
    assert [name[-10:-6] for name in stored() if "080118" in name] == ["f003", "f006"]
    assert not services.asked("20240802")


def test_ranges_of_real_inventories(shared):
    read = lambda name: (shared / "data/formats/idx" / name).read_bytes()  # noqa: E731
    index = read("gfs.2025080100.0p25.f007.idx")
    offset = {line.split(":")[0]: int(line.split(":")[1]) for line in index.decode().splitlines()}
    records = [(581, 582), (584, 585), (588, 590), (595, 596), (609, 611), (612, 614), (653, 657)]
    assert byte_ranges(index, grib.FIELDS) == [f"{offset[str(a)]}-{offset[str(b)] - 1}" for a, b in records]
    assert byte_ranges(read("gfs.2025080100.0p25.f000.idx"), grib.FIELDS) is None  # no fluxes
    shared_message = byte_ranges(read("rap_submessages.idx"), grib.FIELDS[2:4])
    assert shared_message == byte_ranges(read("rap_submessages.idx"), grib.FIELDS[2:3])
    assert len(shared_message) == 1


@given(st.lists(st.integers(1, 10**7), min_size=1, max_size=30), st.data())
def test_a_range_is_exactly_its_message(lengths, data):
    chosen = data.draw(st.integers(0, len(lengths) - 1))
    offsets = np.cumsum([0, *lengths])
    level = lambda record: "2 m above ground" if record == chosen else "2 mb"  # noqa: E731
    index = "".join(f"{n + 1}:{offsets[n]}:d=2020010100:TMP:{level(n)}:3 hour fcst:\n" for n in range(len(lengths)))
    end = offsets[chosen + 1] - 1 if chosen + 1 < len(lengths) else ""
    assert byte_ranges(index.encode(), grib.FIELDS[:1]) == [f"{offsets[chosen]}-{end}"]


@given(st.binary())
def test_noise_is_no_index(noise):
    assert byte_ranges(noise, grib.FIELDS) is None
