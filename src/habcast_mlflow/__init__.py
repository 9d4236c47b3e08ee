"""An MLflow plugin that finds a workspace's models from any folder, as the present commit lists them.

A workspace's store holds paths relative to its own folder, so that it can be moved. MLflow would look for them in the
working folder. This package is apart from `habcast`, so that a served model still imports the code that it carries.
"""

import hashlib
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow.environment_variables import MLFLOW_ENABLE_WORKSPACES
from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore
from mlflow.store.model_registry.sqlalchemy_workspace_store import WorkspaceAwareSqlAlchemyStore

DATABASE, ARTIFACTS, LEDGER, LOCK = "mlflow.db", "mlartifacts", "registry.json", ".cache/store.lock"
RECORDED = "recorded"  # a tag of each registered model: the digest of the ledger's entry that it last agreed with


def digest(entry: Any) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()[:20]


class AnchoredStore(SqlAlchemyStore):
    @property
    def database(self) -> Path:
        return Path(self.engine.url.database or "").resolve()

    def get_model_version_download_uri(self, name: str, version: str) -> str:
        location = super().get_model_version_download_uri(name, version)
        return str(self.database.parent / location) if location.startswith(f"{ARTIFACTS}/") else location


def sqlite_store(store_uri: str, **_: object) -> SqlAlchemyStore:
    if MLFLOW_ENABLE_WORKSPACES.get():
        return WorkspaceAwareSqlAlchemyStore(store_uri)
    database = (store := AnchoredStore(store_uri)).database
    if database.name == DATABASE and _is_behind(store, database.parent):
        # Any habcast command that reads the registry restores it first.
        command = [sys.executable, "-P", "-c", "from habcast.cli import main; main()", "models", "list"]
        subprocess.run(command, cwd=database.parent, stdout=subprocess.DEVNULL)
    return store


def _is_behind(store: SqlAlchemyStore, root: Path) -> bool:
    """False while habcast holds the store, and where it is not a workspace's or cannot be written."""
    if (root / LEDGER).is_file() and (root / "params.yaml").is_file():
        with suppress(OSError, ValueError, KeyError, TypeError), FileLock(root / LOCK, blocking=False):
            agreed = {
                model.name: model.tags.get(RECORDED) for model in store.search_registered_models(max_results=1000)
            }
            entries = json.loads((root / LEDGER).read_bytes())["models"]
            return any(agreed.get(name) != digest(entries[name]) for name in entries)
    return False
