"""Training, against `model.fit`. Each side is a whole process, so both pay for loading TensorFlow."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import ours, stock
from benchmarks.results import Result
from benchmarks.sides import ROOT, TODAY, scratch
from benchmarks.studies import copy_of
from benchmarks.workload import paper_workspace

PLAIN, TUNED = "model.fit", "model.fit with checkpoints, steps_per_execution and a process per core"
SAMPLED_FITS = 16
LOSS_TOLERANCE = 0.1  # the sides draw different starting weights and orders


def _job(module: str, *arguments: object) -> tuple[float, Any]:
    cost = TODAY.run(ROOT, sys.executable, "-m", f"benchmarks.{module}", *arguments)
    return cost.seconds, json.loads(cost.output.splitlines()[-1])


@contextmanager
def _paper_days() -> Iterator[list[Path]]:
    with scratch() as folder:
        workspace = paper_workspace(folder)
        for domain in workspace.params.domains:
            np.savez(folder / domain, **ours.paper_days(workspace, domain))
        yield sorted(folder.glob("*.npz"))


@cache
def _our_search() -> tuple[float, list[float]]:
    with scratch() as folder:
        return _job("ours", "paper_search", paper_workspace(folder).root)


@cache
def _plain_fits() -> tuple[float, np.ndarray, np.ndarray]:
    """Seconds to start and stop; and by depth, up to the end of the first epoch and for each later one."""
    with _paper_days() as days:
        seconds, found = _job("stock", "plain", days[0])
    first, later = np.array(found["first"]), np.array(found["epoch"])
    return seconds - (first + stock.TIMED_EPOCHS * later).sum(), first, later


def search() -> list[Result]:
    seconds, errors = _our_search()
    start, first, later = _plain_fits()
    domains = len(errors) // (len(stock.LAYERS) * len(stock.EPOCHS))
    estimate = start + domains * sum((first + (epochs - 1) * later).sum() for epochs in stock.EPOCHS)
    method = (
        f"The stock side is an estimate. One fit of {1 + stock.TIMED_EPOCHS} epochs was timed for each depth, and "
        f"scaled to the epochs of all {len(errors)} settings."
    )
    return [Result("search", seconds, estimate, PLAIN, details={"method": method})]


def search_tuned() -> list[Result]:
    seconds, errors = _our_search()
    with _paper_days() as days:
        stock_seconds, stock_errors = _job("stock", "tuned", *days)
    assert len(errors) == len(stock_errors)
    return [Result("search_tuned", seconds, stock_seconds, TUNED, details=_alike(errors, stock_errors))]


def epoch() -> list[Result]:
    with _paper_days() as days:
        _, seconds = _job("ours", "epoch", days[0])
    *_, stock_seconds = _plain_fits()
    by_layers = {"ratio_by_layers": (stock_seconds / seconds).round(2).tolist()}
    return [Result("epoch", np.mean(seconds), stock_seconds.mean(), PLAIN, details=by_layers)]


def forecast_search() -> list[Result]:
    with copy_of(TODAY, "korea") as root, scratch() as folder:
        for finished in ("fits", "optuna"):
            shutil.rmtree(root / ".cache" / finished)
        for store in root.glob("mlflow.db*"):
            store.unlink()
        (root / "registry.json").unlink()
        seconds, fits = _job("ours", "pooled_search", root)
        fits.sort(key=lambda fit: [fit[name] for name in ("epochs", "layers", "filters", "hidden", "without")])
        sample = [fits[int((number + 0.5) * len(fits) / SAMPLED_FITS)] for number in range(SAMPLED_FITS)]
        sample.insert(
            0, sample.pop()
        )  # the first fits are left out of the mean, so they are the largest and the smallest
        paths = [folder / f"{number}.npz" for number in range(SAMPLED_FITS)]
        for path, fit in zip(paths, sample, strict=True):
            sizes = {name: fit[name] for name in ("layers", "filters", "epochs", "weight_decay")}
            np.savez(path, **ours.pooled_arrays(root, fit), **sizes)
        wall, each = _job("stock", "pooled", *paths)
        losses = [_held_out_losses(path) for path, fit in zip(paths, sample, strict=True) if fit["hidden"]]
    # A process's first fit is slower, and is paid once. The fits that were not run cost what the later ones did.
    estimate = wall + (len(fits) - len(sample)) * np.mean(each[stock.CORES :] or each) / stock.CORES
    method = (
        f"The stock side is an estimate. {len(sample)} of the {len(fits)} fits, evenly spaced by size, were timed and "
        "scaled to them all."
    )
    details = _alike(*zip(*losses, strict=True)) | {"method": method}
    return [Result("forecast_search", seconds, estimate, TUNED, details=details)]


def _held_out_losses(path: Path) -> list[float]:
    with np.load(path) as fit:
        target, weight, both = fit["held_target"], fit["held_weight"], (fit["our_logits"], np.load(f"{path}.npy"))
    return [np.average(np.logaddexp(0, logits) - target * logits, weights=weight) for logits in both]


def _alike(losses: Any, stock_losses: Any) -> dict[str, float]:
    """Both sides must have learnt as much."""
    mean, stock_mean = float(np.mean(losses)), float(np.mean(stock_losses))
    np.testing.assert_allclose(mean, stock_mean, rtol=LOSS_TOLERANCE, err_msg="The mean validation losses differ.")
    return {"validation_loss": mean, "against_validation_loss": stock_mean}
