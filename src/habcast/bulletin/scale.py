"""The bands as the page shows them."""

from typing import NamedTuple

import numpy as np

from habcast.bulletin.words import Text, named, say
from habcast.config.bulletin import Bulletin

# Darker at every step, so the order survives any colour blindness and a grey printer.
CALM = "#dcecf4"
RAMP = ("#fcd462", "#f7ab43", "#ee8235", "#cf4630", "#8f1440")


class Band(NamedTuple):
    name: Text
    range: str = ""
    colour: str = ""
    ink: str = ""


def bands(settings: Bulletin) -> list[Band]:
    """The study's bands, then the two that stand for no rating. `rate` gives indices into this list."""
    edges = [f"{100 * band.at_least:g}" for band in settings.bands[1:]]
    ranges = [f"<{edges[0]}%", *(f"{low}–{high}%" for low, high in zip(edges, [*edges[1:], "100"], strict=True))]
    colours = [CALM, *(RAMP[step] for step in np.linspace(len(RAMP) - 1, 0, len(edges)).round().astype(int)[::-1])]
    return [
        *(
            Band(named(band.name), text, colour, "#fff" if colour in RAMP[3:] else "#1a2530")
            for band, text, colour in zip(settings.bands, ranges, colours, strict=True)
        ),
        Band(say("out of season")),
        Band(say("unknown")),
    ]
