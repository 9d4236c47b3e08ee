import pytest

from habcast.errors import HabcastError
from habcast.setup.create import STUDIES, bundled_settings, create
from habcast.workspace import Workspace


@pytest.mark.parametrize("study", sorted(path.stem for path in STUDIES.glob("*.yaml")))
def test_each_study_makes_a_valid_workspace(tmp_path, study):
    create(tmp_path / "새 폴더", bundled_settings(study, "paper"), None)
    params = Workspace.open(tmp_path / "새 폴더/data").params
    assert (params.study.name, params.recipe, params.study.simulated) == (study, "paper", False)


def test_init_never_touches_an_occupied_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for target, study, message in ((tmp_path, "korea", "not an empty"), (tmp_path / "new", "japan", "demo, florida")):
        with pytest.raises(HabcastError, match=message):
            create(target, bundled_settings(study, "forecast"), None)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
