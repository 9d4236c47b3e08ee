"""A trained model as Keras, for people, and as ONNX, for serving without TensorFlow."""

import logging
from pathlib import Path

from habcast.recipes.runtime import keras, tf


def export(model: keras.Model, folder: Path, name: str = "model") -> None:
    import tf2onnx

    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    model.save(folder / f"{name}.keras")
    signature = [tf.TensorSpec(tensor.shape, name=tensor.name) for tensor in model.inputs]
    forward = tf.function(lambda *inputs: model(list(inputs) if inputs[1:] else inputs[0]), autograph=False)
    tf2onnx.convert.from_function(forward, signature, output_path=str(folder / f"{name}.onnx"))
