import pytest
from mlflow.models import ModelSignature
from mlflow.pyfunc import scoring_server
from mlflow.types import ColSpec, Schema

from habcast.errors import HabcastError
from habcast.serving.mlflow_internals import guard_requests, pass_json_through


def test_a_hook_that_mlflow_has_dropped_stops_habcast(monkeypatch):
    monkeypatch.delattr(scoring_server, "invocations")
    with pytest.raises(HabcastError, match="its handler of requests"):
        guard_requests(lambda body, content_type, handle: handle())
    monkeypatch.setattr("mlflow.models.Model.to_dict", lambda model: {})
    with pytest.raises(HabcastError, match="how it marks signatures"):
        pass_json_through(ModelSignature(Schema([ColSpec("double")])))
