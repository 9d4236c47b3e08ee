"""The reports' figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path as Outline

from habcast.grid.coast import Coast
from habcast.grid.lattice import Box

SEA, LAND, SHORE = "#eef4f8", "#dcd7cb", "#8d8778"
COLOURS = ("#b5361c", "#8a8a8a", "#0072b2", "#009e73", "#e69f00", "#cc79a7")  # distinct to colour-blind readers
CHANCE = BoundaryNorm([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1], 256)
Layer = tuple[Box, np.ndarray]
Row = dict[str, Any]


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


def _panels(count: int) -> tuple[Figure, np.ndarray]:
    figure = Figure((10, 3.2), layout="constrained")
    axes = figure.subplots(1, count, squeeze=False)[0]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def by_month(rows: list[Row]) -> Figure:
    figure, axes = _panels(3)
    table = pd.DataFrame(rows)
    anywhere, domains = table[table.domain == "Any"], table[table.domain != "Any"]
    anywhere.plot.bar(x="month", y="bloom_days", ax=axes[0], color=COLOURS[0], legend=False, rot=0)
    for panel, value in zip(axes[1:], ("bloom_days", "bloom_area"), strict=True):
        few = domains.domain.nunique() <= len(COLOURS)
        wide = domains.pivot(index="month", columns="domain", values=value)
        wide.plot.bar(ax=panel, color=COLOURS if few else None, legend=few, stacked=not few, rot=0)
    for panel, title in zip(axes, ("Bloom days, any domain", "Bloom days", "Bloom area, cell-days"), strict=True):
        panel.set_title(title, fontsize=10)
    return figure


def by_lead(rows: list[Row]) -> Figure:
    figure, axes = _panels(3)
    table = pd.DataFrame(rows)
    titles = {"average_precision": "Average precision", "brier_skill": "Brier skill", "csi": "CSI"}
    for panel, (score, title) in zip(axes, titles.items(), strict=True):
        for colour, (name, part) in zip(COLOURS, table.groupby("forecast", sort=False), strict=False):
            panel.plot(part.lead_days, part[score].astype(float), "o-", color=colour, label=name, markersize=3)
        panel.set(title=title, xlabel="Lead, days")
    axes[0].legend(frameon=False, fontsize=8)
    return figure


def reliability_diagram(curves: Mapping[int, Mapping[str, list[Row]]]) -> Figure:
    figure, axes = _panels(len(curves))
    for panel, (lead, forecasts) in zip(axes, curves.items(), strict=True):
        panel.plot([0, 1], [0, 1], color="#bbb", linewidth=1)
        for colour, (name, bands) in zip(COLOURS, forecasts.items(), strict=False):
            x, y, cases = ([band[key] for band in bands] for key in ("forecast", "observed", "cases"))
            panel.plot(x, y, color=colour, label=name, linewidth=1)
            panel.scatter(x, y, 6 * np.log10(np.add(cases, 1)) ** 2, color=colour)
        panel.set(title=f"Lead {lead}", xlabel="Forecast probability", ylabel="Observed frequency", aspect=1)
    axes[0].legend(frameon=False, fontsize=8)
    return figure
