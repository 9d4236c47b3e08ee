"""One stage makes the others' outputs, and none of them may ever get one that is out of date."""

import pytest
from ruamel.yaml import YAML

from habcast.errors import HabcastError
from habcast.files import write_text
from habcast.stages import ahead
from habcast.workspace import TEMPLATE, Workspace

SETTINGS = (TEMPLATE / "params.yaml").read_text("utf-8")


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """Runs a domain's stage, and gives the domains that it made."""
    monkeypatch.setenv("DVC_STAGE", "grid")
    write_text(tmp_path / "params.yaml", SETTINGS)
    write_text(tmp_path / "build/daily/records", "first")

    def run(domain, faulty=None):
        made, cubes = [], {name: ahead.cube(tmp_path, name) for name in "AB"}

        def make(targets):
            if faulty in targets:
                raise HabcastError(f"{faulty} holds no sea")
            for name, target in targets.items():
                write_text(target, name + (tmp_path / "build/daily/records").read_text())
                made.append(name)

        if not cubes[domain].take():
            ahead.make_together(Workspace.open(tmp_path), [cubes[domain]], cubes.values(), make)
        expected = domain + (tmp_path / "build/daily/records").read_text()
        assert (tmp_path / f"build/cubes/{domain}.nc").read_text() == expected
        return made

    return run


def test_the_first_stage_makes_all_and_later_only_what_changed(stage, tmp_path):
    assert stage("A") == ["A", "B"] and not (tmp_path / "build/cubes/B.nc").exists()
    assert stage("B") == []
    write_text(tmp_path / "params.yaml", SETTINGS.replace("south: 34.3433", "south: 34.3163"))
    assert stage("A") == ["A"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("build/daily/records", "other"),
        ("build/daily/more", ""),
        ("params.yaml", SETTINGS.replace("seed: ", "seed: 1")),
        ("params.yaml", SETTINGS.replace("south: 34.4243", "south: 34.4513")),
    ],
)
def test_a_change_between_the_stages_is_not_missed(stage, tmp_path, file, text):
    stage("A")
    write_text(tmp_path / file, text)
    assert "B" in stage("B")


def test_a_fault_stops_only_its_own_stage(stage):
    assert stage("A", faulty="B") == ["A"]
    with pytest.raises(HabcastError, match="B holds no sea"):
        stage("B", faulty="B")


def test_a_stage_run_by_hand_makes_only_its_own(stage, monkeypatch):
    monkeypatch.delenv("DVC_STAGE")
    assert stage("A") == ["A"]


@pytest.mark.parametrize(
    ("name", "output", "domain"),
    [("grid", ahead.cube, "B"), ("search", ahead.model, "B"), ("coast", ahead.model, "coast")],
)
def test_a_key_covers_all_that_dvc_lists_for_the_stage(tmp_path, name, output, domain):
    stage = YAML(typ="safe").load(TEMPLATE / "dvc.yaml")["stages"][name]
    listed = {path.replace("${key}", domain) for path in stage.get("do", stage)["deps"]}
    assert {path for path in listed if not path.startswith("build/code/")} == set(output(tmp_path, domain).sources)
