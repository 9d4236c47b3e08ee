"""The stock way: plain Keras with TensorFlow's default threads. Nothing of habcast is imported.

python -m benchmarks.stock search DATA.npz...   one `model.fit` per setting
python -m benchmarks.stock epoch DATA.npz       seconds per epoch, by number of layers
python -m benchmarks.stock save MODEL.keras EXAMPLE.npy FOLDER     MLflow's TensorFlow flavour
"""

import json
import sys
import time

import keras
import numpy as np

LAYERS, EPOCHS = (1, 2, 3), (50, 100, 150, 200, 250, 300)


def network(shape: tuple[int, ...], layers: int) -> keras.Model:
    hidden = [keras.layers.Conv2D(14, 3, padding="same", activation="tanh") for _ in range(layers)]
    model = keras.Sequential([keras.Input(shape), *hidden, keras.layers.Conv2D(1, 3, padding="same")])
    model.compile(keras.optimizers.Adam(0.001), "mse")
    return model


def fit(path: str, layers: int, epochs: int, *callbacks: keras.callbacks.Callback) -> None:
    data = np.load(path)
    train, valid = (
        (((data[f"{part}_fields"] - data["mean"]) / data["spread"]).astype("f4"), data[f"{part}_bloom"][..., None])
        for part in ("train", "validation")
    )
    model = network(train[0].shape[1:], layers)
    model.fit(*train, validation_data=valid, batch_size=32, epochs=epochs, verbose=0, callbacks=list(callbacks))


def epoch_seconds(path: str, layers: int) -> float:
    ends: list[float] = []
    fit(path, layers, 101, keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter())))
    return (ends[-1] - ends[0]) / 100  # without the first epoch, which traces


if __name__ == "__main__":
    job, *paths = sys.argv[1:]
    if job == "search":
        for path in paths:
            for layers in LAYERS:
                for epochs in EPOCHS:
                    fit(path, layers, epochs)
    elif job == "epoch":
        print(json.dumps([epoch_seconds(paths[0], layers) for layers in LAYERS]))
    else:
        import mlflow

        model, example = keras.saving.load_model(paths[0]), np.load(paths[1])
        signature = mlflow.models.infer_signature(example, model.predict(example))
        mlflow.tensorflow.save_model(model, paths[2], signature=signature, pip_requirements=["tensorflow"])
