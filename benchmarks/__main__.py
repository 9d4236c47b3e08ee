"""`python -m benchmarks [KEY ...]` measures ratios, and adds each to benchmarks/results.json when it has it."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from benchmarks import grib, growth, mornings, pipelines, searches, serve
from benchmarks.results import Result
from benchmarks.sides import FOLDER_VARIABLE, ROOT, TODAY, Unavailable, kept_folder
from habcast.files import read_json, write_json

RESULTS = ROOT / "benchmarks/results.json"
KEYS: dict[str, Callable[[], list[Result]]] = {
    "demo": pipelines.demo,
    "korea": partial(pipelines.first_run, "korea"),
    "florida": partial(pipelines.first_run, "florida"),
    "domain": pipelines.domain,
    "new_season": pipelines.new_season,
    "replay": mornings.replay,
    "morning": mornings.morning,
    "forecast_search": searches.forecast_search,
    "search": searches.search,
    "search_tuned": searches.search_tuned,
    "epoch": searches.epoch,
    "serve": serve.paper,
    "serve_coast": serve.coast,
    "grib": grib.coarse,
    "grib_fine": grib.fine,
}
GROWTH = {f"growth_{study}_{way}": partial(growth.measure, study, way) for study, way in growth.CASES}
ALIASES = {"growth": list(GROWTH), "serve_memory": ["serve"]}


def main(asked: list[str]) -> int:
    keys, known = [key for name in asked or KEYS for key in ALIASES.get(name, [name])], KEYS | GROWTH
    if unknown := [key for key in keys if key not in known]:
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join([*known, *ALIASES])}.")
    commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=ROOT, text=True).strip()
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an install does
    kept_folder().mkdir(parents=True, exist_ok=True)
    failures = 0
    for key in dict.fromkeys(keys):
        print(f"{key}: measuring", flush=True)
        start = time.perf_counter()
        try:
            results = known[key]()
        except Unavailable as error:
            print(f"{key}: not measured, since {error}", flush=True)
            continue
        except (RuntimeError, AssertionError) as error:  # a failed command or check leaves the other keys to run
            print(f"{key}: FAILED. {error}", *getattr(error, "__notes__", []), flush=True)
            failures += 1
            continue
        stamp = {"commit": commit, "date": datetime.now(UTC).isoformat(timespec="minutes")}
        earlier = read_json(RESULTS) if RESULTS.exists() else {}
        write_json(RESULTS, earlier | {result.key: result.as_json() | stamp for result in results})
        print(*results, f"{key}: took {time.perf_counter() - start:.0f} s", sep="\n", flush=True)
    return bool(failures)


if __name__ == "__main__":
    os.environ.update(TODAY.environment)
    with tempfile.TemporaryDirectory(prefix="habcast-bench-") as passing:
        os.environ.setdefault(FOLDER_VARIABLE, passing)
        sys.exit(main(sys.argv[1:]))
