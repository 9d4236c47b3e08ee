"""The paper's recipe: its days as arrays, and its search over layers and epochs."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import xarray as xr

from habcast.errors import HabcastError
from habcast.grid.cubes import fill_land
from habcast.model.jobs import Arrays, Jobs, load_arrays
from habcast.model.studies import Search
from habcast.sources.places.confidence import CUT


def paper_arrays(cube: xr.Dataset, inputs: Sequence[str], split: dict[str, list[str]]) -> Arrays:
    """Each part's `fields`, `bloom`, `observed` and `days`, without the days that lack an input."""
    arrays, sea = {}, cube.sea_fraction.values > 0
    for part, dates in split.items():
        days = cube.sel(time=pd.to_datetime(dates))
        fields = np.stack([fill_land(days[name].values, sea) for name in inputs], axis=-1)
        complete = np.isfinite(fields).all(axis=(1, 2, 3))
        if not complete.any():
            lacking = np.array(inputs)[np.isnan(fields).any(axis=(0, 1, 2))]
            raise HabcastError(
                f"{cube.title}: no {part} day has {', '.join(lacking)} in every sea cell. Add data for those days, "
                "raise grid.sea_reach_km or grid.station_reach_km, or take the variable out of inputs."
            )
        arrays[f"{part}_fields"], arrays[f"{part}_days"] = fields[complete], days.time.values[complete]
        arrays[f"{part}_bloom"] = (days.bloom.values[complete] >= CUT).astype("f4")
        arrays[f"{part}_observed"] = days.observed.values[complete].astype("f4")
    train = arrays["train_fields"].astype("f8")
    spread = train.std(axis=(0, 1, 2))
    return arrays | {"mean": train.mean(axis=(0, 1, 2)), "spread": np.where(spread > 0, spread, 1)}


class PaperSearch:
    """Every layer count is trained once; its epoch settings are checkpoints of that run."""

    def __init__(self, jobs: Jobs, data: Path, layers: Sequence[int], epochs: Sequence[int], seed: int) -> None:
        self.layers, self.epochs, self.seed = sorted(set(layers)), sorted(set(epochs)), seed
        self.runs = {
            count: jobs.submit("paper_fits.fit", data=data, layers=count, epochs=self.epochs, seed=seed)
            for count in reversed(self.layers)  # the longest first, so that the workers finish together
        }

    @property
    def size(self) -> int:
        return len(self.layers) * len(self.epochs)

    def sampler(self) -> optuna.samplers.BaseSampler:
        return optuna.samplers.GridSampler({"layers": self.layers, "epochs": self.epochs}, seed=self.seed)

    def run(self, search: Search, advance: Callable[..., None]) -> np.ndarray:
        """Returns the best setting's weights."""

        def objective(trial: optuna.Trial) -> float:
            run = load_arrays(self.runs[trial.suggest_categorical("layers", self.layers)].result())
            epochs = trial.suggest_categorical("epochs", self.epochs)
            loss, accuracy = run["scores"][self.epochs.index(epochs)].tolist()
            search.note(trial, {"val_mse": loss, "val_accuracy": accuracy}, run["curve"][:epochs])
            return loss

        search.study.optimize(objective, n_trials=self.size, callbacks=[advance])
        best = search.ranked()[0].params
        return load_arrays(self.runs[best["layers"]].result())["weights"][self.epochs.index(best["epochs"])]
