"""The forecast recipe's jobs. They run on workers."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached

from habcast.recipes.export import export
from habcast.recipes.forecast.ensemble import Ensemble, Member, Setting
from habcast.recipes.forecast.folds import Fold
from habcast.recipes.forecast.network import forecast_model, forecast_network
from habcast.recipes.forecast.rows import Rows
from habcast.recipes.jobs import Arrays, pack, unpack
from habcast.recipes.runtime import keras
from habcast.recipes.training import Batch, Trainer, base_logits, cosine_rates, cross_entropy, glorot
from habcast.recipes.training_data import open_rows
from habcast.serving.model import Network

BATCH_SIZE, EPOCH_ROWS, CURVE_ROWS = 512, 32_768, 2048
POOLED_RATE = 5e-3
FOLD_VALUES_KEPT = 150_000_000  # by each worker: 600 MB, which holds every fold of the bundled studies
SIGHTING_MAPS = 2  # the first channels of `maps`
BLOOM_MASS = 0.05  # weights are scaled to give blooms this share, so weight decay means the same on any coast


@cache
def trainer_of(channels: int, outputs: int, layers: int, filters: int) -> Trainer:
    network = forecast_network(channels, outputs, layers, filters, one_cell=True)
    return Trainer(network, cross_entropy, batch_size=BATCH_SIZE)


def fold_of(rows: Path, key: str, hidden: tuple[int, ...]) -> Fold:
    """`key` tells apart the data that a long-lived worker may find at one path."""
    return _folds(rows, key)(hidden)


@lru_cache(1)
def _folds(rows: Path, key: str) -> Callable[[tuple[int, ...]], Fold]:
    return cached(LRUCache(FOLD_VALUES_KEPT, getsizeof=attrgetter("values_held")))(open_rows(rows).fold)


def with_weights(model: keras.Model, weights: np.ndarray) -> keras.Model:
    model.set_weights(unpack(weights, [weight.shape for weight in model.weights]))
    return model


def as_batch(fold: Fold, rows: Rows) -> Batch:
    return Batch(fold.inputs(rows), rows.target[:, None, None], (rows.weight * fold.data.emphasis)[:, None, None])


def train(
    trainer: Trainer,
    seen: Batch,
    valid: Batch,
    start: list[np.ndarray],
    *,
    rates: np.ndarray,
    checkpoints: Sequence[int],
    weight_decay: float,
    seed: int,
) -> Iterator[Arrays]:
    """At each checkpoint: the weights, the logits for `valid`, and the losses and seconds so far."""
    began = time.perf_counter()
    random, rows = np.random.default_rng([seed, 1]), len(seen.target)
    seen = seen._replace(inputs=(_mirrored(seen.inputs[0], random), *seen.inputs[1:]))
    watched = valid if len(valid.target) else seen  # the last fit holds nothing out
    shown = slice(None, None, 1 + len(watched.target) // CURVE_ROWS)
    watched = Batch(tuple(x[shown] for x in watched.inputs), watched.target[shown], watched.weight[shown])
    scale = BLOOM_MASS * seen.weight.size / max((seen.weight * seen.target).sum(), 1)
    for curve in trainer.fit(
        seen._replace(weight=seen.weight * scale),
        watched,
        start=start,
        orders=np.stack([random.permutation(rows)[:EPOCH_ROWS] for _ in rates]),
        rates=rates,
        checkpoints=checkpoints,
        weight_decay=weight_decay,
    ):
        yield {
            "weights": pack(trainer.model.get_weights()),
            "logits": trainer.predict(valid.inputs)[:, 0, 0],
            "curve": curve / [scale * seen.weight.mean(), watched.weight.mean()],
            "seconds": np.array(time.perf_counter() - began),
        }


def _mirrored(maps: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With so few blooms, the direction in which one happened to spread is noise."""
    values, order = maps.reshape(len(maps), -1), np.arange(np.prod(maps.shape[1:])).reshape(maps.shape[1:])
    north_south, east_west = random.random((2, len(maps))) < 0.5
    for axes in ((0,), (1,), (0, 1)):
        rows = np.flatnonzero((north_south == (0 in axes)) & (east_west == (1 in axes)))
        values[rows] = values.take(rows, axis=0).take(np.flip(order, axes).ravel(), axis=1)
    return values.reshape(maps.shape)


def train_setting(
    trainer: Trainer, seen: Batch, valid: Batch, start: list[np.ndarray], setting: Setting, seed: int
) -> Arrays:
    rates, decay = cosine_rates(POOLED_RATE, setting.epochs), setting.weight_decay
    return next(
        train(trainer, seen, valid, start, rates=rates, checkpoints=[len(rates)], weight_decay=decay, seed=seed)
    )


def _start(trainer: Trainer, fold: Fold, setting: Setting, batch: Batch, seed: int) -> list[np.ndarray]:
    """Starting weights that output zero. Unused channels are zeroed in both data and weights, so they stay unused."""
    unused = np.flatnonzero(np.isin(fold.data.groups, setting.without))
    batch.inputs[1][..., unused] = 0
    start = glorot(trainer.model, np.random.default_rng([seed, 0]))
    named = {weight.path: values for weight, values in zip(trainer.model.weights, start, strict=True)}
    named["logits/kernel"][:] = 0
    named["cells_0/kernel"][:, :, unused] = 0
    if "sightings" in setting.without:
        batch.inputs[0][..., :SIGHTING_MAPS] = 0
        named["maps_0/kernel"][:, :, :SIGHTING_MAPS] = 0
    return start


def fit_pooled(rows: Path, key: str, hidden: tuple[int, ...], setting: Setting, seed: int) -> Arrays:
    """Fit on the whole grid without the hidden seasons. `logits` are for the hidden seasons' rows."""
    fold = fold_of(rows, key, hidden)
    seen = fold.data.rows.where(fold.training_rows(named="places" not in setting.without))
    trust = np.where(np.isin(seen.season, fold.data.named), setting.inferred_weight, 1).astype("f4")
    batch = as_batch(fold, replace(seen, weight=seen.weight * trust[:, None]))
    trainer = trainer_of(len(fold.data.groups), batch.target.shape[-1], setting.layers, setting.filters)
    start = _start(trainer, fold, setting, batch, seed)
    start[-1][:] = base_logits(batch)
    valid = as_batch(fold, fold.data.rows.where(fold.data.select(hidden)))
    return train_setting(trainer, batch, valid, start, setting, seed)


def assemble(pooled: Ensemble, local: Member | None = None) -> keras.Model:
    sizes = len(pooled.scaler.mean), pooled.slopes.shape[1]

    def network(member: Member) -> keras.Model:
        return with_weights(forecast_network(*sizes, member.layers, member.filters), member.weights)

    members = [network(member) for member in pooled.members]
    return forecast_model(members, pooled.slopes, pooled.intercepts, network(local) if local else None)


def as_network(model: keras.Model) -> Network:
    return lambda inputs: model(keras.tree.map_structure(lambda tensor: inputs[tensor.name], model.input)).numpy()


def predict(ensemble: Path, inputs: Sequence[Arrays]) -> list[np.ndarray]:
    return list(map(as_network(assemble(Ensemble.load(ensemble))), inputs))


def finish(ensemble: Path, folder: Path) -> None:
    export(assemble(Ensemble.load(ensemble)), folder)
