"""The workspace's MLflow store."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from habcast.errors import HabcastError
from habcast.files import atomic
from habcast.workspace import Workspace

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"


def remote_uri(workspace: Workspace) -> str:
    return workspace.params.compute.tracking_uri


def tracking_uri(workspace: Workspace) -> str:
    return remote_uri(workspace) or f"sqlite:///{workspace.root / DATABASE}"


@contextmanager
def open_store(workspace: Workspace) -> Iterator[MlflowClient]:
    """A client that can also log artifacts. Their paths are relative, so the workspace becomes the working folder."""
    with read_store(workspace) as client, chdir(workspace.root):
        Path(ARTIFACTS).mkdir(exist_ok=True)
        if remote_uri(workspace):
            Path(DATABASE).touch()  # DVC expects both of the register stage
        # `mlflow run` names its own run and experiment, which the stages' runs must not resume.
        for name in ("MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID"):
            os.environ.pop(name, None)
        mlflow.set_tracking_uri(tracking_uri(workspace))
        mlflow.set_registry_uri(tracking_uri(workspace))
        yield client


@contextmanager
def read_store(workspace: Workspace) -> Iterator[MlflowClient]:
    """A client for versions and aliases, with other habcast commands kept waiting. The process is left as it is."""
    workspace.cache.mkdir(exist_ok=True)
    database, uri = workspace.root / DATABASE, tracking_uri(workspace)
    with FileLock(workspace.cache / "store.lock"):
        if not remote_uri(workspace) and (not database.exists() or not database.stat().st_size):
            _create(database)
        try:
            yield MlflowClient(uri, uri)
        except (MlflowException, sqlite3.Error) as error:
            raise HabcastError(
                f"The MLflow store failed: {str(error).splitlines()[0][:300]}\n"
                "Check that it can be reached and that the disk has room, then run again."
            ) from error


def _create(database: Path) -> None:
    """MLflow builds a store in many steps, and a kill between them would leave one that it refuses to open."""
    from mlflow.store.db.utils import _initialize_tables
    from sqlalchemy import create_engine, event

    with atomic(database) as path:
        engine = create_engine(f"sqlite:///{path}")
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = OFF"))
        _initialize_tables(engine)
        engine.dispose()


def experiment(workspace: Workspace, client: MlflowClient) -> str:
    name = f"habcast-{workspace.params.study.name}"
    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "deleted":
        client.restore_experiment(found.experiment_id)
    number = found.experiment_id if found else client.create_experiment(name)
    if not remote_uri(workspace) and not (found and found.artifact_location == ARTIFACTS):
        # MLflow makes every location absolute, which would tie the models to this folder's present path.
        with closing(sqlite3.connect(workspace.root / DATABASE, timeout=60)) as connection, connection:
            connection.execute("UPDATE experiments SET artifact_location = ? WHERE name = ?", (ARTIFACTS, name))
    return number
