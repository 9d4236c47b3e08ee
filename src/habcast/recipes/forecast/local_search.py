"""The search for a domain's own network, which takes the place of the pooled winner in the ensemble."""

from collections.abc import Callable
from concurrent.futures import Future
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import optuna

from habcast.config.params import Params
from habcast.files import read_json
from habcast.recipes.forecast.ensemble import Ensemble, Member, as_cases
from habcast.recipes.forecast.folds import Fold, TrainingData
from habcast.recipes.forecast.pooled_search import ensemble_path, validation_scores
from habcast.recipes.forecast.splits import Outer, Years
from habcast.recipes.jobs import Jobs, load_arrays
from habcast.recipes.search import Outcome, Search, curves_of, sized
from habcast.serving.scaling import taper

MIN_BLOOMS = 100  # bloom cell-days below which a domain keeps the pooled model as it is
# The best of many networks gains a little by chance. One that is a whole model must save this share of the validation
# loss to be worth its risk, and one member of an ensemble its part of that.
MIN_GAIN = 0.02
AS_IT_IS = {"layers": 0, "epochs": 0}  # the first trial, which has no network of its own

Refit = Callable[[], Member | None]  # waits for a domain's network; None if the pooled model is best left alone


class LocalSearch:
    """Each depth is trained once for each validation block, and its numbers of epochs are checkpoints of that run."""

    def __init__(self, jobs: Jobs, folder: Path, params: Params, domain: str, outer: Outer) -> None:
        self.jobs, self.folder, self.domain, self.outer, self.seed = jobs, folder, domain, outer, params.seed
        self.key = read_json(folder / "pool.json")["searches"][-1]["key"]
        self.data, self.window = TrainingData(folder / "rows"), params.grid.region.window(params.box(domain))
        own, default, seasons = (
            params.domains[domain],
            params.forecast.local,
            Fold(self.data, outer.held_out).positioned,
        )
        self.tune, self.blooms = own.tune, round(sum(self.data.tallies[year][0][self.window].sum() for year in seasons))
        self.layers = sorted(set(own.layers or default.layers)) if own.tune and self.blooms >= MIN_BLOOMS else []
        self.epochs = sorted(set(own.epochs or default.epochs))
        self.candidates = [AS_IT_IS, *({"layers": n, "epochs": e} for n, e in product(self.layers, self.epochs))]
        self.members = [self._submit("member_logits", block) for block in outer.blocks]
        self.fits = {
            layers: [self._fit(layers, self.epochs, block) for block in outer.blocks] for layers in self.layers
        }

    def _submit(self, job: str, block: Years, **arguments: Any) -> Future[Path]:
        arguments |= {
            "rows": self.folder / "rows",
            "key": self.key,
            "ensemble": ensemble_path(self.folder, self.outer, block),
        }
        arguments |= {"window": self.window, "hidden": self.outer.hidden(block), "block": block}
        return self.jobs.submit(f"forecast.local_fits.{job}", **arguments)

    def _fit(self, layers: int, epochs: list[int], block: Years) -> Future[Path]:
        return self._submit("fit_local", block, layers=layers, epochs=epochs, seed=self.seed)

    def run(self, search: Search, pooled_networks: list[str], advance: Callable[..., None]) -> Refit:
        """The best network, refitted on all of the fold's seasons, which the workers start on at once."""
        data, pooled = self.data, Ensemble.load(ensemble_path(self.folder, self.outer))
        rows = np.concatenate([data.select(block, self.window) for block in self.outer.blocks])
        members = np.concatenate([load_arrays(future.result())["logits"] for future in self.members], axis=1)
        row, column = (data.rows.cell[rows] - [span.start for span in self.window]).T
        share = taper(*(span.stop - span.start for span in self.window))[row, column, None]

        handicap = MIN_GAIN / len(members)

        def calibrated(logits: np.ndarray) -> np.ndarray:
            return pooled.calibrate(logits, data.rows.named[rows, None])

        def as_served(own: np.ndarray) -> dict[str, float]:
            logits = members.mean(axis=0) + share * (own - members[0]) / len(members)
            alone = as_cases(calibrated(own), *data.truth(rows)).log_loss() or 0
            return validation_scores(calibrated(logits), data, rows) | {"val_log_loss_alone": alone}

        def objective(trial: optuna.Trial) -> Outcome:
            if trial.params == AS_IT_IS:
                scores = as_served(members[0])
                return Outcome("the pooled model as it is", scores["val_log_loss"], scores, {}, 0)
            fits, epochs = (
                [load_arrays(fit.result()) for fit in self.fits[trial.params["layers"]]],
                trial.params["epochs"],
            )
            checkpoint = self.epochs.index(epochs)
            scores = as_served(np.concatenate([fit["logits"][checkpoint] for fit in fits]))
            curves = curves_of(np.mean([fit["curve"][:epochs] for fit in fits], axis=0))
            seconds = sum(fit["seconds"][checkpoint] for fit in fits)
            return Outcome(sized(**trial.params), scores["val_log_loss"] * (1 + handicap), scores, curves, seconds)

        space = {"layers": [0, *self.layers], "epochs": [0, *self.epochs]}
        search.run(objective, space, self.candidates, len(self.candidates), advance)
        winner, filters = search.ranked()[0], pooled.members[0].filters
        if winner.params == AS_IT_IS:
            search.finish([winner.number], pooled_networks, self._why(search, handicap))
            return lambda: None
        own = (
            f"Domain {self.domain}'s own: {sized(**winner.params)}, {filters} filters, from the pooled winner's weights"
        )
        search.finish([winner.number], [own, *pooled_networks[1:]], self._why(search, handicap))
        refit = self._fit(winner.params["layers"], [winner.params["epochs"]], ())
        return lambda: Member(winner.params["layers"], filters, load_arrays(refit.result())["weights"][0])

    def _why(self, search: Search, handicap: float) -> str:
        kept = f"Domain {self.domain} is served by the pooled model as it is"
        if not self.tune:
            return f"{kept}, since domains.{self.domain}.tune is false."
        if not self.layers:
            return f"{kept}. It has {self.blooms} bloom cell-days, and a network of its own needs {MIN_BLOOMS}."
        ranked = search.ranked()
        pooled, best = (next(one for one in ranked if (one.params == AS_IT_IS) == wanted) for wanted in (True, False))
        evidence = (
            f"Of {len(ranked) - 1} networks of its own, **{sized(**best.params)}** had the lowest deciding loss: "
            f"{best.value:.6f}, against {pooled.value:.6f} for the pooled model as it is. That is the log loss on the "
            "domain's validation days, with the network in the pooled winner's place in the ensemble. It is raised "
            f"by {handicap:.1%} for a network of the domain's own, which could gain that much by chance."
        )
        return f"{kept}. {evidence}" if ranked[0] is pooled else f"Domain {self.domain} has its own network. {evidence}"
