"""Risk bands, and their colours."""

from typing import NamedTuple

import numpy as np

from habcast.config.bulletin import Bulletin
from habcast.forecast.words import Text

OUT_OF_SEASON, UNKNOWN = -2, -1  # they index the end of `bands`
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
            Band(Text(band.name, band.korean or band.name), text, colour, "#fff" if colour in RAMP[3:] else "#1a2530")
            for band, text, colour in zip(settings.bands, ranges, colours, strict=True)
        ),
        Band(Text("out of season", "예보 기간 외")),
        Band(Text("unknown", "알 수 없음")),
    ]


def rate(settings: Bulletin, probability: np.ndarray, in_season: np.ndarray | np.bool, *, doubted: bool) -> np.ndarray:
    """A small probability is no reason to relax out of season, or if `doubted`: the model has missed a report."""
    band = np.searchsorted([band.at_least for band in settings.bands], probability, side="right") - 1
    unknown = np.isnan(probability) | (band == 0) & doubted
    return np.select([unknown, (band == 0) & ~in_season], [UNKNOWN, OUT_OF_SEASON], band)
