"""Whether chances come true as often as they say."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from habcast.scoring.cases import Cases
from habcast.scoring.figures import colours_of
from habcast.scoring.findings import Row, Section
from habcast.scoring.hindcasts import MODEL
from habcast.scoring.verdict import percent

EDGES = (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)  # most forecasts of a rare event are under 10%
BANDS = [f"{percent(low)} to {percent(high)}" for low, high in pairwise((0, *EDGES, 1))]
FLOOR = 1e-4  # where the logarithmic axes end
TEXT = (
    "Forecasts are grouped by their chance. If the chances are true, each group lies on the diagonal. Above it, events "
    "came more often than was said. The axes are logarithmic, since most chances are under 10%. A hollow mark is a "
    f"group under {percent(FLOOR)} on either axis, such as one with no event, drawn at the edge. The bars count "
    "habcast's cases and events in each group."
)


def reliability_section(panels: Mapping[str, Mapping[str, Cases]]) -> Section:
    """From each panel's title to the cases of each forecast, MODEL among them. Up to four panels fit."""
    figure = Figure((max(3.5 * len(panels), 5), 6.4), layout="constrained")
    axes = figure.subplots(2, len(panels), squeeze=False, height_ratios=(3, 2), sharey="row")
    tables = {}
    for (above, below), (title, forecasts) in zip(axes.T, panels.items(), strict=True):
        curves = {name: cases.reliability(EDGES) for name, cases in forecasts.items()}
        _draw_curves(above, title, curves)
        _draw_counts(below, curves[MODEL])
        tables[f"Counts: {title}"] = [
            {"chance": BANDS[group["band"]], "cases": group["cases"], "blooms": group["blooms"]}
            | {"mean_chance": group["forecast"], "observed_frequency": group["observed"]}
            for group in curves[MODEL]
        ]
    axes[0, 0].set_ylabel("Observed frequency")
    axes[0, 0].legend(frameon=False, fontsize=8, loc="upper left")
    return Section("Reliability", TEXT, figure, more=tables)


def _draw_curves(axes: Axes, title: str, curves: Mapping[str, list[Row]]) -> None:
    axes.plot([FLOOR, 1], [FLOOR, 1], color="#999", linewidth=0.8, linestyle="--")
    for name, colour in colours_of(curves).items():
        x, y = (np.array([group[key] for group in curves[name]]) for key in ("forecast", "observed"))
        inside, weight = np.minimum(x, y) >= FLOOR, 2 if name == MODEL else 1
        style = {"color": colour, "markersize": 2.5 * weight, "linewidth": 0.8 * weight, "zorder": 2 + weight}
        axes.plot(x[inside], y[inside], "o-", label=name, **style)
        axes.plot(x[~inside].clip(FLOOR), y[~inside].clip(FLOOR), "o", markerfacecolor="white", **style)
    limits, ticks = (0.7 * FLOOR, 1.2), np.geomspace(FLOOR, 1, 5)
    axes.set(title=title, xlabel="Forecast chance", xscale="log", yscale="log", xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [percent(round(tick, 6)) for tick in ticks], fontsize=8)
    axes.grid(color="#eee")
    axes.spines[["top", "right"]].set_visible(False)


def _draw_counts(axes: Axes, groups: list[Row]) -> None:
    bands, cases = ([group[key] for group in groups] for key in ("band", "cases"))
    bars = axes.barh(bands, cases, color="#c9d3dc")
    axes.bar_label(bars, [f"{group['blooms']:,} of {group['cases']:,}" for group in groups], padding=3, fontsize=8)
    axes.set_yticks(range(len(BANDS)), BANDS, fontsize=8)
    room_for_labels = max(cases, default=1) ** 1.6 * 10
    axes.set(xscale="log", xlim=(0.7, room_for_labels), xlabel="Events of cases (logarithmic bars)")
    axes.tick_params(axis="x", which="both", bottom=False, labelbottom=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
