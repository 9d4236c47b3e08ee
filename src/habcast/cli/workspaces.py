"""Commands that make and shape a workspace."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def init(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    study: Annotated[str, typer.Option(help="demo, korea, korea-gfs or florida.")] = "demo",
    data: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Copied to data/.")] = None,
    recipe: Literal["forecast", "paper"] = "forecast",
) -> None:
    """Make a workspace that is ready for `dvc repro`."""
    from habcast.setup.create import bundled_settings, create

    create(folder, bundled_settings(study, recipe), data)
    step = "dvc repro" if data or study == "demo" else "put your files in data/, or run habcast fetch, then dvc repro"
    print(f"Made {folder}. Go there, then {step}.")


def upgrade() -> None:
    """Bring a workspace of an earlier release up to date."""
    from habcast.setup.upgrade import upgrade
    from habcast.workspace import find_root

    print(*upgrade(find_root()), sep="\n")


def simulate() -> None:
    """Write a simulated study's data/."""
    from habcast.setup.create import simulate_data
    from habcast.workspace import Workspace

    simulate_data(Workspace.open())
