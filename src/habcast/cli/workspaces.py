"""Commands that make and shape a workspace."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from habcast.errors import HabcastError

BUNDLED = "demo, korea, korea-gfs, florida, france, maine, oregon-washington, scotland-cells or scotland-toxin"


def init(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    data: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Copied to data/.")] = None,
    study: Annotated[str | None, typer.Option(help=f"A bundled study: {BUNDLED}. By default, demo.")] = None,
    recipe: Literal["forecast", "paper"] = "forecast",
    target: Annotated[str | None, typer.Option(help="Work out a study of this alga or toxin from --data.")] = None,
    level: Annotated[
        list[float] | None,
        typer.Option(
            min=1e-9, help="A harmful level, in cells/L or the toxin's unit. Repeat it for more; the first ranks."
        ),
    ] = None,
    unit: Annotated[str | None, typer.Option(help="Of the results, if the files give none.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="The header of the results. Counts in several are added.")
    ] = None,
    station: Annotated[str | None, typer.Option(help="The header of the column that names the stations.")] = None,
    positions: Annotated[str | None, typer.Option(help="The table of the stations' positions, inside --data.")] = None,
    crs: Annotated[str | None, typer.Option(help="Of the positions, such as EPSG:27700. By default, degrees.")] = None,
    date_order: Literal["day-first", "month-first", "year-first"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    sheet: Annotated[str | None, typer.Option(help="Of a workbook that has several.")] = None,
    timezone: Annotated[str | None, typer.Option(help="An IANA name. By default, that of the stations.")] = None,
    date_column: Annotated[str | None, typer.Option(help="The header of the samples' dates.")] = None,
    missing: Annotated[list[str] | None, typer.Option(help="What marks a missing result, such as -999.")] = None,
) -> None:
    """Make a workspace that is ready for `dvc repro`: a bundled study, or one worked out from your own files.

    With --target, try it with --data and --level alone. Where the files are ambiguous, it names the flag to add.
    """
    from habcast.setup.create import bundled_settings, check_folder, create

    check_folder(folder, data)
    settling = unit, column, station, positions, crs, date_order, decimal, sheet, timezone, date_column, missing
    if target and data and level and not study:
        from habcast.setup.choices import worked_out
        from habcast.setup.survey import Wishes

        params, choices = worked_out(folder, data, Wishes(target, level, *settling))
        params["recipe"] = recipe
    elif target or level or any(settling):
        raise HabcastError("A study of your own needs --data, --target and --level together, and no --study.")
    else:
        params, choices = bundled_settings(study or "demo", recipe), []
    create(folder, params, data)
    ready = data or params["study"]["simulated"]
    step = "dvc repro" if ready else "put your files in data/, or run habcast fetch, then dvc repro"
    print(*choices, f"Made {folder}. Go there, then {step}.", sep="\n")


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
