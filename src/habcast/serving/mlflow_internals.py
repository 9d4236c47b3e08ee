"""All that habcast asks of MLflow's internals, for which it has no public means.

pyproject.toml pins the minor version that these were written for. Each fails if what it relies on has gone.
"""

import inspect
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from http import HTTPStatus
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import Model, ModelSignature
from pydantic_core import from_json, to_json

from habcast.errors import HabcastError

Check = Callable[[bytes, str, Callable[[], Any]], Any]  # a body, its content type, and MLflow's handling of them
HANDLER_TAKES = ["data", "content_type", "model", "input_schema"]


def _require(holds: object, what: str) -> None:
    if not holds:
        raise HabcastError(
            f"MLflow {mlflow.__version__} has changed {what}, which habcast relies on. "
            "Install the MLflow that habcast's or the model's requirements name."
        )


def guard_requests(check: Check) -> bool:
    """In a scoring server, pass each request through `check` before MLflow parses it. Returns whether this is one."""
    if not (server := sys.modules.get("mlflow.pyfunc.scoring_server")):
        return False
    handler: Any = getattr(server, "invocations", None)
    _require(handler and list(inspect.signature(handler).parameters) == HANDLER_TAKES, "its handler of requests")
    if handler.__module__ == __name__:
        return True

    def guarded(data: Any, content_type: str | None, model: Any, input_schema: Any) -> Any:
        def handle(body: Any, predictor: Any) -> Any:
            return handler(body, content_type, predictor, input_schema)

        if not model.loader_module.startswith("habcast."):
            return handle(data, model)
        return check(data, content_type or "", lambda: _with_quick_json(handle, data, model))

    server.invocations = guarded  # type: ignore[attr-defined]
    return True


class _Withholding:
    """A model that keeps its answer from MLflow."""

    def __init__(self, model: Any) -> None:
        self.model, self.metadata, self.answer = model, model.metadata, None

    def predict(self, data: Any, params: Any = None) -> None:
        self.answer = self.model.predict(data, params=params)


def _with_quick_json(handle: Callable[[Any, Any], Any], body: bytes, model: Any) -> Any:
    """MLflow parses a body twice, and writes its reply a number at a time. An unusual body is still left to it."""
    try:
        parsed = from_json(body)
    except ValueError:
        parsed = None
    if not (isinstance(parsed, dict) and parsed.keys() == {"inputs"}):
        return handle(body, model)
    reply = handle(parsed, withholding := _Withholding(model))
    if reply.status != HTTPStatus.OK:
        return reply
    return reply._replace(response=to_json({"predictions": withholding.answer}).decode())


def pass_json_through(signature: ModelSignature) -> None:
    """Have MLflow hand the model the JSON as it came. Its own checks are slower, and do not name the input."""
    signature._is_signature_from_type_hint = True
    _require(Model(signature=signature).to_dict().get("is_signature_from_type_hint"), "how it marks signatures")


def make_location_relative(client: mlflow.MlflowClient, database: Path, experiment: str, location: str) -> None:
    """MLflow makes every location absolute, which would tie the models to the workspace's present path."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        columns = {name for _, name, *_ in connection.execute("PRAGMA table_info(experiments)")}
        _require({"artifact_location", "experiment_id"} <= columns, "its table of experiments")
        change = "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?"
        connection.execute(change, (location, int(experiment)))
    _require(client.get_experiment(experiment).artifact_location == location, "how it locates artifacts")
