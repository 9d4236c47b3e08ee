"""The forecast recipe's CONV2D."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from habcast.recipes.runtime import keras

MAP_CHANNELS, MAP_FILTERS = 3, 8


def forecast_network(channels: int, outputs: int, layers: int, filters: int) -> keras.Model:
    """Logits per output, as a correction to `offset`, on images of any size.

    Two unpadded 3 x 3 layers read the shape of nearby blooms and shore. They join the per-cell features in `layers`
    1 x 1 layers, and a linear path goes round those, so the network starts from a logistic model.
    """
    maps, cells, offset, taper = (_image(depth) for depth in (MAP_CHANNELS, channels, outputs, 1))
    shapes = maps
    for number in range(2):
        shapes = keras.layers.Conv2D(MAP_FILTERS, 3, activation="tanh", name=f"maps_{number}")(shapes)
    hidden = keras.layers.Concatenate()([cells, shapes])
    for number in range(layers):
        hidden = keras.layers.Conv2D(filters, 1, activation="tanh", name=f"cells_{number}")(hidden)
    logits = keras.layers.Conv2D(outputs, 1, name="logits")(keras.layers.Concatenate()([cells, hidden]))
    return keras.Model([maps, cells, offset, taper], offset + taper * logits)


def forecast_model(
    members: Sequence[keras.Model], slopes: np.ndarray, intercepts: np.ndarray, local: keras.Model | None
) -> keras.Model:
    """Probabilities: the pooled members' mean logit, calibrated for the feed, then the domain's own correction."""
    channels, outputs = members[0].input_shape[1][-1], members[0].output_shape[-1]
    maps, cells = _image(MAP_CHANNELS, "maps"), _image(channels, "cells")
    taper, named = _image(1, "taper"), _image(1, "named")
    everywhere, no_offset = taper * 0 + 1, keras.ops.repeat(taper * 0, outputs, axis=-1)
    logits = sum(member([maps, cells, no_offset, everywhere]) for member in members) / len(members)
    slope, intercept = (_constant_per_feed(values)(named) for values in (slopes, intercepts))
    logits = logits * slope + intercept
    if local:
        logits = local([maps, cells, logits, taper])
    return keras.Model([maps, cells, taper, named], keras.layers.Activation("sigmoid")(logits))


def area_network(channels: int, outputs: int, filters: int) -> keras.Model:
    """Logits for areas, each a pixel: a 1 x 1 layer, and a linear path round it."""
    areas = _image(channels, "areas")
    hidden = keras.layers.Conv2D(filters, 1, activation="tanh")(areas)
    return keras.Model(
        areas, keras.layers.Conv2D(outputs, 1, name="logits")(keras.layers.Concatenate()([areas, hidden]))
    )


def _constant_per_feed(values: np.ndarray) -> keras.layers.Layer:
    """`by_feed`, as a layer."""
    layer = keras.layers.Conv2D(values.shape[1], 1, trainable=False)
    layer.build((None, None, None, 1))
    layer.set_weights([(values[1] - values[0])[None, None, None], values[0]])
    return layer


def _image(depth: int, name: str | None = None) -> Any:
    return keras.Input((None, None, depth), name=name)
