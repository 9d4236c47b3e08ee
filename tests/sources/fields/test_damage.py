import bz2
import gzip
import os
import time
import zipfile

import numpy as np
import pandas as pd
import pytest

from habcast.errors import HabcastError
from habcast.sources.fields import ingest_fields, is_gridded, isolation, read_fields, summarise_fields
from habcast.sources.fields.isolation import File, isolated
from tests.sources.fields.made import at, cube, grib, message, netcdf, workspace

RUN = pd.Timestamp("2020-08-01")
STEPS = pd.date_range(RUN, periods=3, freq="3h")
VALUES = np.arange(12.0).reshape(3, 4) ** 2


def flipped(content, bit):
    changed = bytearray(content)
    changed[bit // 8] ^= 128 >> bit % 8
    return changed


@pytest.mark.parametrize("period", [None, (RUN, RUN)])
def test_broken_files_are_named_and_the_others_go_on(tmp_path, period):
    sound = message("RH", RUN, 0, VALUES)
    sea = netcdf(tmp_path / "sea.nc", cube(STEPS, 20))
    broken = {
        "half_written": (sound + sound[:-9], "truncated"),
        "headless": (sound + b"X" + sound[1:], "lost its beginning"),
        "page.html": (b"<html>", "neither GRIB nor NetCDF"),
        "short.nc": (sea.read_bytes()[:-900], "truncated"),
        "short.gz": (gzip.compress(sea.read_bytes())[:-20], "cannot be unpacked"),
    }
    paths = [sea, grib(tmp_path / "sound", sound), *(grib(tmp_path / name, pair[0]) for name, pair in broken.items())]
    for _ in ("cold", "warm"):
        left_out = ingest_fields(workspace(tmp_path), "made", paths, tmp_path / "store", period=period)
        assert left_out.keys() == broken.keys()
        assert all(broken[name][1] in reason for name, reason in left_out.items())
        assert list(summarise_fields(tmp_path / "store").file) == ["sea.nc"] * 3 + ["sound"]


def test_no_flipped_bit_in_the_packing_ends_the_process(tmp_path, capfd):
    content = message("RH", RUN, 0, VALUES, packingType="grid_complex_spatial_differencing")
    first = 8 * (content.index(b"\0\0\0\x31\5") + 31)  # how the groups of values are described
    paths = [grib(tmp_path / f"{bit}", flipped(content, bit)) for bit in range(first, first + 18 * 8, 2)]
    left_out = ingest_fields(workspace(tmp_path), "made", [*paths, grib(tmp_path / "z", content)], tmp_path / "store")
    assert len(left_out) > 10
    assert summarise_fields(tmp_path / "store").iloc[-1][["file", "high"]].tolist() == ["z", 121]
    assert capfd.readouterr().err == ""


def test_a_wrong_width_of_values_is_not_unpacked_as_noise(tmp_path):
    content = message("RH", RUN, 0, VALUES)
    width = 8 * (content.index(b"\0\0\0\x15\5") + 19)
    with pytest.raises(HabcastError, match="packing does not fit"):
        read_fields(grib(tmp_path / "a", flipped(content, width + 4)))  # 16 bits for 24


def behave(file):
    if file.label == "abort":
        os.abort()
    if file.label == "loop":
        time.sleep(60)
    return 1 / len(file.label)


def test_a_crash_or_a_hang_costs_its_own_file_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "PATIENCE_SECONDS", 1.5)
    results = isolated(behave, [File(tmp_path, label) for label in ("a", "abort", "ab", "loop", "abcd")])
    assert results[::2] == [1, 0.5, 0.25]
    assert "crashed" in str(results[1])
    assert "never finished" in str(results[3])


def test_a_fault_of_ours_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(ZeroDivisionError):
        isolated(behave, [File(tmp_path, "")])


def test_without_fork(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "START", "spawn")
    assert at(grib(tmp_path / "a", message("RH", RUN, 0, 50))) == [50]


def test_compressed_files_are_read(tmp_path):
    content = message("RH", RUN, 0, 50)
    for compress in (gzip.compress, bz2.compress):
        assert at(grib(tmp_path / "a", compress(content))) == [50]
    with zipfile.ZipFile(path := tmp_path / "download.nc", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "made up")
        archive.write(netcdf(tmp_path / "b.nc", cube(STEPS, 20)), "inner/instant.nc")
        archive.writestr("data.grib", content)
    assert at(path) == [20, 20, 20, 50]
    with pytest.raises(HabcastError, match="cannot be unpacked"):
        at(grib(path, path.read_bytes()[:-200]))


def test_compressed_tables_are_not_gridded(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    assert not is_gridded(tmp_path / "a.xlsx")
    assert not is_gridded(grib(tmp_path / "a.csv.gz", gzip.compress(b"date,cells\n")))
