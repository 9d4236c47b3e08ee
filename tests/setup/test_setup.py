import numpy as np
import pytest

from habcast.errors import HabcastError
from habcast.setup.create import STUDIES, create
from habcast.setup.tiles import add_tiles
from habcast.workspace import Workspace


@pytest.mark.parametrize("study", sorted(path.stem for path in STUDIES.glob("*.yaml")))
def test_each_study_makes_a_valid_workspace(tmp_path, study):
    create(tmp_path / "새 폴더", study, None, "paper")
    params = Workspace.open(tmp_path / "새 폴더/data").params
    assert (params.study.name, params.recipe, params.study.simulated) == (study, "paper", False)


def test_init_never_touches_an_occupied_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for target, study, message in ((tmp_path, "korea", "not an empty"), (tmp_path / "new", "japan", "demo, florida")):
        with pytest.raises(HabcastError, match=message):
            create(target, study, None, "forecast")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_tiles_cover_all_sea_and_keep_the_named_domains(workspace):
    some = add_tiles(Workspace.open(), "34.3,126.9,34.4,127.0")
    assert some == 1 and add_tiles(Workspace.open(), None) > 1
    tiled = Workspace.open()
    params, region = tiled.params, tiled.params.grid.region
    covered = np.zeros(region.shape, bool)
    for domain in params.domains:
        assert tiled.coast.sea_fraction(params.box(domain)).any()
        covered[region.window(params.box(domain))] = True
    assert covered[tiled.coast.sea_fraction(region) > 0].all() and list(params.domains)[:2] == ["A", "B"]
    assert add_tiles(tiled, None) == 0
    with pytest.raises(HabcastError, match="holds no cell"):
        add_tiles(tiled, "127,34,128,35")
