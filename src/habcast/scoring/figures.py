"""The reports' figures."""

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path as Outline
from matplotlib.ticker import MaxNLocator

from habcast.grid.coast import Coast
from habcast.grid.lattice import Box
from habcast.scoring.findings import Chart
from habcast.scoring.hindcasts import BASELINES, MODEL

SEA, LAND, SHORE = "#eef4f8", "#dcd7cb", "#8d8778"
COLOURS = ("#b5361c", "#8a8a8a", "#0072b2", "#009e73", "#e69f00", "#cc79a7")  # distinct to colour-blind readers
CHANCE = BoundaryNorm([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1], 256)
Layer = tuple[Box, np.ndarray]
MOST_IN_LEGEND = 20


class Maps:
    """Panels over one stretch of coast."""

    def __init__(self, coast: Coast, boxes: Mapping[str, Box], extent: Box | None = None) -> None:
        self.boxes, shown = boxes, [extent] if extent else [box.grown(2) for box in boxes.values()]
        self.lons = min(box.west for box in shown), max(box.east for box in shown)
        self.lats = min(box.south for box in shown), max(box.north for box in shown)
        self.aspect = 1 / np.cos(np.radians(np.mean(self.lats)))
        self.land = Outline.make_compound_path(*(Outline(ring, closed=True) for ring in coast.outlines()))

    def figure(self, rows: int, columns: int, kind: type[Figure] = Figure) -> tuple[Figure, np.ndarray]:
        shape = np.ptp(self.lats) * self.aspect / np.ptp(self.lons)
        width = min(10 / columns, 5.5 / shape)
        figure = kind((width * columns + 1.2, (width * shape + 0.45) * rows + 0.2), layout="constrained")
        return figure, figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=True)

    def draw(self, axes: Axes, title: str, layers: Sequence[Layer], norm: Normalize = CHANCE) -> Any:
        colours = mpl.colormaps["YlOrRd"].with_extremes(under=(0, 0, 0, 0))
        for box, values in layers:
            mesh = axes.pcolormesh(box.lons, box.lats, values.astype(float), cmap=colours, norm=norm)
        axes.add_artist(PathPatch(self.land, facecolor=LAND, edgecolor=SHORE, linewidth=0.3))
        for name, box in self.boxes.items():
            size = box.east - box.west, box.north - box.south
            axes.add_patch(Rectangle((box.west, box.south), *size, fill=False, edgecolor="#333", linewidth=0.6))
            axes.annotate(name, (box.west, box.north), (2, -9), textcoords="offset points", fontsize=7)
        axes.set(xlim=self.lons, ylim=self.lats, aspect=self.aspect, facecolor=SEA)
        axes.set_title(title, fontsize=9, loc="left")
        axes.tick_params(labelsize=7)
        return mesh

    def cumulative(self, layers: Sequence[Layer]) -> Figure:
        figure, axes = self.figure(1, 1)
        norm = Normalize(0.5, max(1, *(values.max() for _, values in layers)))
        figure.colorbar(self.draw(axes[0, 0], "", layers, norm), ax=axes, label="Days with a bloom", shrink=0.8)
        return figure

    def pairs(self, panels: Sequence[tuple[str, Sequence[Layer], str, Sequence[Layer]]], label: str) -> Figure:
        """A row per panel: an estimate on the left, and what was observed on the right."""
        figure, axes = self.figure(len(panels), 2)
        for (left, right), (title, estimate, other, observed) in zip(axes, panels, strict=True):
            mesh = self.draw(left, title, estimate)
            self.draw(right, other, observed)
        bar = figure.colorbar(mesh, ax=axes, label=label, format=lambda value, _: f"{value:.0%}", shrink=0.8, aspect=30)
        bar.ax.tick_params(labelsize=8)
        return figure


def colours_of(series: Collection[str]) -> dict[str, Any]:
    """A forecast has the same colour in every figure."""
    known = dict(zip((MODEL, *BASELINES), COLOURS, strict=False))
    if set(series) <= known.keys():
        return {name: known[name] for name in series}
    return dict(zip(series, cycle(COLOURS if len(series) <= len(COLOURS) else mpl.color_sequences["tab20"])))


def charted(charts: Sequence[Chart]) -> Figure:
    """Charts of the same series side by side, as `dvc plots` draws them."""
    figure = Figure((10, 3.6), layout="constrained")
    colours = colours_of(dict.fromkeys(name for chart in charts for name in chart.lines))
    for axes, chart in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
        for name, line in chart.lines.items():
            style = {"color": colours[name], "linewidth": 2.2 if name == MODEL else 1.2, "zorder": 2 + (name == MODEL)}
            axes.plot(list(line), np.array(list(line.values()), float), "o-", label=name, markersize=3, **style)
        axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
        axes.set_title(chart.title, fontsize=10)
        axes.xaxis.set_major_locator(MaxNLocator(14, integer=True))
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    if len(colours) <= MOST_IN_LEGEND:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    return figure
