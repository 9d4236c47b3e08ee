import json
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr

from habcast.model.features import features
from habcast.model.history import day_numbers
from habcast.model.scaling import Scaler, network_inputs
from habcast.registry import inputs
from habcast.registry.bundle import Bundle
from tests.support import run, serving

pytestmark = pytest.mark.xdist_group("tensorflow")
SST = "sea_water_temperature"


@pytest.fixture(scope="module")
def moved(trained, tmp_path_factory):
    """Its original is no help: the store names no absolute path."""
    root = tmp_path_factory.mktemp("moved") / "elsewhere"
    run(trained, "cp", "-R", trained, root)
    return root


@pytest.fixture(scope="module")
def server(moved):
    with serving(moved, "models:/habcast-demo-A@champion") as client:
        yield client


@pytest.fixture(scope="module")
def body(moved):
    return json.loads(run(moved, "habcast", "request", "--domain", "A", "--date", "2023-09-23"))["inputs"]


def test_the_server_answers_as_the_keras_model_without_tensorflow(server, body, moved):
    from habcast.recipes.runtime import keras

    reply = server.post("/invocations", json={"inputs": body}).json()["predictions"]
    (folder,) = (path.parent for path in moved.glob("mlartifacts/**/model.json") if '"domain": "A"' in path.read_text())
    bundle, model = Bundle(folder), keras.saving.load_model(folder / "model.keras")
    design, arrays, day = bundle.about.design, bundle.arrays, inputs.issue_date(body["issue_date"])
    forcing = {name: np.array(body[name], "f4") for name in design.inputs}
    reports = inputs.reports(body["sightings"], day, design)
    found = features(design, bundle.about.box, day_numbers([day]), reports, forcing, arrays["surroundings"])
    given = network_inputs(found, arrays["habitat"], Scaler(arrays["mean"], arrays["spread"]))
    expected = np.moveaxis(model([given[tensor.name] for tensor in model.inputs]).numpy()[0], -1, 0)
    np.testing.assert_allclose(reply["probability"], expected * ~np.array(reply["land"]), atol=1e-5)
    assert np.max(reply["probability"]) > 0.05 and np.any(reply["land"])
    assert (reply["version"], reply["simulated"], reply["valid_date"][::6]) == ("1", True, ["2023-09-24", "2023-09-30"])
    assert reply["lat"] == xr.load_dataset(moved / "build/cubes/A.nc").lat.values.tolist()
    for process in psutil.Process(server.process.pid).children(recursive=True):
        assert not [part.path for part in process.memory_maps() if "tensorflow" in Path(part.path).parts]


def test_a_model_carries_its_signature_example_and_card(server, moved):
    folder = next(moved.glob("mlartifacts/models/*/artifacts"))
    assert SST in (folder / "MLmodel").read_text() and "simulated data" in (folder / "MODEL_CARD.md").read_text()
    assert "habcast" not in (folder / "requirements.txt").read_text()
    assert server.post("/invocations", json=json.loads((folder / "serving_input_example.json").read_text())).is_success


def spoiled(values, value):
    values = np.array(values, object)
    values[3, 4, 5] = value
    return values.tolist()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (SST, None, f"Missing input: {SST}"),
        (SST, lambda x: (np.array(x) + 273.15).tolist(), "Send it in degC"),
        (SST, lambda x: x[1:], "must have the shape (14, 12, 13)"),
        (SST, lambda x: [*x[1:], x[0][1:]], "must have the shape"),
        (SST, lambda x: 25, "must have the shape"),
        *(
            (SST, lambda x, bad=bad: spoiled(x, bad), "not a finite number")
            for bad in (None, np.nan, np.inf, "25", 10**400)
        ),
        ("issue_date", lambda x: "23/09/2023", "issue_date"),
        ("issue_date", lambda x: 20230923, "issue_date must be text"),
        ("sightings", lambda x: [{"date": "2023-09-24"}], "sightings.0 is dated after"),
        ("sightings", lambda x: [{"date": "2023-09-20", "lat": 127.1, "lon": 34.5}], "sightings.0.lat"),
        ("sightings", lambda x: [{"date": "2023-09-20", "lat": 34.5}], "both lat and lon"),
        ("sightings", lambda x: [{"date": "2023-09-20", "latitude": 34.5}], "sightings.0.latitude"),
        ("sightings", lambda x: [{"date": "2023-09-20"}] * 200_001, "at most 200000"),
    ],
)
def test_a_bad_input_gets_a_400_that_names_it(server, body, name, change, message):
    given = {key: value for key, value in body.items() if key != name} | ({name: change(body[name])} if change else {})
    reply = server.post(
        "/invocations", content=json.dumps({"inputs": given}), headers={"Content-Type": "application/json"}
    )
    assert reply.status_code == 400
    assert name in reply.text and message in reply.json()["message"] and len(reply.text) < 500


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        *(
            (text, "application/json")
            for text in (b"", b"{", b"[1]", b"{}", b'{"inputs": 1}', b'{"instances": []}', b"\xff")
        ),
        (b"[" * 100_000, "application/json"),
        (b'{"inputs": ' + b"9" * 9000 + b"}", "application/json"),
        (b" " * 2**25 + b"{}", "application/json"),
        (b"a,b\n1", "text/csv"),
        (b"{}", None),
    ],
    ids=range(12),
)
def test_an_unreadable_body_gets_a_400(server, content, kind):
    assert (
        server.post("/invocations", content=content, headers={"Content-Type": kind} if kind else {}).status_code == 400
    )


def test_unusual_inputs_and_dates_are_flagged(server, body):
    cold = body | {SST: np.full((14, 12, 13), 5).tolist(), "issue_date": "2024-01-15", "sightings": []}
    flags = server.post("/invocations", json={"inputs": cold}).json()["predictions"]["flags"]
    assert [(flag["kind"], flag.get("input")) for flag in flags] == [("unusual input", SST), ("out of season", None)]
