"""The search for the pooled model, once per outer fold, so that no choice sees the seasons it will be scored on."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import optuna

from habcast.config.recipes import ForecastSettings
from habcast.recipes.forecast.ensemble import Ensemble, Member, Setting, as_cases, calibrated_by_feed
from habcast.recipes.forecast.folds import TrainingData
from habcast.recipes.forecast.rows import Feed
from habcast.recipes.forecast.splits import Outer, Years
from habcast.recipes.jobs import Jobs, load_arrays
from habcast.recipes.search import Outcome, Search, curves_of, sized
from habcast.recipes.training_data import open_rows
from habcast.scoring.hindcasts import SHOWN_LEADS
from habcast.targets import LEADS

# Some groups are alike all along the coast, so a few blooms' days are all the evidence for them, and chance alone
# moves the loss by a percent or so. Each must save more than that to be kept.
COAST_WIDE_COST = 0.03
SURE_BLOCKS = 2  # on which every trial is fitted before it may be pruned
INFERRED_SHARES = (1, 0.25)  # of forecast.inferred_weight


def ensemble_path(folder: Path, outer: Outer, block: Years = ()) -> Path:
    """Where the outer fold's ensemble is kept; with `block`, its twin that was fitted without that block."""
    return folder / outer.name.replace(" ", "-") / f"ensemble{''.join(f'-{year}' for year in block[:1])}.npz"


def validation_scores(logits: np.ndarray, data: TrainingData, rows: np.ndarray) -> dict[str, float]:
    """The loss is over every feed and output. The rest are of the daily maps, from each kind of feed."""
    target, weight = data.truth(rows)
    scores = {"val_log_loss": as_cases(logits, target, weight).log_loss() or 0}
    for feed, suffix in ((Feed.RECORDED, ""), (Feed.TEXT, "_from_text")):
        own = data.rows.feed[rows] == feed
        for lead in SHOWN_LEADS:
            cases = as_cases(*(values[own, LEADS.index(lead)] for values in (logits, target, weight)))
            if (precision := cases.average_precision()) is not None:
                scores[f"val_average_precision_{lead}d{suffix}"] = precision
    return scores


