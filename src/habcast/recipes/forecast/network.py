"""The forecast recipe's CONV2D."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from habcast.recipes.runtime import keras

MAP_CHANNELS, MAP_FILTERS = 3, 8


def forecast_network(channels: int, outputs: int, layers: int, filters: int) -> keras.Model:
    """Logits per output, on images of any size.

    Two unpadded 3 x 3 layers read the shape of nearby blooms and shore. They join the per-cell features in `layers`
    1 x 1 layers, and a linear path goes round those, so the network starts from a logistic model.
    """
    maps, cells = _image(MAP_CHANNELS), _image(channels)
    shapes = maps
    for number in range(2):
        shapes = keras.layers.Conv2D(MAP_FILTERS, 3, activation="tanh", name=f"maps_{number}")(shapes)
    hidden = keras.layers.Concatenate()([cells, shapes])
    for number in range(layers):
        hidden = keras.layers.Conv2D(filters, 1, activation="tanh", name=f"cells_{number}")(hidden)
    logits = keras.layers.Conv2D(outputs, 1, name="logits")(keras.layers.Concatenate()([cells, hidden]))
    return keras.Model([maps, cells], logits)


def forecast_model(
    members: Sequence[keras.Model], slopes: np.ndarray, intercepts: np.ndarray, local: keras.Model | None
) -> keras.Model:
    """Probabilities: the members' mean logit, calibrated for the feed.

    A domain's own network takes the place of the first member, as far as `taper` lets it.
    """
    channels = members[0].input_shape[1][-1]
    maps, cells = _image(MAP_CHANNELS, "maps"), _image(channels, "cells")
    taper, named = _image(1, "taper"), _image(1, "named")
    first, *others = (member([maps, cells]) for member in members)
    # Without a network of its own the model still takes `taper`, so that every model has the same inputs.
    first += taper * ((local([maps, cells]) if local else first) - first)
    slope, intercept = (_constant_per_feed(values)(named) for values in (slopes, intercepts))
    logits = sum(others, first) / len(members) * slope + intercept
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
