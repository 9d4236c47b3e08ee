import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from habcast.config.study import Compute
from habcast.sources.fields import grib as grib_reader
from habcast.sources.fields import ingest_fields, summarise_fields
from habcast.workers import workers
from tests.sources.fields.made import AIR, SUN, cube, grib, means, message, netcdf, workspace

RUNS = pd.date_range("2020-08-01", periods=40, freq="6h")


def forecast(root, run, names=("TMP", "RH", "DSWRF"), lead=6):
    steps = {name: (0, lead) if name == "DSWRF" else lead for name in names}
    contents = [message(name, run, step, run.day * 10 + run.hour) for name, step in steps.items()]
    return grib(root / "data" / f"{run:%d%H}_{lead}_{'_'.join(names)}", *contents)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def decoded(monkeypatch, tmp_path):
    """Gives the run of each message that has reached cfgrib, which happens in a forked child."""
    (log := tmp_path / "decoded").touch()
    decode = grib_reader._decode

    def logged(found, box):
        with log.open("a") as stream:
            print(found.issued, file=stream)
        return decode(found, box)

    monkeypatch.setattr(grib_reader, "_decode", logged)
    return lambda: list(pd.to_datetime(log.read_text().splitlines()))


def test_only_new_and_changed_files_are_decoded(tmp_path, decoded):
    space, paths = workspace(tmp_path), [forecast(tmp_path, run, ["TMP"]) for run in RUNS[:5]]
    ingest_fields(space, "gfs", paths[:4], tmp_path / "store")
    grib(paths[0], message("TMP", RUNS[0], 6, 273.15), b"\0")
    ingest_fields(space, "gfs", paths, tmp_path / "store")
    assert decoded()[4:] == [RUNS[0], RUNS[4]]
    assert summarise_fields(tmp_path / "store").low[0] == pytest.approx(0, abs=1e-4)
    assert len(list(space.cache.glob("fields/*/*"))) == len(paths) + 1  # the old entry is gone


def test_a_period_decodes_its_own_days_and_agrees_with_the_whole(tmp_path, decoded):
    space, paths = workspace(tmp_path), [forecast(tmp_path, run) for run in RUNS]
    days = pd.date_range("2020-08-05", "2020-08-06")
    (part,) = means(space, paths, period=(days[0], days[-1]))
    assert {run.day for run in decoded()} == {3, 4, 5, 6, 7}
    (whole,) = means(space, paths)
    assert len(decoded()) == 3 * len(RUNS)
    assert part[[AIR, SUN]].sel(time=days).identical(whole[[AIR, SUN]].sel(time=days))
    assert part[SUN].sel(time=days).notnull().all()


def test_nothing_to_store_gives_no_grids(tmp_path):
    space, path, day = workspace(tmp_path), forecast(tmp_path, RUNS[0]), pd.Timestamp("2021-08-01")
    assert means(space, []) == means(space, [path], period=(day, day)) == []
    assert summarise_fields(tmp_path / "store").empty
    assert means(space, [path], set_aside={0, 1, 2}) == []


def test_the_bytes_depend_on_neither_cache_order_nor_workers(tmp_path):
    space, paths = workspace(tmp_path), [forecast(tmp_path, run) for run in RUNS[:16]]
    means(space, paths)
    first = contents(tmp_path / "store"), contents(tmp_path / "daily")
    means(space, paths[::-1])
    assert (contents(tmp_path / "store"), contents(tmp_path / "daily")) == first
    shutil.rmtree(space.cache)
    with workers(Compute(processes=1)) as executor:
        ingest_fields(space, "made", paths, tmp_path / "other", executor=executor)
    assert contents(tmp_path / "other") == first[0]


def test_a_file_that_lacks_a_needed_field_is_named(tmp_path):
    paths = [forecast(tmp_path, RUNS[0]), forecast(tmp_path, RUNS[1], ["TMP", "RH"])]
    ((file, reason),) = ingest_fields(workspace(tmp_path), "made", paths, tmp_path / "store").items()
    assert file == "data/0106_6_TMP_RH"
    assert reason.startswith(f"it lacks DSWRF ({SUN})")
    assert len(summarise_fields(tmp_path / "store")) == 5
    assert list(means(workspace(tmp_path, inputs=[AIR]), paths)[0]) == [AIR]
    assert SUN in means(workspace(tmp_path), [*paths, forecast(tmp_path, RUNS[1], ["DSWRF"])])[0]


def test_f000_split_files_and_indexes_are_normal(tmp_path):
    space = workspace(tmp_path)
    paths = [forecast(tmp_path, RUNS[0]), forecast(tmp_path, RUNS[0], ["TMP", "RH"], lead=0)]
    assert len(means(space, [*paths, grib(tmp_path / "a.idx", b"1:0:d=")])[0]) == 3
    split = [forecast(tmp_path, run, [name]) for run in RUNS[:2] for name in ("TMP", "DSWRF")]
    assert len(means(space, split[:-1])[0]) == 2
    assert ingest_fields(space, "made", [*paths, tmp_path / "a.idx"], tmp_path / "store") == {}
    noted = ingest_fields(space, "made", [*paths, forecast(tmp_path, RUNS[1], ["TMP"], lead=0)], tmp_path / "store")
    assert noted["data/0106_0_TMP"].startswith("it lacks RH")


def test_a_file_of_no_use_to_any_study_is_named(tmp_path):
    paths = [forecast(tmp_path, RUNS[0], ["RH"]), netcdf(tmp_path / "b.nc", cube(RUNS[:2], 1, name="oxygen"))]
    noted = ingest_fields(workspace(tmp_path, inputs=[AIR]), "made", paths, tmp_path / "store")
    assert list(noted) == ["b.nc"]
    assert "none of the variables" in noted["b.nc"]


def test_memory_does_not_grow_with_the_files(tmp_path):
    lat, lon = np.linspace(34, 35, 100), np.linspace(127, 128, 100)
    path = netcdf(tmp_path / "a.nc", cube(RUNS[:10], 20, lat=lat, lon=lon))
    peaks = []
    for count in (1, 3, 30):  # the first pays for imports
        paths = [Path(shutil.copy(path, tmp_path / f"{number}.nc")) for number in range(count)]
        tracemalloc.start()
        ingest_fields(workspace(tmp_path), f"n{count}", paths, tmp_path / "store")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (tmp_path / "store/values.f4").stat().st_size == 30 * 400_000
    assert peaks[2] < 1.2 * peaks[1]
