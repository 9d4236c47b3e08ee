"""The stock way: plain Keras, as a capable user would write it. Nothing of habcast is imported. Each job prints JSON.

python -m benchmarks.stock plain DAYS.npz           the cost of one `model.fit` for each depth, on all threads
python -m benchmarks.stock tuned DAYS.npz...        the paper's settings, by checkpoints and on a process per core
python -m benchmarks.stock pooled FIT.npz...        fits of the forecast recipe, on a process per core
python -m benchmarks.stock save MODEL.keras EXAMPLE.npz FOLDER     MLflow's TensorFlow flavour
"""

import json
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

LAYERS, EPOCHS, TIMED_EPOCHS = (1, 2, 3), (50, 100, 150, 200, 250, 300), 100
PAPER_BATCH = 32
BATCH, EPOCH_ROWS, CURVE_ROWS, BLOOM_MASS = 512, 32_768, 2048, 0.05  # as in the forecast recipe
CORES = os.process_cpu_count() or 1


def paper_fit(path: str, layers: int, epochs: int, *, tuned: bool = False) -> tuple[list[float], list[float]]:
    """Each epoch's validation error, and the seconds by its end."""
    import keras

    start, ends, checkpoints, data = time.perf_counter(), [], [], np.load(path)
    train, valid = (
        (((data[f"{part}_fields"] - data["mean"]) / data["spread"]).astype("f4"), data[f"{part}_bloom"][..., None])
        for part in ("train", "validation")
    )
    hidden = [keras.layers.Conv2D(14, 3, padding="same", activation="tanh") for _ in range(layers)]
    model = keras.Sequential([keras.Input(train[0].shape[1:]), *hidden, keras.layers.Conv2D(1, 3, padding="same")])
    steps = -(-len(train[0]) // PAPER_BATCH)
    model.compile(keras.optimizers.Adam(0.001), "mse", steps_per_execution=steps if tuned else 1)

    def note(epoch: int, _: object) -> None:
        ends.append(time.perf_counter() - start)
        if epoch + 1 in EPOCHS:
            checkpoints.append(model.get_weights())

    options = {"batch_size": PAPER_BATCH, "epochs": epochs, "verbose": 0}
    noting = keras.callbacks.LambdaCallback(on_epoch_end=note)
    return model.fit(*train, validation_data=valid, callbacks=[noting], **options).history["val_loss"], ends


def plain(path: str) -> dict[str, Any]:
    paper_fit(path, 1, 1)  # what only the first fit of a process pays must not be multiplied
    ends = [paper_fit(path, layers, 1 + TIMED_EPOCHS)[1] for layers in LAYERS]
    return {"first": [run[0] for run in ends], "epoch": [(run[-1] - run[0]) / TIMED_EPOCHS for run in ends]}


def checkpointed(path: str, layers: int) -> list[float]:
    errors, _ = paper_fit(path, layers, EPOCHS[-1], tuned=True)
    return [errors[epochs - 1] for epochs in EPOCHS]


def tuned(*paths: str) -> list[float]:
    runs = _on_each_core(checkpointed, [(path, layers) for layers in reversed(LAYERS) for path in paths])
    return [error for run in runs for error in run]


def pooled_fit(path: str) -> float:
    """Its seconds. The logits for the held-out rows are saved beside the file."""
    import keras
    import tensorflow as tf

    start, data, random = time.perf_counter(), dict(np.load(path)), np.random.default_rng(0)
    epochs, maps, target, weight = int(data["epochs"]), data["train_maps"], data["train_target"], data["train_weight"]
    for axis in (1, 2):
        flipped = random.random(len(maps)) < 0.5
        maps[flipped] = np.flip(maps[flipped], axis)
    data["train_weight"] = weight * (BLOOM_MASS * weight.size / (weight * target).sum())
    train, held = (
        (
            (data[f"{part}_maps"], data[f"{part}_cells"]),
            np.stack([data[f"{part}_target"], data[f"{part}_weight"]], axis=-1, dtype="f4")[:, None, None],
        )
        for part in ("train", "held")
    )
    watched = held if len(held[1]) else train
    watched = keras.tree.map_structure(lambda array: array[:: 1 + len(array) // CURVE_ROWS], watched)
    steps, tensors = max(1, min(len(maps), EPOCH_ROWS) // BATCH), keras.tree.map_structure(tf.constant, train)
    orders = np.concatenate([random.permutation(len(maps))[: steps * BATCH] for _ in range(epochs)])
    batches = tf.data.Dataset.from_tensor_slices(orders.reshape(epochs * steps, -1))
    batches = batches.map(lambda rows: keras.tree.map_structure(lambda tensor: tf.gather(tensor, rows), tensors))

    def loss(truth: Any, logits: Any) -> Any:
        return truth[..., 1] * keras.ops.binary_crossentropy(truth[..., 0], logits, from_logits=True)

    model = _pooled_network(data)
    rate = keras.optimizers.schedules.CosineDecay(0.005, epochs * steps)
    model.compile(keras.optimizers.Adam(rate), loss, steps_per_execution=steps)
    options = {"epochs": epochs, "steps_per_epoch": steps, "validation_batch_size": CURVE_ROWS, "shuffle": False}
    model.fit(batches, validation_data=watched, verbose=0, **options)
    np.save(f"{path}.npy", model(held[0]).numpy()[:, 0, 0] if len(held[1]) else np.empty(0))
    return time.perf_counter() - start


def _pooled_network(data: dict[str, np.ndarray]) -> Any:
    import keras
    from keras.layers import Concatenate, Conv2D

    decay = {"kernel_regularizer": keras.regularizers.L2(float(data["weight_decay"]) / 2)}
    maps, cells = (keras.Input(data[name].shape[1:]) for name in ("train_maps", "train_cells"))
    shapes = Conv2D(8, 3, activation="tanh", **decay)(Conv2D(8, 3, activation="tanh", **decay)(maps))
    hidden = Concatenate()([cells, shapes])
    for _ in range(data["layers"]):
        hidden = Conv2D(int(data["filters"]), 1, activation="tanh", **decay)(hidden)
    share = np.average(data["train_target"], 0, data["train_weight"]).clip(1e-6, 1 - 1e-6)
    last = Conv2D(len(share), 1, kernel_initializer="zeros", **decay)
    model = keras.Model((maps, cells), last(Concatenate()([cells, hidden])))
    last.bias.assign(np.log(share / (1 - share)))
    return model


def pooled(*paths: str) -> list[float]:
    return _on_each_core(pooled_fit, [(path,) for path in paths])


def save(model_file: str, example_file: str, folder: str) -> None:
    import keras
    import mlflow

    model, example = keras.saving.load_model(model_file), dict(np.load(example_file))
    if len(example) == 1:
        (example,) = example.values()
    else:  # MLflow hands over named inputs as a dictionary
        inputs = {tensor.name: tensor for tensor in model.inputs}
        model = keras.Model(inputs, model.output)
    signature = mlflow.models.infer_signature(example, model.predict(example, verbose=0))
    mlflow.tensorflow.save_model(model, folder, signature=signature, pip_requirements=["tensorflow"])


def _on_each_core(job: Callable[..., Any], arguments: list[tuple]) -> list[Any]:
    os.environ.update(dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"), "1"))
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(job, *zip(*arguments, strict=True)))


if __name__ == "__main__":
    print(json.dumps({"plain": plain, "tuned": tuned, "pooled": pooled, "save": save}[sys.argv[1]](*sys.argv[2:])))
