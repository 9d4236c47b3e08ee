"""`habcast fetch`."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from habcast.errors import HabcastError

DAY = ["%Y-%m-%d"]


class Service(StrEnum):
    gfs = "gfs"
    hycom = "hycom"
    nifs = "nifs"


def fetch(
    date: Annotated[
        str | None, typer.Option(metavar="DAY", help="Get what this issue day needs: YYYY-MM-DD or `today`.")
    ] = None,
    first: Annotated[
        datetime | None, typer.Option("--from", formats=DAY, metavar="DAY", help="Leave out earlier days.")
    ] = None,
    last: Annotated[
        datetime | None, typer.Option("--to", formats=DAY, metavar="DAY", help="Leave out later days.")
    ] = None,
    only: Annotated[
        list[Service] | None, typer.Option(metavar="gfs|hycom|nifs", help="Ask only this service. May be repeated.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count requests and bytes; make no request.")] = False,
    retry_gaps: Annotated[bool, typer.Option("--retry-gaps", help="Ask again for recorded gaps.")] = False,
) -> None:
    """Download what the training seasons, or one issue day, lack."""
    from habcast.sources.download import periods, run
    from habcast.workspace import Workspace

    if date and (first or last):
        raise HabcastError("--date names one issue day, and --from and --to narrow the seasons. Give one or the other.")
    workspace = Workspace.open()
    services = run.choose_services(workspace.params, only or [])
    study = workspace.params.study
    if date:
        period = periods.issue_day(study, date)
    else:
        period = periods.seasons(study, first and first.date(), last and last.date())
    (run.estimate if dry_run else run.fetch)(workspace, period, services, retry_gaps=retry_gaps)
