"""Which model is in service, through new seasons, experiments, clones and upgrades."""

import json
import os
import shutil

import numpy as np
import pandas as pd

from habcast.files import file_hash, read_json
from habcast.workspace import PACKAGE
from tests.support import TINY, aliases, commit, edit_params, repro, run, serving


def gate(root, domain, version):
    return read_json(root / "registry.json")["models"][f"habcast-demo-{domain}"]["versions"][str(version)]["gate"]


def test_a_shuffled_season_is_held_back_and_a_sound_one_takes_over(tmp_path):
    run(tmp_path, "habcast", "init", root := tmp_path / "study")
    edit_params(root, TINY)
    repro(root)
    edit_params(root, {"study.years": [2020, 2021, 2022, 2023]})
    (path,) = (root / "data/sightings").iterdir()
    sound, table = path.read_bytes(), pd.read_csv(path, dtype=str)
    newest = table.iloc[:, 0] >= "2023"
    table.loc[newest, table.columns[0]] = np.random.default_rng(0).permutation(table.iloc[:, 0][newest])
    table.to_csv(path, index=False)
    repro(root)
    for domain in ("B", "coast"):
        assert aliases(root, domain) == {"champion": 1, "challenger": 2}, gate(root, domain, 2)
        assert "Check the dates" in gate(root, domain, 2)
    path.write_bytes(sound)
    repro(root)
    for domain in ("B", "coast"):
        assert aliases(root, domain)["champion"] == 3, gate(root, domain, 3)
    assert all(f"served {kind} on new days" in gate(root, "coast", 3) for kind in ("cells", "sites", "areas"))


def test_experiments_clones_and_older_commits(workspace, tmp_path):
    run(workspace, "dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")
    commit(workspace, "Train")
    change = "-S", "domains.B.south=34.4513", "-S", "+domains.B.tune=false"
    assert "B would be champion" in run(workspace, "dvc", "exp", "run", "--temp", "--name", "north", *change)
    assert aliases(workspace, "B") == {"champion": 1}
    assert len(list(workspace.glob("mlartifacts/models/*"))) == 4  # its model can be compared in MLflow
    run(workspace, "dvc", "exp", "apply", "north")
    assert repro(workspace) == ["register"] and aliases(workspace, "B") == {"champion": 2}
    commit(workspace, "Move B")
    run(workspace, "dvc", "exp", "run", "--temp", "--name", "idle")
    run(workspace, "habcast", "models", "rollback", "--domain", "B")
    commit(workspace, "Roll B back")
    run(workspace, "dvc", "push")
    run(workspace, "dvc", "exp", "run")
    assert aliases(workspace, "B") == {"champion": 1}
    run(workspace, "dvc", "exp", "apply", "idle")  # it began before the rollback
    assert repro(workspace) == ["register"] and aliases(workspace, "B") == {"champion": 1}

    run(tmp_path, "git", "clone", workspace, clone := tmp_path / "clone")
    assert "Run `dvc pull`" in run(clone, "habcast", "models", "promote", "--domain", "B", "--version", 2, fails=True)
    run(clone, "dvc", "pull")
    files = [path.relative_to(clone) for part in ("data", "build/cubes") for path in (clone / part).rglob("*.*")]
    assert len(files) > 5 and all(file_hash(workspace / name) == file_hash(clone / name) for name in files)
    with serving(clone, "models:/habcast-demo-B@champion") as server:  # before any habcast command
        body = {"inputs": {"issue_date": "2023-09-20", "sightings": []}}
        assert server.post("/invocations", json=body).json()["predictions"]["version"] == "1"
    assert run(clone, "habcast", "models", "list") == run(workspace, "habcast", "models", "list")
    assert repro(clone) == ["register"] and aliases(clone, "B") == {"champion": 1}
    run(clone, "git", "checkout", "--force", "HEAD~")
    assert "habcast-demo-B version 2 is champion" in run(clone, "habcast", "models", "restore")

    # Another clone gave the number 2 to a model of its own, and its commit was taken.
    ledger = read_json(clone / "registry.json")
    versions = ledger["models"]["habcast-demo-B"]["versions"]
    versions["2"] = versions["1"]
    (first,) = clone.glob("build/versions/habcast-demo-B/1-*.zip")
    shutil.copy(first, first.with_stem(f"2{first.stem[1:]}"))
    (clone / "registry.json").write_text(json.dumps(ledger))
    assert "2  champion    forecast  The first version." in run(clone, "habcast", "models", "list")


def test_an_upgrade_reruns_what_it_changed_and_its_fix_is_served(tmp_path):
    run(tmp_path, "habcast", "init", root := tmp_path / "study")
    edit_params(root, TINY | {"study.months": [9]})
    repro(root)
    fits = {path: path.stat().st_mtime_ns for path in root.glob(".cache/fits/pooled/*/*.npz")}
    installed = shutil.copytree(PACKAGE, tmp_path / "elsewhere/habcast")
    paths = os.pathsep.join([str(installed.parent), os.environ.get("PYTHONPATH", "")])

    def after_changing(name, old, new):
        (installed / name).write_text((installed / name).read_text("utf-8").replace(old, new, 1), "utf-8")
        return repro(root, env=os.environ | {"PYTHONPATH": paths})

    assert after_changing("bulletin/page.py", '"""', '"""Changed. ') == []
    assert after_changing("scoring/page.py", '"""', '"""Changed. ') == ["evaluate", "register"]
    assert aliases(root, "B") == {"champion": 1}
    ran = after_changing("serving/loader.py", "Send JSON", "Please send JSON")
    assert "search@B" in ran and not {"ingest", "validate", "region"} & set(ran)
    assert fits and fits == {path: path.stat().st_mtime_ns for path in fits}
    assert aliases(root, "B") == {"champion": 2} and str(tmp_path) not in (root / "dvc.lock").read_text()
    with serving(root, "models:/habcast-demo-B@champion") as server:
        assert "Please send JSON" in server.post("/invocations", content="a,b").text
