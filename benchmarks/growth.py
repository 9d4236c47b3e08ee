"""`dvc repro` on a small simulated study, then at ten times the days, the domains and the sightings in turn.

Memory is the peak of all the pipeline's processes together. The coastline is ready beforehand.
"""

import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from habcast.workspace import Workspace
from tests.support import SMALL, edit_params, run

CASES = {
    "base": {},
    "days": {"study.years": list(range(1994, 2024)), "forecast.test_from": 2014},
    "domains": {
        "grid.north": 35.0723,
        "grid.south": 33.7763,
        "grid.west": 126.4203,
        "grid.east": 129.0273,
        "domains": {
            f"T{row}{column}": {"south": 33.7763 + 0.216 * row, "west": 126.8823 + 0.396 * column}
            for row in range(4)
            for column in range(5)
        },
    },
    "sightings": {},
}


def measure() -> dict[str, float]:
    results = {}
    for case, changes in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder) / "workspace"
            run(folder, "habcast", "init", root)
            edit_params(root, SMALL | changes)
            run(root, "habcast", "simulate")
            if case == "sightings":
                _multiply_points(Workspace.open(root))
            results[f"growth_{case}_seconds"], results[f"growth_{case}_gigabytes"] = _repro(root)
        results[f"growth_{case}"] = results[f"growth_{case}_seconds"] / results["growth_base_seconds"]
    return results


def _multiply_points(workspace: Workspace) -> None:
    (path,), random = (workspace.data / "sightings").iterdir(), np.random.default_rng(0)

    def scatter(point: re.Match[str]) -> str:
        around = np.array(point.groups(), float) + random.normal(0, 0.01, (10, 2))
        return ",".join(f"[{lon:.5f},{lat:.5f}]" for lon, lat in around)

    table = pd.read_csv(path, dtype=str)
    table["좌표"] = table["좌표"].str.replace(r"\[([\d.]+),([\d.]+)\]", scatter, regex=True)
    table.to_csv(path, index=False)


def _repro(root: Path) -> tuple[float, float]:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(["dvc", "repro", "--quiet"], cwd=root, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(part.memory_info().rss for part in (process, *process.children(recursive=True))))
        time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e9
