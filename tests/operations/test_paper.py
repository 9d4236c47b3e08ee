import json
import re

import numpy as np

from habcast.files import read_json
from tests.mornings import forecast
from tests.sources.download.standin import SHORT_STUDY, StandIn
from tests.support import aliases, edit_params, run, served_as_keras


def test_the_paper_recipe_as_a_dvc_experiment(workspace):
    run(workspace, "git", "add", "--all")
    run(workspace, "git", "commit", "--message", "Train")
    run(workspace, "dvc", "exp", "run", "-S", "recipe=paper")
    assert not re.search("mlflow.db|mlartifacts", run(workspace, "git", "log", "--all", "--name-only"))
    assert "Total.mean_iu" in run(workspace, "dvc", "metrics", "diff")
    report = (workspace / "reports/report.html").read_text("utf-8")
    assert "96.46" in report and "no bloom" in report and report.count("<img") == 3
    trials = read_json(workspace / "build/models/A/search.json")["trials"]
    assert sorted((t["params"]["layers"], len(t["curves"]["loss"])) for t in trials) == [
        (1, 5),
        (1, 10),
        (2, 5),
        (2, 10),
    ]
    best = min(trials, key=lambda trial: trial["scores"]["val_mse"])["params"]
    assert read_json(workspace / "build/models/A/bundle/model.json")["settings"] == best

    assert aliases(workspace, "A") == {"champion": 1}
    run(workspace, "habcast", "models", "promote", "--domain", "A")
    assert served_as_keras(workspace, "demo", "A", "2023-09-20")["version"] == "2"
    written = forecast(workspace)
    paper = written.maps.probability.where(written.maps.domain == 0)
    assert written.code == 0 and written.record["domains"]["A"]["version"] == "2"
    assert paper.count() and not (paper < 0.05).any() and "Research model, not calibrated" in written.text()


def test_fetch_then_repro(shared, tmp_path):
    root = tmp_path / "workspace"
    (tmp_path / "records").mkdir()
    (tmp_path / "records/sightings").symlink_to(shared / "data/korea/sightings")
    run(tmp_path, "habcast", "init", root, "--study", "korea-gfs", "--data", "records", "--recipe", "paper")
    edit_params(
        root, {"paper.layers": [1], "paper.epochs": [2], "domains": {"B": {"south": 34.4243, "west": 127.5093}}}
    )
    with StandIn(shared) as services:
        services.configure(root)
        services.fetch(root, *SHORT_STUDY)
    assert "habcast-korea-gfs-B version 1 is champion" in run(root, "dvc", "repro")
    body = json.loads(run(root, "habcast", "request", "--domain", "B", "--date", "2019-09-02"))
    assert np.array(list(body["inputs"].values())).shape == (18, 1, 12, 13)
