import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr

from habcast.serving.bundle import open_model
from tests.mornings import require_inputs
from tests.support import run, serving

pytestmark = pytest.mark.xdist_group("tensorflow")
SST = "sea_water_temperature"


@pytest.fixture(scope="module")
def moved(trained, tmp_path_factory):
    """Its original is no help: the store names no absolute path."""
    root = tmp_path_factory.mktemp("moved") / "elsewhere"
    run(trained, "cp", "-R", trained, root)
    require_inputs(root)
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
    model = keras.saving.load_model(folder / "model.keras")
    in_keras = replace(open_model(folder), network=lambda given: model([given[x.name] for x in model.inputs]).numpy())
    np.testing.assert_allclose(reply["probability"], in_keras.answer(body)["probability"], atol=1e-5)
    assert reply["status"] == "ok" and not np.array(reply["probability"])[:, np.array(reply["land"])].any()
    assert np.max(reply["probability"]) > 0.05 and np.any(reply["land"])
    assert (reply["version"], reply["simulated"], reply["valid_date"][::6]) == ("1", True, ["2023-09-24", "2023-09-30"])
    assert reply["lat"] == xr.load_dataset(moved / "build/cubes/A.nc").lat.values.tolist()
    for process in psutil.Process(server.process.pid).children(recursive=True):
        assert not [part.path for part in process.memory_maps() if "tensorflow" in Path(part.path).parts]


def test_a_model_carries_its_signature_example_and_card(server, moved):
    folder = next(moved.glob("mlartifacts/models/*/artifacts"))
    assert (
        "sightings" in (folder / "MLmodel").read_text() and "simulated data" in (folder / "MODEL_CARD.md").read_text()
    )
    assert "habcast" not in (folder / "requirements.txt").read_text()
    assert server.post("/invocations", json=json.loads((folder / "serving_input_example.json").read_text())).is_success


def spoiled(values, value):
    values = np.array(values, object)
    values[3, 4, 5] = value
    return values.tolist()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("sightings", None, "Missing input: sightings"),
        (SST, lambda x: (np.array(x) + 273.15).tolist(), "Send it in degC"),
        (SST, lambda x: x[1:], "must have the shape (14, 12, 13)"),
        (SST, lambda x: [*x[1:], x[0][1:]], "must have the shape"),
        (SST, lambda x: 25, "must have the shape"),
        *((SST, lambda x, bad=bad: spoiled(x, bad), "neither a finite number nor null") for bad in ("25", 10**400)),
        (SST, lambda x: spoiled(x, np.inf), "outside -2..40"),
        ("issue_date", lambda x: "23/09/2023", "issue_date"),
        ("issue_date", lambda x: 20230923, "issue_date must be text"),
        ("sightings", lambda x: [{"date": "yesterday"}], "sightings.0.date"),
        ("sightings", lambda x: [{"date": "2023-09-20", "lat": 127.1, "lon": 34.5}], "sightings.0.lat"),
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


def answer(server, inputs):
    reply = server.post(
        "/invocations", content=json.dumps({"inputs": inputs}), headers={"Content-Type": "application/json"}
    )
    assert reply.is_success, reply.text
    return reply.json()["predictions"]


def flags(reply):
    return [(flag["kind"], flag.get("input")) for flag in reply["flags"]]


def test_unusual_inputs_and_dates_are_flagged(server, body):
    cold = body | {SST: np.full((14, 12, 13), 5).tolist(), "issue_date": "2024-01-15"}
    reply = answer(server, cold | {"sightings": [{"date": "2024-01-15", "bloom": False}]})
    assert flags(reply) == [("unusual input", SST), ("out of season", None)]


def test_a_missing_input_is_flagged(server, body):
    without = {key: value for key, value in body.items() if key != SST}
    for given in (without, body | {SST: None}, body | {SST: np.full((14, 12, 13), None).tolist()}):
        reply = answer(server, given)
        assert (reply["status"], flags(reply)) == ("ok", [("missing input", SST)])


@pytest.mark.parametrize(
    "change",
    [
        lambda body: {SST: spoiled(body[SST], None)},
        lambda body: {SST: spoiled(body[SST], np.nan)},
        lambda body: {"issue_date": "2023-09-23T06:00+09:00"},
        lambda body: {"air_temperature": "not used"},
    ],
    ids=["null", "NaN", "time of day", "unused variable"],
)
def test_an_honest_request_is_answered(server, body, change):
    assert answer(server, body | change(body)) == answer(server, body)


def test_a_later_sighting_is_set_aside_and_half_a_position_takes_low_away(server, body):
    def with_sighting(**sighting):
        return answer(server, body | {"sightings": [*body["sightings"], sighting]})

    sound, later = answer(server, body), with_sighting(date="2023-09-24", lat=34.4, lon=127.1)
    assert (later["probability"], flags(later)) == (sound["probability"], [("set aside", None)])
    half = with_sighting(date="2023-09-20", lat=34.5)
    at_sea = np.array(half["probability"], float)[:, ~np.array(half["land"])]
    assert (half["status"], flags(half)) == ("doubted", [("unplaced bloom", None)])
    assert np.isnan(at_sea).any() and np.nanmin(at_sea) >= 0.05
