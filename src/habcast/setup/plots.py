"""habcast's own plots in a workspace."""

import shutil
from pathlib import Path
from typing import Any

from habcast.files import atomic
from habcast.workspace import TEMPLATE

PLOT_TEMPLATE = ".dvc/plots/habcast.json"
RETIRED = ("reports/plots/scores.csv", "reports/plots/blooms.csv")


def renew_plots(root: Path, pipeline: Any, todays: Any) -> None:
    """habcast's entries under `plots` become those of `todays` dvc.yaml, and the user's own stay."""
    plots = todays["plots"]
    ours = {*RETIRED, *map(_name, plots)}
    plots.extend(entry for entry in pipeline.get("plots") or [] if _name(entry) not in ours)
    pipeline["plots"] = plots
    with atomic(root / PLOT_TEMPLATE) as path:
        shutil.copyfile(TEMPLATE / PLOT_TEMPLATE, path)


def _name(entry: Any) -> str:
    """An entry is a path, or a mapping from a name to its options."""
    return entry if isinstance(entry, str) else next(iter(entry), "")
