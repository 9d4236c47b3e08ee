"""`habcast inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def inspect(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A table, GRIB, NetCDF or NIFS API reply.")],
    at: Annotated[
        str | None, typer.Option(metavar="LAT,LON", help="List a gridded file's values at the nearest grid point.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show what habcast reads from a file, and what validation would refuse."""
    from habcast.inspection import describe, gridded, report

    if at is None:
        found = describe.describe(file)
        text = json.dumps(found.as_dict(), indent=1, default=str) if as_json else found.as_text()
    else:
        values = gridded.values_at(file, at, describe.setting_of(file))
        if not values:
            typer.echo(f"{file}: {report.NOTHING}", err=True)
        text = json.dumps(values, indent=1) if as_json else report.columns(values)
    typer.echo(report.printable(text))
