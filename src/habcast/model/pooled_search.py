"""The search for the pooled model, once per outer fold, so that no choice sees the seasons it will be scored on."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from scipy.special import expit
from sklearn.metrics import average_precision_score

from habcast.config.recipes import Forecast
from habcast.model.ensemble import Ensemble, Member, Setting, calibration, log_loss, warning_thresholds
from habcast.model.features import LEADS
from habcast.model.jobs import Jobs, load_arrays
from habcast.model.pool import Fold, Pool
from habcast.model.splits import Outer, Seasons
from habcast.model.studies import Search

SHOWN_LEADS = (1, 3, 7)


def ensemble_path(folder: Path, outer: Outer, block: Seasons = ()) -> Path:
    """Where the outer fold's ensemble is kept; with `block`, its twin that was fitted without that block."""
    return folder / outer.name.replace(" ", "-") / f"ensemble{''.join(f'-{year}' for year in block[:1])}.npz"


def validation_scores(logits: np.ndarray, target: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    scores = {"val_log_loss": log_loss(logits, target, weight) / max(float(weight.sum()), 1)}
    for lead in SHOWN_LEADS:
        z, y, w = (values[weight[:, LEADS.index(lead)] > 0, LEADS.index(lead)] for values in (logits, target, weight))
        if y.any():
            scores[f"val_average_precision_{lead}d"] = float(average_precision_score(y > 0, z, sample_weight=w))
    return scores


class PooledSearch:
    def __init__(self, jobs: Jobs, samples: Path, settings: Forecast, seed: int) -> None:
        self.jobs, self.samples, self.pool, self.settings, self.seed = jobs, samples, Pool(samples), settings, seed
        self.optional = [
            "hotspots",
            "surveys",
            *["forcing"] * bool(settings.inputs),
            *["places"] * bool(self.pool.inferred),
        ]
        self.space: dict[str, list[Any]] = {
            **{name: getattr(settings, name) for name in ("layers", "filters", "epochs", "weight_decay")},
            **{f"use_{group}": [False, True] for group in self.optional},
        }
        # The search opens with the first value of each setting and all seasons, then switches each group in turn.
        self.plain = {name: name == "use_places" or values[0] for name, values in self.space.items()}
        self.openings = [self.plain, *(self.plain | {f"use_{g}": not self.plain[f"use_{g}"]} for g in self.optional)]

    def options(self) -> dict[str, Any]:
        start = len(self.openings)
        return {
            "sampler": optuna.samplers.TPESampler(n_startup_trials=start, seed=self.seed),
            "pruner": optuna.pruners.MedianPruner(n_startup_trials=start, n_warmup_steps=1),
        }

    def setting(self, params: dict[str, Any], *without: str) -> Setting:
        unused = {"places", *self.optional, *without} - {group for group in self.optional if params[f"use_{group}"]}
        sizes = {name: params[name] for name in ("layers", "filters", "epochs", "weight_decay")}
        return Setting(**sizes, without=tuple(sorted(unused)), inferred_weight=self.settings.inferred_weight)

    def fit(self, setting: Setting, hidden: Seasons, seed: int = 0) -> Future[Path]:
        arguments = {"samples": self.samples, "key": self.jobs.key, "hidden": hidden, "setting": setting}
        return self.jobs.submit("forecast_fits.fit_pooled", **arguments, seed=self.seed + seed)

    def _logits(self, setting: Setting, hidden: Seasons, block: Seasons, seed: int = 0) -> np.ndarray:
        seasons = self.pool.samples.season[self.pool.rows(hidden)]
        return load_arrays(self.fit(setting, hidden, seed).result())["logits"][np.isin(seasons, block)]

    def _truth(self, blocks: tuple[Seasons, ...]) -> tuple[np.ndarray, np.ndarray]:
        return self.pool.truth(np.concatenate([self.pool.rows(block) for block in blocks]))

    def run(self, search: Search, outer: Outer, advance: Callable[..., None]) -> None:
        def objective(trial: optuna.Trial) -> float:
            setting = self.setting(
                {name: trial.suggest_categorical(name, values) for name, values in self.space.items()}
            )
            logits, curves, pruned = [], [], False
            for step, block in enumerate(outer.blocks):
                logits.append(self._logits(setting, outer.hidden(block), block))
                curves.append(load_arrays(self.fit(setting, outer.hidden(block)).result())["curve"])
                so_far = np.concatenate(logits), *self._truth(outer.blocks[: step + 1])
                # The pruner looks at a trial's best step, so report the loss saved over a coin toss, which only grows.
                trial.report((loss := log_loss(*so_far)) - np.log(2) * so_far[2].sum(dtype="f8"), step)
                if pruned := step + 1 < len(outer.blocks) and trial.should_prune():
                    break
            search.note(trial, {} if pruned else validation_scores(*so_far), np.mean(curves, axis=0))
            if pruned:
                raise optuna.TrialPruned
            return loss

        for params in self.openings[: self.settings.trials]:
            search.study.enqueue_trial(params)
            for block in outer.blocks:
                self.fit(self.setting(params), outer.hidden(block))
        search.study.optimize(objective, n_trials=self.settings.trials, callbacks=[advance])

    def write_ensembles(self, search: Search, outer: Outer, folder: Path) -> None:
        """Average the best settings, each from a seed of its own, and calibrate on their validation forecasts."""
        best = list(dict.fromkeys(self.setting(trial.params) for trial in search.ranked()))[: self.settings.members]
        fits = {
            block: [self.fit(setting, outer.hidden(block), seed) for seed, setting in enumerate(best)]
            for block in (*outer.blocks, ())
        }
        logits = np.concatenate(
            [
                np.mean(
                    [self._logits(setting, outer.hidden(block), block, seed) for seed, setting in enumerate(best)], 0
                )
                for block in outer.blocks
            ]
        )
        truth = self._truth(outer.blocks)
        slope, intercept = calibration(logits, *truth)
        thresholds = warning_thresholds(expit(slope * logits + intercept), *truth)
        for block, futures in fits.items():
            fold = Fold(self.pool, outer.hidden(block))
            members = [
                Member(setting.layers, setting.filters, load_arrays(future.result())["weights"])
                for setting, future in zip(best, futures, strict=True)
            ]
            ensemble = Ensemble(members, slope, intercept, thresholds, fold.scaler, fold.habitat().astype("f4"))
            ensemble.save(ensemble_path(folder, outer, block))

    def contributions(self, tests: tuple[Seasons, ...]) -> list[dict[str, Any]]:
        """Scores on the held-out seasons of the opening setting, refitted with each group added or taken away."""
        plain = self.setting(self.plain)
        pairs = {group: (plain, self.setting(self.plain, group)) for group in ("sightings", "habitat")}
        for group in self.optional:
            on, off = (self.setting(self.plain | {f"use_{group}": used}) for used in (True, False))
            pairs[group] = on, off
        settings = list(dict.fromkeys(setting for pair in pairs.values() for setting in pair))
        for setting in settings:
            for test in tests:
                self.fit(setting, test)
        truth = self._truth(tests)
        scores = {
            setting: validation_scores(np.concatenate([self._logits(setting, test, test) for test in tests]), *truth)
            for setting in settings
        }
        return [{"group": group, "with": scores[on], "without": scores[off]} for group, (on, off) in pairs.items()]
