"""A trained network behind `mlflow models serve`: as habcast registers it, against MLflow's TensorFlow flavour.

Requests go one at a time over one connection. Memory is that of the process that answers.
"""

import json
import statistics
import sys
import time
from dataclasses import replace
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.results import Result
from benchmarks.sides import ROOT, TODAY, scratch
from benchmarks.studies import copy_of
from habcast.serving.bundle import open_model
from habcast.serving.request import to_lists
from tests.support import SMALL, edit_params, serving

AGAINST = "MLflow's TensorFlow flavour"
PAPER_REQUESTS, COAST_REQUESTS = 300, 40
DEEPEST_PAPER = {"domains": {"A": SMALL["domains"]["A"]}, "paper.layers": [3], "paper.epochs": [50]}


class Served(NamedTuple):
    seconds: float  # the median
    megabytes: float
    answer: Any


def paper() -> list[Result]:
    with scratch() as folder:
        TODAY.run(folder, "habcast", "init", root := folder / "paper", "--recipe", "paper")
        edit_params(root, SMALL | DEEPEST_PAPER)
        TODAY.run(root, "habcast", "simulate")
        TODAY.run(root, "dvc", "repro")
        ours, stock = _both(root, "demo", "A", _request(root, "A", "2023-09-15"), PAPER_REQUESTS)
    np.testing.assert_allclose(ours.answer["probability"], np.array(stock.answer)[..., 0], atol=1e-4)
    return [
        Result("serve", ours.seconds, stock.seconds, AGAINST),
        Result("serve_memory", ours.megabytes, stock.megabytes, AGAINST, "megabytes"),
    ]


def coast() -> list[Result]:
    with copy_of(TODAY, "korea") as root:
        inputs = _request(root, "coast", "2019-09-02")
        del inputs["areas"], inputs["bulletins"]  # areas have a second network, which the stock side lacks
        ours, stock = _both(root, "korea", "coast", inputs, COAST_REQUESTS)
    sea, maps = ~np.array(ours.answer["land"]), np.array(ours.answer["probability"], float)
    expected = np.moveaxis(stock.answer[0], -1, 0)[: len(maps)]
    np.testing.assert_allclose(maps[:, sea], expected[:, sea], atol=1e-4)
    assert {row["site"] for row in ours.answer["places"]} == {site["name"] for site in inputs["sites"]}
    return [Result("serve_coast", ours.seconds, stock.seconds, AGAINST)]


def _request(root: Path, domain: str, day: str) -> dict[str, Any]:
    return json.loads(TODAY.run(root, "habcast", "request", "--domain", domain, "--date", day).output)["inputs"]


def _both(root: Path, study: str, domain: str, inputs: dict[str, Any], requests: int) -> tuple[Served, Served]:
    """The stock server is sent what our server makes of `inputs` for its network."""
    bundle, shown = root / "build/models" / domain / "bundle", {}
    model = open_model(bundle)
    replace(model, network=lambda arrays: shown.update(arrays) or model.network(arrays)).answer(inputs)
    np.savez(example := root / "example.npz", **shown)
    TODAY.run(ROOT, sys.executable, "-m", "benchmarks.stock", "save", bundle / "model.keras", example, root / "stock")
    tensors = {name: to_lists(values) for name, values in shown.items()}
    return (
        _time(root, f"models:/habcast-{study}-{domain}@champion", inputs, requests),
        _time(root, "stock", tensors if len(tensors) > 1 else tensors["fields"], requests),
    )


def _time(root: Path, model: str, inputs: object, requests: int) -> Served:
    body, times = json.dumps({"inputs": inputs}, separators=(",", ":")).encode(), []
    with serving(root, model) as client:
        connection = HTTPConnection(client.base_url.host, client.base_url.port)
        for _ in range(requests):
            start = time.perf_counter()
            connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
            reply = (response := connection.getresponse()).read()
            times.append(time.perf_counter() - start)
            assert response.status == HTTPStatus.OK, reply[-1000:]
        memory = max(child.memory_info().rss for child in psutil.Process(client.process.pid).children(recursive=True))
    return Served(statistics.median(times), memory / 1e6, json.loads(reply)["predictions"])
