import json

import numpy as np
import pandas as pd
import pytest

from habcast.config.params import Params, load_params
from habcast.demo import simulate
from habcast.errors import HabcastError
from habcast.grid.coast import SAMPLES, Coast
from habcast.sources.fields import read_fields
from habcast.variables import GFS, HYCOM
from habcast.workspace import TEMPLATE, Workspace
from tests.sources.fields.made import SEA, SUN, means


def demo(root, *, seed=0, moved_east=0, **study):
    """The demo's settings on a plain coast, with land along the north, since the real shoreline is slow to load."""
    settings = load_params(TEMPLATE / "params.yaml").model_dump(include={"study", "grid", "domains", "labels"})
    settings["study"] |= study
    for block in (settings["grid"], *settings["domains"].values()):
        block |= {edge: block[edge] + moved_east for edge in ("west", "east") if edge in block}
    settings |= {"seed": seed, "inputs": [*GFS, *HYCOM], "sources": {"gfs": {"kind": "fields", "files": "gfs/*"}}}
    workspace = Workspace(root, Params.model_validate(settings))
    box = workspace.params.grid.region.grown(8)
    water = np.ones(box.refined(SAMPLES).shape, bool)
    water[-12 * SAMPLES :] = False
    workspace.__dict__["coast"] = Coast(box, water)
    simulate(workspace)
    return workspace


def files(workspace, pattern="**/*"):
    return sorted(path for path in workspace.data.glob(pattern) if path.is_file())


def test_blooms_are_rare_lasting_and_in_every_domain_at_the_end(tmp_path):
    workspace = demo(tmp_path)
    table = pd.read_csv(workspace.data / "sightings/simulated_redtide.csv", index_col="예찰일자")
    assert ((table["적조생물"] == "없음") == table["좌표"].isna()).all()
    assert {f"{year}-09-30" for year in range(2019, 2024)} <= set(table.index)
    points = {day: np.array(json.loads(f"[{text}]")) for day, text in table["좌표"].dropna().items()}
    assert 0.35 < len(points) / 305 < 0.65
    for name in workspace.params.domains:
        box = workspace.params.box(name)
        counts = pd.Series({day: box.locate(cells[:, 1], cells[:, 0])[2].sum() for day, cells in points.items()})
        assert 0.005 < counts.sum() / 305 / workspace.coast.sea_fraction(box).sum() < 0.04
        assert counts[counts > 0].index.str[:4].nunique() >= 4
        assert counts["2023-09-30"] > 0
    cells = {pd.Timestamp(day): set(map(tuple, cells)) for day, cells in points.items()}
    pairs = [(today, cells[after]) for day, today in cells.items() if (after := day + pd.Timedelta(days=1)) in cells]
    assert 0.4 < sum(len(today & after) for today, after in pairs) / sum(len(today) for today, _ in pairs) < 0.9
    assert pd.read_csv(workspace.data / "sites.csv").name.str.startswith("Simulated farm").sum() == 15


@pytest.mark.parametrize(("timezone", "moved_east"), [("Asia/Seoul", 0), ("Pacific/Auckland", 52), ("UTC", -128)])
def test_the_real_readers_get_whole_days_of_all_18_inputs(tmp_path, timezone, moved_east):
    workspace = demo(tmp_path, years=[2021], months=[1], timezone=timezone, moved_east=moved_east)
    days, region = pd.date_range("2020-12-22", "2021-01-31"), workspace.params.grid.region
    (weather,), (ocean,) = (means(workspace, files(workspace, f"{name}/**/*")) for name in ("gfs", "hycom"))
    for daily, variables in ((weather, GFS), (ocean, HYCOM)):
        assert daily.lon[0] <= region.west < region.east <= daily.lon[-1]
        for name in variables:
            assert daily[name].sel(time=days)[:, 0].notnull().all()
            assert (daily[f"{name}_covered"].sel(time=days) == 1).all()
    assert 100 < weather[SUN].mean() < 300
    assert (weather.eastward_wind * weather.surface_downward_eastward_stress).mean() > 0
    assert ocean[SEA].isel(lat=-1).isnull().all()
    assert read_fields(files(workspace, "hycom/*")[0])[0]["issued"].isnull().all()


def test_the_seed_decides_every_byte(tmp_path):
    first, again, other = (
        [path.read_bytes() for path in files(demo(tmp_path, seed=seed, years=[2020], months=[8]))] for seed in (1, 1, 2)
    )
    assert first == again != other


def test_real_data_is_never_replaced(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/mine.csv").write_text("kept")
    with pytest.raises(HabcastError, match="not simulated"):
        demo(tmp_path)
    assert (tmp_path / "data/mine.csv").read_text() == "kept"
