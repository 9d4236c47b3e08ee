"""The paper's search over layers and epochs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import optuna
import xarray as xr

from habcast.files import read_json
from habcast.recipes.jobs import Jobs, load_arrays, save_arrays
from habcast.recipes.paper.days import paper_arrays
from habcast.recipes.search import Search, progress
from habcast.tracking.searches import SearchRecord
from habcast.workspace import Workspace


class Best(NamedTuple):
    domain: str
    record: SearchRecord
    data: Path  # the domain's days, as arrays
    weights: np.ndarray


def search_domains(workspace: Workspace, executor: Executor, domains: Sequence[str]) -> Iterator[Best]:
    """All fits are queued before the first is awaited."""
    params, split, queued = workspace.params, read_json(workspace.build / "split.json"), {}
    for domain in domains:
        cache, own = workspace.cache / "fits/domains" / domain, params.domains[domain]
        with xr.open_dataset(workspace.cube(domain)) as cube:
            save_arrays(data := cache.with_suffix(".npz"), paper_arrays(cube, params.inputs, split))
        jobs = Jobs(executor, cache, [workspace.cube(domain), workspace.build / "split.json"], params.inputs)
        grid = PaperSearch(
            jobs, data, own.layers or params.paper.layers, own.epochs or params.paper.epochs, params.seed
        )
        queued[domain] = jobs, data, grid
    with progress("Search", sum(grid.size for *_, grid in queued.values())) as advance:
        for domain, (jobs, data, grid) in queued.items():
            identity = jobs.key, grid.layers, grid.epochs, params.seed
            search = Search(f"domain {domain}", identity, workspace, sampler=grid.sampler())
            weights = grid.run(search, advance)
            yield Best(domain, search.record(), data, weights)


class PaperSearch:
    """Every layer count is trained once; its epoch settings are checkpoints of that run."""

    def __init__(self, jobs: Jobs, data: Path, layers: Sequence[int], epochs: Sequence[int], seed: int) -> None:
        self.layers, self.epochs, self.seed = sorted(set(layers)), sorted(set(epochs)), seed
        self.runs = {
            count: jobs.submit("paper.fits.fit", data=data, layers=count, epochs=self.epochs, seed=seed)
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
