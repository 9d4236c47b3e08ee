"""The paper recipe's jobs. They run on workers."""

import time
from functools import cache
from pathlib import Path

import numpy as np

from habcast.recipes.export import export
from habcast.recipes.jobs import Arrays, load_arrays, pack, unpack
from habcast.recipes.paper.network import paper_model, paper_network
from habcast.recipes.training import Batch, Trainer, glorot, squared_error

BATCH_SIZE, RATE = 32, 0.001


@cache
def paper_trainer(shape: tuple[int, ...], layers: int) -> Trainer:
    return Trainer(paper_network(shape, layers, training=True), squared_error, batch_size=BATCH_SIZE)


def batch(arrays: Arrays, part: str) -> Batch:
    fields = ((arrays[f"{part}_fields"] - arrays["mean"]) / arrays["spread"]).astype("f4")
    observed = arrays[f"{part}_observed"][..., None]
    return Batch((fields,), arrays[f"{part}_bloom"][..., None], observed / max(observed.mean(), 1e-9))


def fit(data: Path, layers: int, epochs: list[int], seed: int) -> Arrays:
    """Weights, and validation error and accuracy, and the seconds so far, at each of `epochs`."""
    arrays, random = load_arrays(data), np.random.default_rng([seed, layers])
    train, valid = batch(arrays, "train"), batch(arrays, "validation")
    trainer = paper_trainer(train.inputs[0].shape[1:], layers)
    start = glorot(trainer.model, random)
    orders = np.stack([random.permutation(len(train.target)) for _ in range(epochs[-1])])
    weights, scores, seconds, began = [], [], [], time.perf_counter()
    for curve in trainer.fit(
        train, valid, start=start, orders=orders, rates=np.full(epochs[-1], RATE), checkpoints=epochs
    ):
        right = (trainer.predict(valid.inputs) >= 0.5) == valid.target
        scores.append([curve[-1, 1], np.mean(right * valid.weight)])
        seconds.append(time.perf_counter() - began)
        weights.append(pack(trainer.model.get_weights()))
    return {"weights": np.array(weights), "scores": np.array(scores), "seconds": np.array(seconds), "curve": curve}


def finish(data: Path, layers: int, weights: np.ndarray, folder: Path) -> np.ndarray:
    """Export the chosen network to `folder`, and return its output for the test days."""
    arrays = load_arrays(data)
    network = paper_network(arrays["test_fields"].shape[1:], layers)
    network.set_weights(unpack(weights, [weight.shape for weight in network.weights]))
    model = paper_model(network, arrays["mean"], arrays["spread"])
    probability = model(arrays["test_fields"]).numpy()[..., 0]
    export(model, folder)
    return probability
