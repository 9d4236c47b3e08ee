"""`python -m benchmarks [NAME ...]` measures ratios and adds them to benchmarks/results.json."""

import os
import sys
from importlib import import_module
from pathlib import Path

from habcast.files import read_json, write_json

DEFAULT = ("grib", "epoch", "serve", "search")
RESULTS = Path(__file__).with_name("results.json")

if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name in sys.argv[1:] or DEFAULT:
        measured = {key: round(float(value), 4) for key, value in import_module(f"benchmarks.{name}").measure().items()}
        write_json(RESULTS, (read_json(RESULTS) if RESULTS.exists() else {}) | measured)
        print(measured, flush=True)
