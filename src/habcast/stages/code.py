"""Tell DVC which code is installed. It lies outside the workspace, where no stage could depend on it."""

from pathlib import Path

from habcast.files import write_text
from habcast.fingerprints import REGISTER, STEPS, code_through
from habcast.tracking.experiments import CODE, EXPERIMENT, dvc_experiment, holds_experiment


def code(root: Path) -> None:
    """An experiment is marked, so that `register` is out of date for the `dvc repro` that adopts it."""
    if not dvc_experiment() and holds_experiment(root):
        _keep_aliases(root)
    for step in STEPS:
        mark = _mark(root) if step == REGISTER and dvc_experiment() else ""
        write_text(root / CODE / step, f"{code_through(step)}{mark}\n")


def _mark(root: Path) -> str:
    """It names the registry's entries that the experiment began with."""
    from habcast.tracking.ledger import entry_digests

    return " ".join([EXPERIMENT, *entry_digests(root)])


def _keep_aliases(root: Path) -> None:
    """Opening the models mends a ledger that `dvc exp apply` has put back. Only the mark shows that it has."""
    from habcast.targets import COAST
    from habcast.tracking.store import read_store
    from habcast.tracking.versions import Registered
    from habcast.workspace import Workspace

    with read_store(workspace := Workspace.open(root)) as client:
        for domain in (*workspace.params.domains, COAST):
            Registered(client, workspace, domain)
