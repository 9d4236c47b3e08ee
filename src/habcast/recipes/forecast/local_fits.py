"""The jobs for a domain's own network. They run on workers."""

from pathlib import Path

import numpy as np

from habcast.recipes.forecast.ensemble import Ensemble, Member
from habcast.recipes.forecast.fits import as_batch, fold_of, train, trainer_of, with_weights
from habcast.recipes.jobs import Arrays
from habcast.recipes.training import Trainer

RATE, WEIGHT_DECAY = 1e-3, 3e-4  # a steady rate, so that each number of epochs is a checkpoint of one run
GENTLE = 0.5  # scales a layer's input to where tanh is nearly straight

Window = tuple[slice, slice]


def _trainer(pooled: Ensemble, layers: int, filters: int) -> Trainer:
    return trainer_of(len(pooled.scaler.mean), pooled.slopes.shape[1], layers, filters)


def _holding(pooled: Ensemble, member: Member) -> Trainer:
    trainer = _trainer(pooled, member.layers, member.filters)
    with_weights(trainer.model, member.weights)
    return trainer


def member_logits(
    rows: Path, key: str, ensemble: Path, window: Window, hidden: tuple[int, ...], block: tuple[int, ...]
) -> Arrays:
    """Of each pooled member, for the domain's rows of the block."""
    fold, pooled = fold_of(rows, key, hidden), Ensemble.load(ensemble)
    inputs = fold.inputs(fold.data.rows.where(fold.data.select(block, window)))
    return {"logits": np.array([_holding(pooled, member).predict(inputs)[:, 0, 0] for member in pooled.members])}


def fit_local(
    rows: Path,
    key: str,
    ensemble: Path,
    window: Window,
    hidden: tuple[int, ...],
    block: tuple[int, ...],
    layers: int,
    epochs: list[int],
    seed: int,
) -> Arrays:
    """Train every layer of a network on the domain's rows, from the weights of the pooled winner.

    `weights`, `seconds` and the `logits` for the domain's rows of the block are given for each of `epochs`.
    """
    fold, pooled = fold_of(rows, key, hidden), Ensemble.load(ensemble)
    first, trainer = pooled.members[0], _trainer(pooled, layers, pooled.members[0].filters)
    weights = {weight.path: weight.numpy() for weight in _holding(pooled, first).model.weights}
    seen, valid = (
        as_batch(fold, fold.data.rows.where(chosen))
        for chosen in (fold.training_rows(window=window), fold.data.select(block, window))
    )
    # The pooled search left these out, and a domain has too few blooms to decide otherwise.
    seen.inputs[1][..., ~weights["cells_0/kernel"][0, 0, : len(pooled.scaler.mean)].any(axis=1)] = 0
    weights = with_depth(weights, first.layers, layers)
    start, rates = [weights[weight.path] for weight in trainer.model.weights], np.full(epochs[-1], RATE)
    fits = list(
        train(trainer, seen, valid, start, rates=rates, checkpoints=epochs, weight_decay=WEIGHT_DECAY, seed=seed)
    )
    by_epochs = {name: np.array([fit[name] for fit in fits]) for name in ("weights", "seconds", "logits")}
    return by_epochs | {"curve": fits[-1]["curve"]}


def with_depth(weights: Arrays, layers: int, wanted: int) -> Arrays:
    """The weights of a deeper or shallower network that does nearly the same.

    An added layer passes its input on, and a dropped one is folded into the last as if it were linear.
    """
    weights, filters = {name: values.copy() for name, values in weights.items()}, len(weights["cells_0/bias"])
    from_hidden = weights["logits/kernel"][0, 0, -filters:]
    for number in range(layers, wanted):
        gain = GENTLE if number == layers else 1
        weights[f"cells_{number}/kernel"] = gain * np.eye(filters, dtype="f4")[None, None]
        weights[f"cells_{number}/bias"] = np.zeros(filters, "f4")
        from_hidden /= gain
    for number in reversed(range(wanted, layers)):
        weights["logits/bias"] += weights.pop(f"cells_{number}/bias") @ from_hidden
        from_hidden[:] = weights.pop(f"cells_{number}/kernel")[0, 0] @ from_hidden
    return weights
