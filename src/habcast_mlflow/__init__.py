"""An MLflow plugin that finds a workspace's models from any folder.

A workspace's store holds paths relative to its own folder, so that it can be moved. MLflow would look for them in the
working folder. This package is apart from `habcast`, so that a served model still imports the code that it carries.
"""

from pathlib import Path

from mlflow.environment_variables import MLFLOW_ENABLE_WORKSPACES
from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore
from mlflow.store.model_registry.sqlalchemy_workspace_store import WorkspaceAwareSqlAlchemyStore

RELATIVE = "mlartifacts/"


class AnchoredStore(SqlAlchemyStore):
    def get_model_version_download_uri(self, name: str, version: str) -> str:
        location = super().get_model_version_download_uri(name, version)
        if not location.startswith(RELATIVE):
            return location
        return str(Path(self.engine.url.database).resolve().parent / location)


def sqlite_store(store_uri: str, **_: object) -> SqlAlchemyStore:
    return (WorkspaceAwareSqlAlchemyStore if MLFLOW_ENABLE_WORKSPACES.get() else AnchoredStore)(store_uri)
