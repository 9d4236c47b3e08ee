"""The paper's CONV2D."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from habcast.recipes.runtime import keras

PAPER_FILTERS = 14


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
