"""The workspace's MLflow store."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from habcast.errors import HabcastError
from habcast.files import atomic
from habcast.serving.mlflow_internals import make_location_relative
from habcast.tracking.experiments import home
from habcast.workspace import Workspace
from habcast_mlflow import ARTIFACTS, DATABASE, LOCK


def remote_uri(workspace: Workspace) -> str:
    return workspace.params.compute.tracking_uri


def tracking_uri(workspace: Workspace) -> str:
    return remote_uri(workspace) or f"sqlite:///{home(workspace.root) / DATABASE}"


@contextmanager
def open_store(workspace: Workspace) -> Iterator[MlflowClient]:
    """A client that can also log artifacts. Their paths are relative, so the workspace becomes the working folder."""
    with read_store(workspace) as client, chdir(home(workspace.root)):
        # `mlflow run` names its own run and experiment, which the stages' runs must not resume.
        for name in ("MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID"):
            os.environ.pop(name, None)
        mlflow.set_tracking_uri(tracking_uri(workspace))
        mlflow.set_registry_uri(tracking_uri(workspace))
        yield client


@contextmanager
def read_store(workspace: Workspace) -> Iterator[MlflowClient]:
    """A client for versions and aliases, with other habcast commands kept waiting. The process is left as it is."""
    root, uri = home(workspace.root), tracking_uri(workspace)
    with FileLock(root / LOCK), store_errors():
        if not remote_uri(workspace) and (not (database := root / DATABASE).exists() or not database.stat().st_size):
            _create(database)
        yield MlflowClient(uri, uri)


@contextmanager
def store_errors() -> Iterator[None]:
    try:
        yield
    except (MlflowException, sqlite3.Error) as error:
        raise HabcastError(
            f"The MLflow store failed: {str(error).splitlines()[0][:300]}\n"
            "Check that it can be reached and that the disk has room, then run again."
        ) from error


def _create(database: Path) -> None:
    """MLflow builds a store in many steps, and a kill between them would leave one that it refuses to open."""
    from sqlalchemy import Engine, event

    def hurry(connection: Any, _: object) -> None:
        connection.execute("PRAGMA synchronous = OFF")

    event.listen(Engine, "connect", hurry)
    try:
        with atomic(database) as path:
            MlflowClient(f"sqlite:///{path}").search_experiments()
    finally:
        event.remove(Engine, "connect", hurry)


def experiment(workspace: Workspace, client: MlflowClient) -> str:
    name = f"habcast-{workspace.params.study.name}"
    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "deleted":
        client.restore_experiment(found.experiment_id)
    number = found.experiment_id if found else client.create_experiment(name)
    if not remote_uri(workspace) and not (found and found.artifact_location == ARTIFACTS):
        make_location_relative(client, home(workspace.root) / DATABASE, number, ARTIFACTS)
    return number
