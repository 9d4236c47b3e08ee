"""`habcast forecast` for Korea's 208 farms, against the release."""

import statistics
from pathlib import Path

import pandas as pd

from benchmarks.pipelines import against_release
from benchmarks.results import Result
from benchmarks.sides import Side
from benchmarks.studies import copy_of

SEASON = "2019-07-01", "2019-10-31"  # the one with the most blooms
WARM_UP, MORNINGS = "2018-08-01", ("2019-09-02", "2019-09-03", "2019-09-04")
COMPLETE, PARTIAL = 0, 3


def _forecast(side: Side, root: Path, day: str, *options: str) -> float:
    command = "habcast", "forecast", "--sites", "data/farms.csv", "--date", day, *options
    return side.run(root, *command, exits=(COMPLETE, PARTIAL)).seconds


def replay() -> list[Result]:
    def seconds(side: Side) -> float:
        with copy_of(side, "korea") as root:
            _forecast(side, root, WARM_UP)
            taken = _forecast(side, root, SEASON[0], "--through", SEASON[1])
            for day in pd.date_range(*SEASON):
                assert (root / f"forecasts/{day:%Y-%m-%d}/forecast.nc").exists(), f"{side.name} did not issue {day}"
            return taken

    return against_release("replay", seconds)


def morning() -> list[Result]:
    def seconds(side: Side) -> float:
        with copy_of(side, "korea") as root:
            _forecast(side, root, WARM_UP)
            return statistics.median(_forecast(side, root, day) for day in MORNINGS)

    return against_release("morning", seconds)
