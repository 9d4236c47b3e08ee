"""What DVC tells a stage of the experiment that it runs in."""

import os
from pathlib import Path

from habcast.fingerprints import REGISTER

CODE = "build/code"  # the fingerprints, of which the last also says whether an experiment made the outputs
EXPERIMENT = " in an experiment"


def dvc_experiment() -> str:
    """The name of the running `dvc exp run`, or nothing."""
    return os.environ.get("DVC_EXP_NAME", "")


def home(root: Path) -> Path:
    """The workspace whose store is used. A queued experiment runs in a copy that is thrown away."""
    return Path(os.environ.get("DVC_ROOT", root)) if dvc_experiment() else root


def holds_experiment(root: Path, mark: str = EXPERIMENT) -> bool:
    """Whether the outputs are those of an experiment that has not been adopted, with `mark` noted of it."""
    return (path := root / CODE / REGISTER).exists() and mark in path.read_text()
