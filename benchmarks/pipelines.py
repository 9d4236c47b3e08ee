"""Whole pipelines, against the release. Both sides run the same commands on the same files."""

from collections.abc import Callable
from pathlib import Path

from benchmarks import enlarge
from benchmarks.results import Result
from benchmarks.sides import RELEASE, TODAY, Side, release, scratch
from benchmarks.studies import copy_of, train
from habcast.files import read_json
from tests.support import edit_params

# South-west corners on Korea's lattice. Like its own three domains, each is coastal water that has had blooms.
FURTHER_DOMAINS = {
    "D": (34.5593, 127.7403),
    "E": (34.5053, 128.1363),
    "F": (34.6673, 128.3673),
    "G": (34.3163, 127.2453),
    "H": (34.5863, 127.4433),
}


def against_release(key: str, seconds: Callable[[Side], float]) -> list[Result]:
    earlier = release()
    return [Result(key, seconds(TODAY), seconds(earlier), f"release {RELEASE}")]


def demo() -> list[Result]:
    def seconds(side: Side) -> float:
        with scratch() as folder:
            side.run(folder, "habcast", "init", root := folder / "demo")
            return side.run(root, "make", "--file", side.checkout / "Makefile", "--old-file", "install", "run").seconds

    return against_release("demo", seconds)


def first_run(study: str) -> list[Result]:
    return against_release(study, lambda side: train(side, study).seconds)


def domain() -> list[Result]:
    """Adding five domains, less adding one, leaves four domains without what every run costs."""
    names = list(FURTHER_DOMAINS)

    def adding(side: Side, added: list[str]) -> float:
        with copy_of(side, "korea") as root:
            side.run(root, "dvc", "status")
            corners = {name: dict(zip(("south", "west"), FURTHER_DOMAINS[name], strict=True)) for name in added}
            edit_params(root, {f"domains.{name}": corner for name, corner in corners.items()})
            seconds = side.run(root, "dvc", "repro").seconds
            assert all((root / "build/models" / name).is_dir() for name in added)
            return seconds

    return against_release("domain", lambda side: (adding(side, names) - adding(side, names[:1])) / (len(names) - 1))


def new_season() -> list[Result]:
    def seconds(side: Side) -> float:
        with copy_of(side, "korea") as root:
            for command in ("dvc status", "habcast stage ingest", "dvc checkout --force build/ingested"):
                side.run(root, *command.split())
            enlarge.add_korean_season(root)
            cost = side.run(root, "dvc", "repro")
            assert enlarge.NEW_SEASON in _seasons(root)
            return cost.seconds

    return against_release("new_season", seconds)


def _seasons(root: Path) -> list[int]:
    return read_json(root / "build/models/A/bundle/model.json")["seasons"]
