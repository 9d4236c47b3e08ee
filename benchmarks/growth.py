"""The first `dvc repro` and one forecast of a real study, and then of ten times that study in one way."""

from pathlib import Path

from benchmarks import enlarge
from benchmarks.mornings import COMPLETE, PARTIAL
from benchmarks.results import Growth, Result
from benchmarks.sides import TODAY, Cost, scratch
from benchmarks.studies import copy_of, create, training_cost

STUDIES = {"korea": ("korea", "2019-09-02"), "scotland": ("scotland-toxin", "2022-07-20")}  # with a day to forecast
CASES = {
    ("scotland", "sites"): enlarge.scottish_sites,
    ("scotland", "coast"): enlarge.coast,
    ("scotland", "stations"): enlarge.scottish_stations,
    ("scotland", "seasons"): enlarge.scottish_seasons,
    ("korea", "sites"): enlarge.korean_sites,
    ("korea", "stations"): enlarge.korean_stations,
    ("korea", "coast"): enlarge.coast,
    ("korea", "seasons"): enlarge.korean_seasons,
}


def measure(name: str, way: str) -> list[Result]:
    study, day = STUDIES[name]
    with copy_of(TODAY, study) as root:
        real = _with_forecast(training_cost(TODAY, study), root, day)
    with scratch() as folder:
        create(TODAY, study, root := folder / study)
        CASES[name, way](root)
        large = _with_forecast(TODAY.run(root, "dvc", "repro"), root, day)
    memory = {"gigabytes": large.gigabytes, "against_gigabytes": real.gigabytes}
    return [Growth(f"growth_{name}_{way}", large.seconds, real.seconds, f"{study} as it is", details=memory)]


def _with_forecast(training: Cost, root: Path, day: str) -> Cost:
    forecast = TODAY.run(root, "habcast", "forecast", "--date", day, exits=(COMPLETE, PARTIAL))
    return Cost(training.seconds + forecast.seconds, max(training.gigabytes, forecast.gigabytes))
