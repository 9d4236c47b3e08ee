"""The two recipes' CONV2D networks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from habcast.model.features import LEADS
from habcast.model.runtime import keras

PAPER_FILTERS = 14
MAP_CHANNELS, MAP_FILTERS = 3, 8


class OneFilter(keras.layers.Conv2D):
    """The same weights and result. oneDNN would pad one filter to sixteen, so summing channels trains faster."""

    def convolution_op(self, inputs: Any, kernel: Any) -> Any:
        return keras.ops.sum(keras.ops.depthwise_conv(inputs, kernel, padding=self.padding), axis=-1, keepdims=True)


def paper_network(shape: Sequence[int], layers: int, *, training: bool = False) -> keras.Model:
    """The paper's network on standardised inputs of shape (row, column, input). Saved models hold stock layers only."""
    hidden = [keras.layers.Conv2D(PAPER_FILTERS, 3, padding="same", activation="tanh") for _ in range(layers)]
    output = (OneFilter if training else keras.layers.Conv2D)(1, 3, padding="same")
    return keras.Sequential([keras.Input(shape), *hidden, output])


def paper_model(network: keras.Model, mean: np.ndarray, spread: np.ndarray) -> keras.Model:
    """The trained network, from physical units to an output clipped to 0..1."""
    fields = keras.Input(network.input_shape[1:], name="fields")
    value = keras.layers.Rescaling((1 / spread).tolist(), (-mean / spread).tolist())(fields)
    for layer in network.layers:
        value = layer(value)
    return keras.Model(fields, keras.layers.ReLU(max_value=1.0)(value))


def forecast_network(channels: int, layers: int, filters: int) -> keras.Model:
    """Logits per lead, as a correction to `offset`, on images of any size.

    Two unpadded 3 x 3 layers read the shape of nearby blooms and shore. They join the per-cell features in `layers`
    1 x 1 layers, and a linear path goes round those, so the network starts from a logistic model.
    """
    maps, cells, offset, taper = (_image(depth) for depth in (MAP_CHANNELS, channels, len(LEADS), 1))
    shapes = maps
    for _ in range(2):
        shapes = keras.layers.Conv2D(MAP_FILTERS, 3, activation="tanh")(shapes)
    hidden = keras.layers.Concatenate()([cells, shapes])
    for _ in range(layers):
        hidden = keras.layers.Conv2D(filters, 1, activation="tanh")(hidden)
    logits = keras.layers.Conv2D(len(LEADS), 1)(keras.layers.Concatenate()([cells, hidden]))
    return keras.Model([maps, cells, offset, taper], offset + taper * logits)


def forecast_model(
    members: Sequence[keras.Model], slope: float, intercept: float, local: keras.Model | None
) -> keras.Model:
    """Probabilities per lead: the pooled members' mean logit, calibrated, then the domain's own correction."""
    channels = members[0].input_shape[1][-1]
    maps, cells, taper = _image(MAP_CHANNELS, "maps"), _image(channels, "cells"), _image(1, "taper")
    everywhere, no_offset = taper * 0 + 1, keras.ops.repeat(taper * 0, len(LEADS), axis=-1)
    logits = sum(member([maps, cells, no_offset, everywhere]) for member in members) / len(members) * slope + intercept
    if local:
        logits = local([maps, cells, logits, taper])
    return keras.Model([maps, cells, taper], keras.layers.Activation("sigmoid")(logits))


def _image(depth: int, name: str | None = None) -> Any:
    return keras.Input((None, None, depth), name=name)


def glorot(model: keras.Model, random: np.random.Generator) -> list[np.ndarray]:
    """Glorot uniform kernels and zero biases, from a generator of our own so that no global seed is involved."""

    def draw(shape: Sequence[int]) -> np.ndarray:
        if len(shape) == 1:
            return np.zeros(shape, "f4")
        limit = np.sqrt(6 / (shape[0] * shape[1] * (shape[2] + shape[3])))
        return random.uniform(-limit, limit, shape).astype("f4")

    return [draw(weight.shape) for weight in model.weights]
