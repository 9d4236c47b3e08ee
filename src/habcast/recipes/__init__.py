"""The two ways to train a domain's model, and the training loop that they share.

Only `runtime`, `training`, `export` and each recipe's `network` and `fits` load TensorFlow, and only on workers.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from habcast.recipes.base import Recipe
    from habcast.workspace import Workspace


def recipe_of(workspace: Workspace) -> Recipe:
    params = workspace.params
    return import_module(f"{__name__}.{'stations' if params.labels.at_stations else params.recipe}.recipe").RECIPE(
        workspace
    )
