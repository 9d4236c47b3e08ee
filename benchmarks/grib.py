"""The 13 fields from a folder of whole GFS files: our ingest against three filtered cfgrib opens per file.

Both sides run in this process on one core, after a file's warm-up, and keep the demo's region. Ours starts from an
empty cache, and its time includes filling the cache and storing the readings. cfgrib keeps its default index
file, which its later opens of the same file may reuse.

No whole 0.25 degree file is at hand, so one is put together: every product of the whole 2.5 degree file, each with
the grid and the packed values of a real 0.25 degree wind field.
"""

import mmap
import shutil
import time
from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks.results import Result
from benchmarks.sides import ROOT, records, scratch
from habcast.config.params import load_params
from habcast.sources.fields import ingest_fields
from habcast.sources.fields.grib import BY_NUMBER, FIELDS
from habcast.sources.fields.grib_frames import LOCAL, ORIGIN, PRODUCT, frames, wrapped
from habcast.sources.fields.store import VALUES, Grid, read_store
from habcast.workspace import Workspace

SAMPLE = "formats/gfs/gfs_2p5_2011100800_f072.grib2"
FINE_SAMPLE = "formats/gfs/gfs_0p25_2021060412_f003_wind10m.grib2"
FILES = 12
FILTERS = (
    (103, {"typeOfLevel": "heightAboveGround", "level": 2}),
    (103, {"typeOfLevel": "heightAboveGround", "level": 10}),
    (1, {"typeOfLevel": "surface", "stepType": "avg"}),
)
NUMBERS = ["discipline", "parameterCategory", "parameterNumber"]


def coarse() -> list[Result]:
    return [compare("grib", records(SAMPLE).read_bytes())]


def fine() -> list[Result]:
    return [compare("grib_fine", quarter_degree())]


def quarter_degree() -> bytes:
    wind, messages = sections(records(FINE_SAMPLE))[0][1], []
    for discipline, coarse in sections(records(SAMPLE)):
        mixed = wind | {number: coarse[number] for number in (ORIGIN, PRODUCT)}
        messages.append(wrapped(discipline, [mixed[number] for number in sorted(mixed) if number != LOCAL]))
    return b"".join(messages)


def sections(path: Path) -> list[tuple[int, dict[int, bytes]]]:
    """Each field's discipline and sections."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return [(frame.discipline, {key: data[at] for key, at in frame.sections.items()}) for frame in frames(data)]


def compare(name: str, content: bytes) -> Result:
    with scratch() as root:
        spare, *paths = (root / f"gfs_{number}.grib2" for number in range(FILES + 1))
        spare.write_bytes(content)
        for path in paths:
            path.hardlink_to(spare)  # both sides' caches go by a file's name
        workspace = Workspace(root, load_params(ROOT / "params.yaml"))
        ingest_fields(workspace, "warm-up", [spare], root / "warm-up")
        (grid,) = read_store(root / "warm-up")[1]
        stock(spare, grid)
        shutil.rmtree(workspace.cache)

        start = time.perf_counter()
        ingest_fields(workspace, "gfs", paths, root / "store")
        middle = time.perf_counter()
        expected = {path.name: stock(path, grid) for path in paths}
        end = time.perf_counter()

        table = read_store(root / "store")[0]
        stored = np.fromfile(root / "store" / VALUES, "f4").reshape(len(table), len(grid[0]), len(grid[1]))
    assert len(table) == FILES * len(FIELDS)
    for file, variable, values in zip(table["file"], table["variable"], stored, strict=True):
        np.testing.assert_allclose(values, expected[file].pop(variable), rtol=1e-5, err_msg=variable)
    return Result(name, middle - start, end - middle, "three filtered cfgrib opens of each file")


def stock(path: Path, grid: Grid) -> dict[str, np.ndarray]:
    values = {}
    for surface, keys in FILTERS:
        options = {"filter_by_keys": keys, "read_keys": NUMBERS}
        with xr.open_dataset(path, engine="cfgrib", backend_kwargs=options) as dataset:
            for array in dataset.data_vars.values():
                discipline, category, number = (array.attrs[f"GRIB_{key}"] for key in NUMBERS)
                if discipline == 0 and (field := BY_NUMBER.get((category, number, surface))):
                    part = array.sel(latitude=grid[0], longitude=grid[1] % 360).values
                    values[field.variable] = part * field.scale + field.offset
    return values