class PooledSearch:
    opens_with = "inferred_weight"  # the setting whose values are all tried before Optuna draws any

    def __init__(self, jobs: Jobs, rows: Path, settings: ForecastSettings, seed: int) -> None:
        self.jobs, self.rows, self.data, self.settings, self.seed = jobs, rows, open_rows(rows), settings, seed
        self.optional = list(self.costs)
        self.space: dict[str, list[Any]] = {
            **{name: getattr(settings, name) for name in ("layers", "filters", "epochs", "weight_decay")},
            "inferred_weight": [
                settings.inferred_weight * share for share in INFERRED_SHARES[: 1 + bool(self.data.named)]
            ],
            **{f"use_{group}": [False, True] for group in self.optional},
        }
        # The search opens with the first value of each setting and all seasons, then switches each group in turn.
        self.plain = {name: values[0] for name, values in self.space.items()}
        self.plain |= {f"use_{group}": self.used_at_first(group) for group in self.optional}
        self.openings = [self.plain, *(self.plain | {f"use_{g}": not self.plain[f"use_{g}"]} for g in self.optional)]
        self.openings += [self.plain | {self.opens_with: value} for value in self.space[self.opens_with][1:]]

    @property
    def costs(self) -> dict[str, float]:
        """The groups of inputs that the search may leave out, and the share of the loss that each must save."""
        costs = {"hotspots": 0, "calendar": COAST_WIDE_COST, "surveys": COAST_WIDE_COST}
        costs |= {"forcing": COAST_WIDE_COST} if self.settings.inputs else {}
        return costs | ({"places": 0} if self.data.named else {})

    def used_at_first(self, group: str) -> bool:
        return group == "places"

    def members(self, ranked: list[optuna.trial.FrozenTrial]) -> list[Setting]:
        """The settings to average."""
        return list(dict.fromkeys(self.setting(trial.params) for trial in ranked))[: self.settings.members]

    def scores(self, logits: np.ndarray, rows: np.ndarray) -> dict[str, float]:
        return validation_scores(logits, self.data, rows)

    def calibrated(self, logits: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return calibrated_by_feed(logits, *self.data.truth(rows), self.data.rows.named[rows])

    def options(self) -> dict[str, Any]:
        start = len(self.openings)
        return {
            "sampler": optuna.samplers.TPESampler(n_startup_trials=start, seed=self.seed),
            "pruner": optuna.pruners.MedianPruner(n_startup_trials=start, n_warmup_steps=SURE_BLOCKS - 1),
        }

    def setting(self, params: dict[str, Any], *without: str) -> Setting:
        unused = {"places", *self.optional, *without} - {group for group in self.optional if params[f"use_{group}"]}
        sizes = {name: params[name] for name in ("layers", "filters", "epochs", "weight_decay")}
        return Setting(**sizes, without=tuple(sorted(unused)), inferred_weight=params["inferred_weight"])

    def fit(self, setting: Setting, hidden: Years, seed: int = 0) -> Future[Path]:
        arguments = {"rows": self.rows, "key": self.jobs.key, "hidden": hidden, "setting": setting}
        return self.jobs.submit("forecast.fits.fit_pooled", **arguments, seed=self.seed + seed)

    def _logits(self, setting: Setting, hidden: Years, block: Years, seed: int = 0) -> np.ndarray:
        seasons = self.data.rows.season[self.data.select(hidden)]
        return load_arrays(self.fit(setting, hidden, seed).result())["logits"][np.isin(seasons, block)]

    def _rows(self, blocks: tuple[Years, ...]) -> np.ndarray:
        return np.concatenate([self.data.select(block) for block in blocks])

    def start(self, outer: Outer) -> None:
        """Queue the opening trials' fits, which depend on no result."""
        for block in outer.blocks:
            for params in self.openings[: self.settings.trials]:
                self.fit(self.setting(params), outer.hidden(block))

    def run(self, search: Search, outer: Outer, advance: Callable[..., None]) -> None:
        def objective(trial: optuna.Trial) -> Outcome:
            setting, name = self.setting(trial.params), self.named(trial.params)
            logits, losses, seconds, curves, total, size = [], [], 0.0, {}, 0.0, 0.0
            for block in outer.blocks[:SURE_BLOCKS]:
                self.fit(setting, outer.hidden(block))
            for step, block in enumerate(outer.blocks):
                fit = load_arrays(self.fit(setting, outer.hidden(block)).result())
                logits.append(self._logits(setting, outer.hidden(block), block))
                losses.append(fit["curve"])
                seconds += float(fit["seconds"])
                # Each block has a curve of its own, since a pruned trial's mean would be of other seasons.
                curves[f"val_loss_in_{'-'.join(map(str, sorted({block[0], block[-1]})))}"] = fit["curve"][:, 1].tolist()
                # The pruner looks at a trial's best step, so report the loss saved over a coin toss, which only grows.
                cases = as_cases(logits[-1], *self.data.truth(self.data.select(block)))
                total, size = total + (cases.log_loss() or 0) * cases.size, size + cases.size
                trial.report(total - np.log(2) * size, step)
                if step + 1 < len(outer.blocks) and trial.should_prune():
                    return Outcome(f"{name} (pruned)", None, {}, curves, seconds)
            scores = self.scores(np.concatenate(logits), self._rows(outer.blocks))
            loss = scores["val_log_loss"] * (
                1 + sum(self.costs[one] for one in self.optional if one not in setting.without)
            )
            return Outcome(name, loss, scores, curves | curves_of(np.mean(losses, axis=0)), seconds)

        search.run(objective, self.space, self.openings, self.settings.trials, advance, **self.options())
        self._conclude(search)

    def named(self, params: dict[str, Any]) -> str:
        """A trial, by what differs from the first."""

        def words(name: str, value: Any) -> str:
            if name.startswith("use_"):
                return f"{'with' if value else 'without'} {name.removeprefix('use_')}"
            return f"{name.replace('_', ' ')} {value:g}"

        return ", ".join(words(*item) for item in params.items() if item not in self.plain.items()) or "first setting"

    def _conclude(self, search: Search) -> None:
        ranked = search.ranked()
        members, winner = self.members(ranked), ranked[0]
        chosen = [next(trial.number for trial in ranked if self.setting(trial.params) == one) for one in members]

        def described(one: Setting) -> str:
            left_out = ", ".join(group for group in self.optional if group in one.without)
            size = f"{sized(one.layers, one.epochs)}, {one.filters} filters, weight decay {one.weight_decay:g}"
            return f"Pooled: {size}, {f'without {left_out}' if left_out else 'with every group of inputs'}"

        costs = ", ".join(f"{cost:.1%} for {group}" for group, cost in self.costs.items() if cost)
        why = (
            f'"{self.named(winner.params)}" had the lowest deciding loss, {winner.value:.5f}. That is the log loss on '
            f"the validation seasons{f', raised by {costs}, if used' if costs else ''}. Each trial is named by how it "
            f"differs from the first setting. {described(self.setting(self.plain)).replace('Pooled:', 'That has')}."
        )
        search.finish(chosen, list(map(described, members)), why)

    def write_ensembles(self, search: Search, outer: Outer, folder: Path) -> None:
        """Average the best settings, each from a seed of its own, and calibrate on their validation forecasts."""
        best = self.members(search.ranked())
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
        calibration = self.calibrated(logits, self._rows(outer.blocks))
        unused = tuple(group for group in self.optional if all(group in setting.without for setting in best))
        for block, futures in fits.items():
            fold = self.data.fold(outer.hidden(block))
            members = [
                Member(setting.layers, setting.filters, load_arrays(future.result())["weights"])
                for setting, future in zip(best, futures, strict=True)
            ]
            ensemble = Ensemble(members, *calibration, fold.scaler, fold.habitat().astype("f4"), unused)
            ensemble.save(ensemble_path(folder, outer, block))

    def contributions(self, tests: tuple[Years, ...]) -> list[dict[str, Any]]:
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
        rows = self._rows(tests)
        scores = {
            setting: self.scores(np.concatenate([self._logits(setting, test, test) for test in tests]), rows)
            for setting in settings
        }
        return [{"group": group, "with": scores[on], "without": scores[off]} for group, (on, off) in pairs.items()]
