"""What DVC tells a stage of the experiment that it runs in."""

import os
from pathlib import Path


def dvc_experiment() -> str:
    """The name of the running `dvc exp run`, or nothing."""
    return os.environ.get("DVC_EXP_NAME", "")


def home(root: Path) -> Path:
    """The workspace whose store is used. A queued experiment runs in a copy that is thrown away."""
    return Path(os.environ.get("DVC_ROOT", root)) if dvc_experiment() else root
