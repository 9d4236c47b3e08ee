"""A bundle as an MLflow model, with its signature, example, requirements and the code that serves it."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, Schema, TensorSpec
from mlflow.types.schema import AnyType, Array, Object, Property

from habcast.files import read_json
from habcast.registry.bundle import About
from habcast.workspace import PACKAGE

# habcast itself is on no index, so its code travels in the model.
REQUIREMENTS = ("mlflow", "numpy", "onnxruntime", "pydantic", "scipy")


def log_bundle(bundle: Path, about: About, run_id: str) -> str:
    """The logged model's id."""
    example = read_json(bundle.with_name("example.json"))
    if about.recipe == "paper":
        example = {name: np.array(values) for name, values in example.items()}
    with tempfile.TemporaryDirectory() as scratch, mlflow.start_run(run_id):
        code = Path(scratch) / "habcast"
        shutil.copytree(PACKAGE, code, ignore=shutil.ignore_patterns("__pycache__"))
        return mlflow.pyfunc.log_model(
            name=about.name,
            loader_module="habcast.registry.served",
            data_path=str(bundle),
            code_paths=[str(code)],
            signature=signature(about),
            input_example=example,
            pip_requirements=[f"{package}=={version(package)}" for package in REQUIREMENTS],
        ).model_id


def signature(about: About) -> ModelSignature:
    design, text, number = about.design, DataType.string, DataType.double
    cube = Array(Array(Array(number)))
    outputs: dict[str, Any] = {"model": text, "version": text, "simulated": DataType.boolean, "probability": cube}
    outputs |= {"lat": Array(number), "lon": Array(number), "land": Array(Array(DataType.boolean))}
    outputs |= {"flags": Array(AnyType())}
    inputs: list[Any] = [TensorSpec(np.dtype("f8"), (-1, *about.box.shape), name) for name in design.inputs]
    if about.recipe == "forecast":
        optional = dict.fromkeys(("lat", "lon", "cells_per_litre", "weight"), number) | {"bloom": DataType.boolean}
        point = Object(
            [Property("date", text), *(Property(key, kind, required=False) for key, kind in optional.items())]
        )
        inputs = [ColSpec(text, "issue_date"), ColSpec(Array(point), "sightings")]
        inputs += [ColSpec(cube, name) for name in design.inputs]
        outputs |= {"issue_date": text, "lead_days": Array(DataType.long), "valid_date": Array(text)}
        outputs |= {"warning_threshold": Array(number)}
    result = ModelSignature(Schema(inputs), Schema([ColSpec(kind, name) for name, kind in outputs.items()]))
    # MLflow hands such a model the JSON as it came. Its own checks are slower than ours and do not name the input.
    result._is_signature_from_type_hint = True
    return result
