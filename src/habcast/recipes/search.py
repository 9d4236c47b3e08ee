"""A search, as a stored Optuna study."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from habcast.files import fingerprint
from habcast.tracking.searches import SearchRecord, TrialRecord
from habcast.workspace import Workspace

optuna.logging.set_verbosity(optuna.logging.WARNING)


class Search:
    """A rerun replays it from the start, which is instant for every fit that had finished."""

    def __init__(self, name: str, identity: Any, workspace: Workspace, **options: Any) -> None:
        self.name, self.key = name, fingerprint(name, identity)
        self.details: dict[int, tuple[dict[str, float], dict[str, list[float]]]] = {}
        study_name = f"{workspace.params.study.name}, {name}, {self.key}"
        backend = workspace.params.compute.optuna_storage or _journal(workspace.cache / "optuna" / fingerprint(name))
        with suppress(KeyError):
            optuna.delete_study(study_name=study_name, storage=backend)
        self.study = optuna.create_study(study_name=study_name, storage=backend, direction="minimize", **options)

    def note(self, trial: optuna.Trial, scores: dict[str, float], curve: Any) -> None:
        """Keep a trial's scores and its (epoch, [training, validation]) losses."""
        self.details[trial.number] = scores, {"loss": curve[:, 0].tolist(), "val_loss": curve[:, 1].tolist()}

    def ranked(self) -> list[optuna.trial.FrozenTrial]:
        finished = self.study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
        return sorted(finished, key=lambda trial: (trial.value, sorted(trial.params.items())))

    def record(self) -> SearchRecord:
        trials = [
            TrialRecord(
                params=trial.params,
                scores=self.details[trial.number][0],
                curves=self.details[trial.number][1],
                pruned=trial.state == optuna.trial.TrialState.PRUNED,
            )
            for trial in self.study.trials
        ]
        return SearchRecord(name=self.name, key=self.key, best=self.ranked()[0].params, trials=trials)


def _journal(folder: Path) -> optuna.storages.JournalStorage:
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.iterdir():  # a killed run's lock too
        leftover.unlink()
    return optuna.storages.JournalStorage(JournalFileBackend(str(folder / "journal.log")))


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., None]]:
    """A bar of trials. Yields the callback that advances it."""
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task(title, total=total)
        yield lambda *_: bar.advance(task)
