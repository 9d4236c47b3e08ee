"""The loader that `mlflow models serve` calls. Nothing here imports TensorFlow or unpickles anything."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE

from habcast.errors import HabcastError
from habcast.serving.bundle import open_model
from habcast.serving.history import one_thread
from habcast.serving.mlflow_internals import guard_requests
from habcast.serving.model import Model

MAX_BYTES = 32 * 2**20
MAX_BRACKETS = 500_000  # an empty object takes three bytes to send and seventy to hold


class Refusal(MlflowException):
    """A 400. MLflow would put the whole request in front of the message, so the reply keeps the first wording."""

    def __init__(self, message: str) -> None:
        super().__init__(message, error_code=INVALID_PARAMETER_VALUE)
        self.reply = json.dumps({"error_code": self.error_code, "message": message})

    def serialize_as_json(self) -> str:
        return self.reply


class Served:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, model_input: Any, params: Any = None) -> dict[str, Any]:
        try:
            return self.model.answer(model_input)
        except HabcastError as error:
            raise Refusal(str(error)) from None


def _load_pyfunc(path: str) -> Served:
    if guard_requests(_checked):
        one_thread()  # for good, so that a request that ends cannot lift the limit from one that is running
    return Served(open_model(Path(path)))


def _checked(body: bytes, content_type: str, handle: Callable[[], Any]) -> Any:
    """MLflow's handler has no size limit, and answers 500 to some bodies that it cannot parse."""
    if len(body) > MAX_BYTES:
        raise Refusal(f"The request has {len(body):,} bytes, and the limit is {MAX_BYTES:,}.")
    if len(body) > MAX_BRACKETS and sum(map(body.count, (b"{", b"["))) > MAX_BRACKETS:
        raise Refusal(f"The request has over {MAX_BRACKETS:,} objects and arrays.")
    if not content_type.startswith("application/json"):
        raise Refusal("Send JSON, with the header Content-Type: application/json.")
    try:
        return handle()
    except (RecursionError, ValueError) as error:
        raise Refusal("The body is not JSON that can be read: it nests too deeply, or a number is too long.") from error
