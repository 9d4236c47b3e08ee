"""The search for a domain's own correction to the pooled model."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import optuna

from habcast.config.params import Params
from habcast.recipes.forecast.ensemble import Member, Setting
from habcast.recipes.forecast.folds import Fold, TrainingData
from habcast.recipes.forecast.pooled_search import ensemble_path, validation_scores
from habcast.recipes.forecast.splits import Outer, Years
from habcast.recipes.jobs import Jobs, load_arrays
from habcast.recipes.search import Search

FILTERS, WEIGHT_DECAY = 8, 3e-3
MIN_BLOOMS = 100  # bloom cell-days below which a domain keeps the pooled model as it is
MIN_GAIN = 0.02  # the share of validation loss that a correction must save to be worth its risk
POOLED_ONLY = ("calendar", "forcing", "surveys", "places")  # groups that a domain has too few blooms to relearn


class LocalSearch:
    def __init__(self, jobs: Jobs, folder: Path, params: Params, domain: str, outer: Outer) -> None:
        self.jobs, self.folder, self.outer, self.seed = jobs, folder, outer, params.seed
        self.data, self.window = TrainingData(folder / "rows"), params.grid.region.window(params.box(domain))
        own, default = params.domains[domain], params.forecast.local
        blooms = sum(
            self.data.tallies[year][0][self.window].sum() for year in Fold(self.data, outer.held_out).positioned
        )
        self.layers, self.epochs = (
            sorted(set(own.layers or default.layers)),
            sorted({0, *(own.epochs or default.epochs)}),
        )
        tried = [(layers, epochs) for layers in self.layers for epochs in self.epochs[1:]]
        self.candidates = [(self.layers[0], 0), *(tried if own.tune and blooms >= MIN_BLOOMS else [])]
        for layers, epochs in self.candidates:
            for block in outer.blocks:
                self._fit(layers, epochs, block)

    def _fit(self, layers: int, epochs: int, block: Years) -> Future[Path]:
        return self.jobs.submit(
            "forecast.fits.fit_local",
            rows=self.folder / "rows",
            key=self.jobs.key,
            ensemble=ensemble_path(self.folder, self.outer, block),
            window=self.window,
            hidden=self.outer.hidden(block),
            block=block,
            setting=Setting(layers, FILTERS, epochs, WEIGHT_DECAY, without=POOLED_ONLY),
            seed=self.seed,
        )

    def run(self, search: Search, advance: Callable[..., None]) -> Member | None:
        """The best correction, refitted on all of the fold's seasons; None if the pooled model is best left alone."""
        rows = np.concatenate([self.data.select(block, self.window) for block in self.outer.blocks])

        def objective(trial: optuna.Trial) -> float:
            layers = trial.suggest_categorical("layers", self.layers)
            epochs = trial.suggest_categorical("epochs", self.epochs)
            fits = [load_arrays(self._fit(layers, epochs, block).result()) for block in self.outer.blocks]
            scores = validation_scores(np.concatenate([fit["logits"] for fit in fits]), self.data, rows)
            search.note(trial, scores, np.mean([fit["curve"] for fit in fits], axis=0))
            return scores["val_log_loss"] * (1 if epochs else 1 - MIN_GAIN)

        for layers, epochs in self.candidates:
            search.study.enqueue_trial({"layers": layers, "epochs": epochs})
        search.study.optimize(objective, n_trials=len(self.candidates), callbacks=[advance])
        best = search.ranked()[0].params
        if not best["epochs"]:
            return None
        return Member(best["layers"], FILTERS, load_arrays(self._fit(**best, block=()).result())["weights"])
