"""Tell DVC which code is installed. It lies outside the workspace, where no stage could depend on it."""

from pathlib import Path

from habcast.files import write_text
from habcast.fingerprints import REGISTER, STEPS, code_through
from habcast.tracking.experiments import dvc_experiment

FOLDER = "build/code"
EXPERIMENT = " in an experiment"


def code(root: Path) -> None:
    """An experiment is marked, so that `register` is out of date for the `dvc repro` that adopts it."""
    for step in STEPS:
        mark = EXPERIMENT if step == REGISTER and dvc_experiment() else ""
        write_text(root / FOLDER / step, f"{code_through(step)}{mark}\n")


def holds_experiment(root: Path) -> bool:
    """Whether the workspace's outputs are those of an experiment that has not been adopted."""
    return (path := root / FOLDER / REGISTER).exists() and EXPERIMENT in path.read_text()
