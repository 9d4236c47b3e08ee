"""Running real commands and servers from tests and benchmarks."""

import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress

import httpx
import numpy as np
import pytest
from dpath import new

from habcast.setup.create import round_trip

SMALL = {
    "study.years": [2021, 2022, 2023],
    "study.months": [9],
    "grid.east": 128.0043,
    "domains": {
        "A": {"name": "Goheung", "south": 34.3433, "west": 126.9483},
        "B": {"name": "Yeosu", "south": 34.4243, "west": 127.5093},
    },
    "forecast.test_from": 2023,
    "forecast.trials": 2,
    "forecast.members": 2,
    "forecast.epochs": [6],
    "paper.layers": [1, 2],
    "paper.epochs": [5, 10],
}
# The least that still trains: bloom records alone, one domain and one network.
TINY = {
    "study.years": [2020, 2021, 2022],
    "grid.east": 128.0043,
    "domains": {"B": {"name": "Yeosu", "south": 34.4243, "west": 127.5093, "tune": False}},
    "inputs": [],
    "sources": {"reports": {"kind": "sightings", "files": "sightings/*"}},
    "forecast.inputs": [],
    "forecast.test_from": 2022,
    "forecast.trials": 1,
    "forecast.members": 1,
}


def edit_params(root, changes):
    yaml = round_trip()
    params = yaml.load(root / "params.yaml")
    for path, value in changes.items():
        new(params, path, value, separator=".")
    yaml.dump(params, root / "params.yaml")


def run(folder, *command, fails=False, **options):
    """The command's standard output, or its error output if it is meant to fail."""
    result = subprocess.run(
        list(map(str, command)), cwd=folder, capture_output=True, text=True, timeout=2400, **options
    )
    assert bool(result.returncode) == fails, result.stdout + result.stderr
    return result.stderr if fails else result.stdout


def repro(root, *options, **more):
    """The stages that ran, besides `code`, which always does."""
    return re.findall(r"Running stage '(?!code')(.*)'", run(root, "dvc", "repro", *options, **more))


def aliases(root, domain):
    """As the store has them, read without MLflow, whose plugin would bring them up to date."""
    with closing(sqlite3.connect(root / "mlflow.db")) as database:
        query = "SELECT alias, version FROM registered_model_aliases WHERE name = ?"
        return dict(database.execute(query, [f"habcast-demo-{domain}"]))


def commit(root, message):
    run(root, "git", "add", "--all")
    run(root, "git", "commit", "--message", message)


def program(name):
    return shutil.which(name) or pytest.skip(f"there is no {name} on PATH")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def started(folder, *command, ready=lambda: True, **options):
    """A command in the background, once `ready()`. It and its children are killed afterwards."""
    with tempfile.TemporaryFile("w+") as log:
        command = list(map(str, command))
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, start_new_session=True, **options)
        try:
            deadline = time.monotonic() + 300
            while not ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise AssertionError(f"{command} did not get ready")
                time.sleep(0.02)
            yield process
        except Exception as error:
            log.seek(0)
            error.add_note(f"{command} wrote:\n{log.read()[-3000:]}")
            raise
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(folder, model, mlflow="mlflow"):
    """An HTTP client for `mlflow models serve`. Its `process` is the server."""
    port = free_port()
    command = mlflow, "models", "serve", "-m", model, "--env-manager", "local", "--port", port
    environment = os.environ | {"PATH": f"{os.path.dirname(mlflow) or '.'}{os.pathsep}{os.environ['PATH']}"}  # noqa: PTH120
    with (
        started(folder, *command, ready=lambda: listening(port), env=environment) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        client.process = process
        yield client


def served_as_keras(root, study, domain, day):
    """A paper champion's answer to `habcast request`, checked against its Keras model."""
    from habcast.recipes.runtime import keras

    body = json.loads(run(root, "habcast", "request", "--domain", domain, "--date", day))
    with serving(root, f"models:/habcast-{study}-{domain}@champion") as client:
        reply = client.post("/invocations", json=body).json()["predictions"]
    model = keras.saving.load_model(root / f"build/models/{domain}/bundle/model.keras")
    expected = model(np.stack(list(body["inputs"].values()), axis=-1)).numpy()[..., 0]
    np.testing.assert_allclose(reply["probability"], expected, atol=1e-5)
    assert expected.max() > 0
    return reply
