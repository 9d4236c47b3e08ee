"""A bundle as an MLflow model, with its signature, example, requirements and the code that serves it."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, Schema
from mlflow.types.schema import AnyType, Array

from habcast.serving.mlflow_internals import pass_json_through
from habcast.serving.model import Model
from habcast.workspace import PACKAGE

# habcast itself is on no index, so its code travels in the model.
REQUIREMENTS = (
    "mlflow",
    "numpy",
    "onnxruntime",
    "pandas",
    "pydantic",
    "rapidfuzz",
    "scipy",
    "shapely",
    "threadpoolctl",
)


def log_bundle(bundle: Path, model: Model, run_id: str) -> str:
    """The logged model's id."""
    with tempfile.TemporaryDirectory() as scratch, mlflow.start_run(run_id):
        code = Path(scratch) / "habcast"
        shutil.copytree(PACKAGE, code, ignore=shutil.ignore_patterns("__pycache__"))
        return mlflow.pyfunc.log_model(
            name=model.about.name,
            tags=model.about.lineage,
            loader_module="habcast.serving.loader",
            data_path=str(bundle),
            code_paths=[str(code)],
            signature=signature(model),
            input_example=model.example(),
            pip_requirements=[f"{package}=={version(package)}" for package in REQUIREMENTS],
        ).model_id


def signature(model: Model) -> ModelSignature:
    text, number = DataType.string, DataType.double
    cube = Array(Array(Array(number)))
    outputs: dict[str, Any] = {"model": text, "version": text, "simulated": DataType.boolean, "probability": cube}
    outputs |= {"lat": Array(number), "lon": Array(number), "land": Array(Array(DataType.boolean))}
    inputs, own = model.schemas()
    outputs |= {"flags": Array(AnyType()), **own}
    result = ModelSignature(Schema(inputs), Schema([ColSpec(kind, name) for name, kind in outputs.items()]))
    pass_json_through(result)
    return result
