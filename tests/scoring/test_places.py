import json
import shutil

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from habcast.config.params import Params
from habcast.observations.gather import gather_records
from habcast.scoring.place_names import COUNTS, count_cells, evaluate_places, scores
from habcast.workspace import PACKAGE, TEMPLATE, Workspace
from tests.sources.places.island import SOURCES, bulletins, island, write


def evaluated(workspace):
    shutil.copytree(TEMPLATE / "expectations", workspace.expectations, dirs_exist_ok=True)
    return evaluate_places(workspace, gather_records(workspace)[0].records)


def test_scores_of_a_worked_example():
    marked, observed = np.array([[1, 1, 0, 0, 1, 0, 0, 0]], bool), np.array([[1, 0, 0, 0, 0, 0, 0, 1]], bool)
    result = scores(pd.DataFrame([count_cells(marked, observed)], columns=COUNTS))
    assert [result[key] for key in ("precision", "recall", "f1")] == [0.3333, 0.5, 0.4]
    assert [result[f"{key}_within_one_cell"] for key in ("precision", "recall", "f1")] == [0.6667, 0.5, 0.5714]


def test_no_places_source(tmp_path):
    assert evaluated(island(tmp_path, {"points": SOURCES["points"]})) is None


def test_scores_are_undefined_without_common_dates(tmp_path):
    workspace = island(tmp_path)
    assert evaluated(workspace).summary["placed_share"] is None
    bulletins(workspace, ("2019-08-20", "라온도"))
    write(workspace, "points.csv", "date,lat,lon\n2019-08-25,31.2,128.14\n")
    result = evaluated(workspace)
    assert (result.summary["f1"], result.summary["placed_share"], result.examples) == (None, 1, [])


def test_hard_dates_are_scored(tmp_path):
    workspace = island(tmp_path)
    texts = ["가람 누리", "모르는곳", "모르는곳", "가람 다솜, 낯선곳", "경북 울진"]
    bulletins(workspace, *[(f"2021-08-0{day + 1}", text) for day, text in enumerate(texts)], ("2015-08-01", "라온도"))
    write(workspace, "points.csv", "date,lat,lon\n" + "".join(f"2021-08-0{day},31.45,128.26\n" for day in (1, 2, 9)))
    result = evaluated(workspace)
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert (summary["dates"], summary["recall_within_one_cell"], summary["placed_share"]) == (5, 0.3333, 0.6)
    assert (summary["held_out"]["years"], summary["development"]["f1"]) == ([2021], None)
    assert summary["by_text_precision"]["no placed text"]["dates"] == 3
    assert result.unplaced.iloc[0].tolist() == ["모르는곳", 2, "row"] and "낯선곳" in set(result.unplaced.text)
    assert result.examples[0].confidence[result.examples[0].observed].item() > 0.15


def test_the_korean_archive(shared, tmp_path):
    study = YAML(typ="safe").load(PACKAGE / "studies/korea.yaml")
    study["sources"] = {
        "points": {"kind": "sightings", "files": "sightings/*"},
        "text": {"kind": "places", "files": ["bulletins_*", "nifs_api/*"], "units": {"count": "cells/mL"}},
    }
    (tmp_path / "data").symlink_to(shared / "data/korea")
    summary = evaluated(Workspace(tmp_path, Params.model_validate(study))).summary
    assert summary["placed_share"] >= 0.92
    assert summary["f1_within_one_cell"] >= max(0.65, 1.5 * summary["county_baseline"]["f1_within_one_cell"])
