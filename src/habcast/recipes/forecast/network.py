"""The forecast recipe's CONV2D."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from habcast.recipes.forecast.one_cell import OneCellConv2D
from habcast.recipes.runtime import keras
from habcast.serving.features import MARGIN

MAP_CHANNELS, MAP_FILTERS = 3, 8


def forecast_network(channels: int, outputs: int, layers: int, filters: int, *, one_cell: bool = False) -> keras.Model:
    """Logits per output, on images of any size, or with `one_cell` on training rows.

    Two unpadded 3 x 3 layers read the shape of nearby blooms and shore. They join the per-cell features in `layers`
    1 x 1 layers, and a linear path goes round those, so the network starts from a logistic model.
    """
    convolution = OneCellConv2D if one_cell else keras.layers.Conv2D
    maps = _image(MAP_CHANNELS, size=1 + 2 * MARGIN if one_cell else None)
    cells, shapes = _image(channels, size=1 if one_cell else None), maps
    for number in range(MARGIN):
        shapes = convolution(MAP_FILTERS, 3, activation="tanh", name=f"maps_{number}")(shapes)
    hidden = keras.layers.Concatenate()([cells, shapes])
    for number in range(layers):
        hidden = convolution(filters, 1, activation="tanh", name=f"cells_{number}")(hidden)
    logits = convolution(outputs, 1, name="logits")(keras.layers.Concatenate()([cells, hidden]))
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


def area_network(channels: int, outputs: int, filters: int, *, one_cell: bool = False) -> keras.Model:
    """Logits for areas, each a pixel: a 1 x 1 layer, and a linear path round it."""
    convolution = OneCellConv2D if one_cell else keras.layers.Conv2D
    areas = _image(channels, "areas", size=1 if one_cell else None)
    hidden = convolution(filters, 1, activation="tanh")(areas)
    return keras.Model(areas, convolution(outputs, 1, name="logits")(keras.layers.Concatenate()([areas, hidden])))


def _constant_per_feed(values: np.ndarray) -> keras.layers.Layer:
    """`by_feed`, as a layer."""
    layer = keras.layers.Conv2D(values.shape[1], 1, trainable=False)
    layer.build((None, None, None, 1))
    layer.set_weights([(values[1] - values[0])[None, None, None], values[0]])
    return layer


def _image(depth: int, name: str | None = None, *, size: int | None = None) -> Any:
    return keras.Input((size, size, depth), name=name)
