"""A search, as a stored Optuna study whose trials are logged to MLflow as they finish."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState

from habcast.files import fingerprint
from habcast.tracking.searches import DECIDING, SearchRecord, TrialRecord
from habcast.workspace import Workspace

optuna.logging.set_verbosity(optuna.logging.WARNING)


class Outcome(NamedTuple):
    """Of a trial."""

    name: str
    loss: float | None  # the lowest wins; None if it was pruned
    scores: dict[str, float]
    curves: dict[str, list[float]]
    seconds: Any  # that its fits took to train


def curves_of(losses: np.ndarray) -> dict[str, list[float]]:
    """From (epoch, [training, validation])."""
    return {"loss": losses[:, 0].tolist(), "val_loss": losses[:, 1].tolist()}


def sized(layers: int, epochs: int) -> str:
    return f"{layers} layer{'s' * (layers != 1)}, {epochs} epoch{'s' * (epochs != 1)}"


class Search:
    """`identity` is whatever decides its result. A search with the same one goes on from its last finished trial."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        domain: str,
        identity: Any,
        datasets: dict[str, str],
        *,
        follows: str = "",
        logged: bool = True,
    ) -> None:
        from habcast.tracking.runs import SearchLog  # workers import this module, and have no use for MLflow
        from habcast.tracking.store import read_store

        key, params = fingerprint(name, identity, optuna.__version__), workspace.params
        self.record = SearchRecord(
            name=name, domain=domain, key=key, follows=follows, datasets=datasets,
            trials=[], best={}, chosen=[], networks=[], why="",
        )  # fmt: skip
        self.study = optuna.create_study(
            study_name=f"{params.study.name}, {name}, {key}",
            storage=params.compute.optuna_storage or _journal(workspace.cache / "optuna" / fingerprint(name), key),
            direction="minimize",
            load_if_exists=True,
        )
        self.log = None
        if logged:
            with read_store(workspace) as client:
                self.log = SearchLog(workspace, client, self.record)

    def run(
        self,
        objective: Callable[[optuna.Trial], Outcome],
        space: Mapping[str, Sequence[Any]],
        openings: Sequence[dict[str, Any]],
        trials: int,
        advance: Callable[..., None],
        **options: Any,
    ) -> None:
        """Try the openings, and then what the sampler draws.

        Optuna does not store a sampler's state. So trials are drawn in a study in memory, which is first told the
        stored results in their order. A resumed search then draws what an unbroken one would have.
        """
        drawn, stored = optuna.create_study(direction="minimize", **options), self.study.trials
        choices: dict[str, BaseDistribution] = {name: CategoricalDistribution(space[name]) for name in space}
        for params in openings[:trials]:
            drawn.enqueue_trial(params)
        for number in range(trials):
            trial = drawn.ask(choices)
            if number < len(stored):
                for step, value in sorted(stored[number].intermediate_values.items()):
                    trial.report(value, step)
                record = stored[number].user_attrs["record"]
            else:
                trial.set_user_attr("record", record := _record(trial, objective(trial)))
            state = TrialState.PRUNED if record["pruned"] else TrialState.COMPLETE
            told = drawn.tell(trial, record["scores"].get(DECIDING), state)
            if number >= len(stored):
                self.study.add_trial(told)
            self.record["trials"].append(record)
            if self.log:
                self.log.add(number, record)
            advance()

    def ranked(self) -> list[FrozenTrial]:
        finished = self.study.get_trials(states=[TrialState.COMPLETE])
        return sorted(finished, key=lambda trial: (trial.value, sorted(trial.params.items())))

    def finish(self, chosen: list[int], networks: list[str], why: str) -> None:
        best = self.record["trials"][chosen[0]]["params"]
        self.record.update({"best": best, "chosen": chosen, "networks": networks, "why": why})
        if self.log:
            self.log.finish()


def _record(trial: optuna.Trial, outcome: Outcome) -> TrialRecord:
    name, loss, scores, curves, seconds = outcome
    scores = scores if loss is None else {DECIDING: loss} | scores
    return TrialRecord(
        name=name, params=trial.params, scores=scores, curves=curves, seconds=float(seconds), pruned=loss is None
    )


def _journal(folder: Path, key: str) -> optuna.storages.JournalStorage:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{key}.log"
    for leftover in set(folder.iterdir()) - {path}:  # a killed run's lock too
        leftover.unlink()
    if path.exists():
        with path.open("r+b") as journal:  # a kill or a full disk can leave half a line
            journal.truncate(journal.read().rfind(b"\n") + 1)
    return optuna.storages.JournalStorage(JournalFileBackend(str(path)))
