"""A model as a folder that needs neither TensorFlow nor a workspace: `model.onnx`, `model.json` and `arrays.npz`.

The model of the whole coast has a second network, `areas.onnx`.
"""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as onnx_errors

from habcast.errors import HabcastError
from habcast.evidence.rules import RECENT_DAYS, WEEKLY_RECENT_DAYS
from habcast.files import read_json
from habcast.serving.model import FORMAT, About, Model, Network
from habcast.targets import COAST

DAMAGE = (OSError, ValueError, KeyError, EOFError, BadZipFile)
ONNX_DAMAGE = (onnx_errors.Fail, onnx_errors.InvalidArgument, onnx_errors.InvalidProtobuf, onnx_errors.NoSuchFile)


def open_model(folder: Path) -> Model:
    try:
        about = read_about(folder)
        with np.load(folder / "arrays.npz") as stored:
            arrays = dict(stored)
        networks = _network(folder / "model.onnx"), _network(folder / "areas.onnx") if _has_areas(about) else None
    except (*DAMAGE, *ONNX_DAMAGE) as error:
        raise HabcastError(f"The model in {folder} is damaged: {str(error).splitlines()[0][:200]}") from error
    return _kind(about)(about, arrays, *networks)


def _kind(about: About) -> type[Model]:
    """A server imports the code of its own model alone, which saves it memory."""
    if about.programme:
        from habcast.serving.station_model import StationModel

        return StationModel
    if about.recipe == "paper":
        from habcast.serving.paper_model import PaperModel

        return PaperModel
    from habcast.serving.forecast_model import ForecastModel

    return ForecastModel


def _has_areas(about: About) -> bool:
    """Before format 2, a user could give a domain of their own this name."""
    return about.domain == COAST and about.format > 1 and not about.programme


def _network(path: Path) -> Network:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the network is too small to repay waking a thread pool
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    names = [tensor.name for tensor in session.get_inputs()]
    return lambda inputs: session.run(None, {name: inputs[name] for name in names})[0]


def read_about(folder: Path) -> About:
    stored = read_json(folder / "model.json")
    if stored["format"] > FORMAT:
        raise HabcastError(f"{folder} holds a model of format {stored['format']}. Upgrade habcast to open it.")
    return About.model_validate(_from_format_1(stored) if stored["format"] == 1 else stored)


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Such a model carries no rules, and does not say which inputs it uses."""
    design = stored["design"]
    sampled = bool(design["threshold"])
    rules = {"region": design["region"], "species": stored["species"], "sampled": sampled}
    rules |= {"level": design["threshold"] or 0, "recent_days": WEEKLY_RECENT_DAYS if sampled else RECENT_DAYS}
    return stored | {"rules": rules, "uses": design["inputs"], "fill_days": 3}
