"""One trained paper network behind `mlflow models serve`: as registered, against MLflow's TensorFlow flavour.

Each request is one day of the 18 inputs, over a kept-alive connection. Memory is that of the process that answers.
"""

import json
import statistics
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import psutil
import xarray as xr

from benchmarks.workload import ROOT, paper_workspace
from habcast.files import write_json
from habcast.observations.checked import Checker
from tests.support import run, serving

REQUESTS = 300


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        domains = {"A": {"south": 34.3433, "west": 126.9483}}
        workspace = paper_workspace(root, {"domains": domains, "paper.layers": [3], "paper.epochs": [50]})
        write_json(workspace.pool / "pool.json", {})
        empty = Checker(workspace, workspace.ingested, workspace.checked)  # the report reads the checked records
        empty.store(empty.observations(), empty.readings())
        for stage in ("search", "evaluate", "register"):
            run(root, "habcast", "stage", stage)
        day = xr.load_dataset(workspace.cube("A")).isel(time=[0])
        fields = {name: day[name].values.astype("U15").astype(float) for name in workspace.params.inputs}
        stacked = np.stack(list(fields.values()), axis=-1)
        np.save(root / "example.npy", stacked.astype("f4"))
        keras_file = workspace.model("A") / "bundle/model.keras"
        run(ROOT, sys.executable, "-m", "benchmarks.stock", "save", keras_file, root / "example.npy", root / "stock")

        named = {name: values.tolist() for name, values in fields.items()}
        ours, our_memory, answer = _time(root, "models:/habcast-demo-A@champion", named)
        stock, stock_memory, expected = _time(root, "stock", stacked.tolist())
    np.testing.assert_allclose(answer["probability"], np.array(expected)[..., 0], atol=1e-5)
    return {
        "serve": stock / ours,
        "serve_memory": stock_memory / our_memory,
        "serve_seconds": ours,
        "serve_stock_seconds": stock,
        "serve_megabytes": our_memory / 1e6,
        "serve_stock_megabytes": stock_memory / 1e6,
    }


def _time(root: Path, model: str, inputs: object) -> tuple[float, int, dict]:
    body, times = json.dumps({"inputs": inputs}, separators=(",", ":")).encode(), []
    with serving(root, model) as client:
        connection = HTTPConnection(client.base_url.host, client.base_url.port)
        for _ in range(REQUESTS):
            start = time.perf_counter()
            connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
            reply = connection.getresponse().read()
            times.append(time.perf_counter() - start)
        memory = max(child.memory_info().rss for child in psutil.Process(client.process.pid).children(recursive=True))
    return statistics.median(times), memory, json.loads(reply)["predictions"]
