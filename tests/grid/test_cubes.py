import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.files import read_json
from habcast.grid.cubes import CubeInputs, write_netcdf
from habcast.observations.checked import open_records
from habcast.observations.truth import Seasons
from habcast.recipes.forecast.folds import TrainingData
from habcast.recipes.forecast.rows import write_rows
from habcast.seasons import days_from
from habcast.stages import data
from habcast.targets import LEADS
from habcast.workspace import Workspace
from tests.sources.small import DAYS, SST, at_sea, buoy, small_workspace, write

BLOOM = {"time": "2019-08-20", "lat": 34.225, "lon": 127.225}


@pytest.fixture(scope="module")
def gridded(tmp_path_factory):
    """One season with a bloom in domain A, and a buoy that was down from 10 to 14 August."""
    workspace = small_workspace(tmp_path_factory.mktemp("gridded"), forecast={"inputs": [SST]})
    rows = ["date,lat,lon,count (cells/L)", *(f"2019-08-{day},34.225,127.225,500" for day in (20, 30, 31))]
    write(workspace.data / "reports/a.csv", "\n".join(rows))
    write(workspace.data / "buoy/a.csv", buoy(DAYS.delete(slice(9, 14))))
    for stage in (data.ingest, data.validate, data.region):
        stage(workspace)
    data.grid(workspace, "A")
    return workspace


def test_a_cube_holds_the_truth_and_is_observed_in_season_only(gridded):
    cube = xr.load_dataset(gridded.cube("A"))
    assert cube.habcast_format == 2
    assert cube[["bloom", "credence", "value", "observed"]].sel(BLOOM).to_dataarray().values.tolist() == [1, 1, 500, 1]
    assert cube.bloom.sum() == cube.value.count() == 3
    assert cube.indexes["time"].equals(days_from("2019-07-11", "2019-09-07"))
    assert cube.indexes["time"][cube.observed.any(["lat", "lon"]).values].tolist() == DAYS.tolist()


def test_a_cube_marks_carried_inputs_and_gives_them_back_as_gaps(gridded):
    cube, box, days = xr.load_dataset(gridded.cube("A")), gridded.params.box("A"), DAYS[8:15]
    cell = cube.sel(BLOOM | {"time": days})
    np.testing.assert_allclose(cell[SST], [20.9] * 4 + [np.nan] * 2 + [21.5])
    assert cell[f"{SST}_filled"].values.tolist() == [0, 1, 1, 1, 0, 0, 0]
    inputs = CubeInputs(cube, box)
    np.testing.assert_allclose(inputs.values(SST, box, days)[:, 0, 0], [20.9] + [np.nan] * 5 + [21.5])
    assert np.isnan(inputs.values(SST, box, pd.DatetimeIndex(["2020-08-01"]))).all()


def test_the_region_agrees_with_a_domains_cube(gridded):
    assert read_json(gridded.region / "seasons.json") == {"positioned": [2019], "named": []}
    region, domain = map(xr.load_dataset, (gridded.region_cube(2019), gridded.cube("A")))
    assert region.bloom.shape[1:] == gridded.params.grid.region.shape
    xr.testing.assert_allclose(region.drop_dims("level").sel(lat=domain.lat, lon=domain.lon), domain)


def test_the_pooled_model_learns_from_the_regions_cubes(gridded, tmp_path):
    workspace = at_sea(Workspace.open(shutil.copytree(gridded.root, tmp_path / "workspace")))

    def rows():
        write_rows(workspace, open_records(workspace.checked), Seasons([2019], []), workspace.pool / "rows")
        found = TrainingData(workspace.pool / "rows")
        forcing = found.rows.cells[:, np.flatnonzero(found.groups == "forcing")]
        return {tuple(cell) for cell in found.rows.cell[found.rows.target[:, : len(LEADS)].any(axis=1)]}, np.nanmax(
            forcing
        )

    cells, warmest = rows()
    assert cells == {(4, 4)} and 20 < warmest < 24
    cube = xr.load_dataset(workspace.region_cube(2019))
    write_netcdf(cube.assign({"credence": cube.credence.roll(lon=2), SST: cube[SST] + 10}), workspace.region_cube(2019))
    cells, warmest = rows()
    assert cells == {(4, 6)} and 30 < warmest < 34
