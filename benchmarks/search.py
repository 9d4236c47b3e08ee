"""The paper's 54 settings as whole processes: our search and its logging, against one `model.fit` per setting.

Ours starts with no cache and no MLflow store. Neither side exports a model.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure() -> dict[str, float]:
    from benchmarks.workload import ROOT, paper_workspace, seconds

    with tempfile.TemporaryDirectory() as folder:
        workspace = paper_workspace(Path(folder))
        ours = seconds(ROOT, sys.executable, "-m", "benchmarks.search", folder)
        data = sorted((workspace.cache / "fits/domains").glob("*.npz"))
        assert len(data) == 3
        print(f"search: ours took {ours:.1f} s. The stock way takes ten minutes or more.", flush=True)
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "benchmarks.stock", "search", *data], cwd=ROOT, check=True, capture_output=True
        )
        stock = time.perf_counter() - start
    return {"search": stock / ours, "search_seconds": ours, "search_stock_seconds": stock}


if __name__ == "__main__":
    from habcast.garbage import collect_seldom

    collect_seldom()  # as the habcast command does
    from habcast.recipes.jobs import load_tensorflow
    from habcast.recipes.paper.search import search_domains
    from habcast.workers import workers
    from habcast.workspace import Workspace

    workspace = Workspace.open(Path(sys.argv[1]))
    with workers(workspace.params.compute, prepare=load_tensorflow) as executor:
        list(search_domains(workspace, executor, list(workspace.params.domains)))
