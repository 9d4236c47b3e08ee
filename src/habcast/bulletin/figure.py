"""A day's map as a Matplotlib figure, for notebooks."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from habcast.bulletin.cautions import origins
from habcast.daily.outlook import NOBODY, Outlook
from habcast.daily.sites import Site
from habcast.errors import HabcastError
from habcast.scoring.figures import Maps
from habcast.targets import LEADS

UNKNOWN_GREY = "#9aa3ad"


class NotebookFigure(Figure):
    """Shows itself in Jupyter, which would otherwise need pyplot to have been started."""

    def _repr_png_(self) -> bytes:
        self.savefig(stream := io.BytesIO(), format="png", dpi=110)
        return stream.getvalue()


def plot_outlook(outlook: Outlook, sites: Sequence[Site], lead: int) -> Figure:
    if lead not in LEADS:
        raise HabcastError(f"There is no lead {lead!r}. Choose from {LEADS[0]} to {LEADS[-1]}.")
    box, number = outlook.box, LEADS.index(lead)
    maps = Maps(outlook.coast, {part.domain: part.box for part in outlook.domains})
    figure, ((axes,),) = maps.figure(1, 1, NotebookFigure)
    unknown = (outlook.band[number] < 0) & (outlook.owner != NOBODY)
    axes.pcolormesh(box.lons, box.lats, np.where(unknown, 1, np.nan), cmap=ListedColormap([UNKNOWN_GREY]))
    marks = "".join(f" [{caution.flag.en}]" for caution in origins(outlook))
    title = f"{outlook.params.labels.species}, {outlook.valid[number].date()}, issued {outlook.day.date()}{marks}"
    mesh = maps.draw(axes, title, [(box, np.where(unknown, np.nan, outlook.probability[number]))])
    figure.colorbar(mesh, ax=axes, label="Chance of a bloom", format=lambda value, _: f"{value:.0%}", shrink=0.8)
    keys = [Patch(color=UNKNOWN_GREY, label="Unknown")] if unknown.any() else []
    if sites:
        lat, lon = np.array([(site.lat, site.lon) for site in sites]).T
        keys.append(axes.scatter(box.unwrap(lon), lat, 12, "white", edgecolors="#1a2530", zorder=3, label="Site"))
    if keys:
        axes.legend(handles=keys, loc="lower right", fontsize=8)
    return figure
