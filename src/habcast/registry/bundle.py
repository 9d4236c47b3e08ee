"""A model as a folder that needs neither TensorFlow nor a workspace: `model.onnx`, `model.json` and `arrays.npz`."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnxruntime
from pydantic import BaseModel

from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.grid.lattice import Box
from habcast.model.features import Design

FORMAT = 1


class About(BaseModel):
    """model.json. A change to this, to the arrays or to the features needs a new FORMAT that still opens the old."""

    format: int = FORMAT
    recipe: Literal["paper", "forecast"]
    study: str
    domain: str
    species: str
    simulated: bool
    box: Box
    design: Design
    months: list[int]
    seasons: list[int]  # with given positions
    inferred_seasons: list[int]  # with positions read from place names
    last_day: str  # of the labels that it was fitted to
    bounds: dict[str, tuple[float, float]]  # physical ranges
    seen: dict[str, tuple[float, float]]  # ranges in training
    thresholds: list[float]  # per lead
    settings: dict[str, Any]
    key: str
    # Added at registration.
    name: str = ""
    version: str = ""
    lineage: dict[str, str] = {}
    scores: dict[str, Any] = {}


class Bundle:
    def __init__(self, folder: Path) -> None:
        about = read_json(folder / "model.json")
        if about["format"] > FORMAT:
            raise HabcastError(f"{folder} holds a model of format {about['format']}. Upgrade habcast to open it.")
        self.folder, self.about = folder, About.model_validate(about)
        with np.load(folder / "arrays.npz") as stored:
            self.arrays: dict[str, np.ndarray] = dict(stored)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the network is too small to repay waking a thread pool
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])

    @property
    def sea(self) -> np.ndarray:
        return self.arrays["sea_fraction"] > 0

    def run(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return self._session.run(None, inputs)[0]
