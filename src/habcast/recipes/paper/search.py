"""The paper's search over layers and epochs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import optuna
import xarray as xr

from habcast.files import file_hash, read_json
from habcast.progress import progress
from habcast.recipes.jobs import Jobs, load_arrays, save_arrays
from habcast.recipes.paper.days import paper_arrays
from habcast.recipes.search import Outcome, Search, curves_of, sized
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
            cube_path = workspace.cube(domain)
            datasets = {workspace.label(cube_path): file_hash(cube_path)}
            search = Search(workspace, f"domain {domain}", domain, identity, datasets)
            weights = grid.run(search, advance)
            yield Best(domain, search.record, data, weights)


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

    def run(self, search: Search, advance: Callable[..., None]) -> np.ndarray:
        """Returns the best setting's weights."""

        def objective(trial: optuna.Trial) -> Outcome:
            run, epochs = load_arrays(self.runs[trial.params["layers"]].result()), trial.params["epochs"]
            loss, accuracy = run["scores"][checkpoint := self.epochs.index(epochs)].tolist()
            scores = {"val_mse": loss, "val_accuracy": accuracy}
            return Outcome(
                sized(**trial.params), loss, scores, curves_of(run["curve"][:epochs]), run["seconds"][checkpoint]
            )

        grid = [{"layers": layers, "epochs": epochs} for layers, epochs in product(self.layers, self.epochs)]
        search.run(objective, {"layers": self.layers, "epochs": self.epochs}, grid, self.size, advance)
        winner = search.ranked()[0]
        best = winner.params
        why = f"{sized(**best)} had the lowest mean squared error on the validation days, {winner.value:.5f}."
        search.finish([winner.number], [sized(**best)], why)
        return load_arrays(self.runs[best["layers"]].result())["weights"][self.epochs.index(best["epochs"])]
