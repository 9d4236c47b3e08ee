"""The plugin's registry store. It stands apart, because importing it starts MLflow."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from mlflow.environment_variables import MLFLOW_ENABLE_WORKSPACES
from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore
from mlflow.store.model_registry.sqlalchemy_workspace_store import WorkspaceAwareSqlAlchemyStore

from habcast_mlflow import ARTIFACTS, DATABASE, LEDGER, LOCK, RECORDED, digest


class AnchoredStore(SqlAlchemyStore):
    @property
    def database(self) -> Path:
        return Path(self.engine.url.database or "").resolve()

    def get_model_version_download_uri(self, name: str, version: str) -> str:
        location = super().get_model_version_download_uri(name, version)
        return str(self.database.parent / location) if location.startswith(f"{ARTIFACTS}/") else location


def open_sqlite(store_uri: str) -> SqlAlchemyStore:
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
