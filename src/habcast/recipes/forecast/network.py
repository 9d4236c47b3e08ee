"""The forecast recipe's CONV2D."""

from collections.abc import Sequence
from typing import Any

from habcast.recipes.runtime import keras
from habcast.targets import LEADS

MAP_CHANNELS, MAP_FILTERS = 3, 8


def forecast_network(channels: int, layers: int, filters: int) -> keras.Model:
    """Logits per lead, as a correction to `offset`, on images of any size.

    Two unpadded 3 x 3 layers read the shape of nearby blooms and shore. They join the per-cell features in `layers`
    1 x 1 layers, and a linear path goes round those, so the network starts from a logistic model.
    """
    maps, cells, offset, taper = (_image(depth) for depth in (MAP_CHANNELS, channels, len(LEADS), 1))
    shapes = maps
    for number in range(2):
        shapes = keras.layers.Conv2D(MAP_FILTERS, 3, activation="tanh", name=f"maps_{number}")(shapes)
    hidden = keras.layers.Concatenate()([cells, shapes])
    for number in range(layers):
        hidden = keras.layers.Conv2D(filters, 1, activation="tanh", name=f"cells_{number}")(hidden)
    logits = keras.layers.Conv2D(len(LEADS), 1, name="logits")(keras.layers.Concatenate()([cells, hidden]))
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
