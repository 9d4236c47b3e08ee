"""`habcast fetch`."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from habcast.errors import HabcastError

if TYPE_CHECKING:
    from habcast.sources.download.periods import Needs
    from habcast.workspace import Workspace

DAY = ["%Y-%m-%d"]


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
        list[str] | None,
        typer.Option(metavar="NAME", help="Ask only gfs, hycom, nifs or this source's feed. May be repeated."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count requests and bytes; make no request.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Try each address on one small piece; store nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Agree to a large download without being asked.")] = False,
    retry_gaps: Annotated[bool, typer.Option("--retry-gaps", help="Ask again for recorded gaps.")] = False,
) -> None:
    """Download what the training seasons, or one issue day, lack."""
    from habcast.sources.download import periods, run
    from habcast.sources.download.check import check as check_addresses
    from habcast.sources.download.services import choose_services
    from habcast.workspace import Workspace

    if date and (first or last):
        raise HabcastError("--date names one issue day, and --from and --to narrow the seasons. Give one or the other.")
    if check and dry_run:
        raise HabcastError("--check asks each service, and --dry-run asks none. Give one or the other.")
    workspace = Workspace.open()
    params = workspace.params
    services = choose_services(params, only or [])
    if check and not (date or first or last):
        seasons = [periods.seasons(params.study, None, None)] if params.study.years else []
        return check_addresses(params, [*seasons, periods.issue_day(params.study, "today")], services)
    if date:
        period, needs = periods.issue_day(params.study, date), issue_day_needs(workspace)
    else:
        period = periods.seasons(params.study, first and first.date(), last and last.date())
        needs = periods.Needs(params.inputs)
    if check:
        check_addresses(params, [period], services)
    elif dry_run:
        run.estimate(workspace, period, services, needs, retry_gaps=retry_gaps)
    else:
        run.fetch(workspace, period, services, needs, retry_gaps=retry_gaps, consent=lambda: yes or _user_agrees())


def issue_day_needs(workspace: Workspace) -> Needs:
    """The inputs that the champions use, and those among them that they read for the days ahead."""
    from habcast.daily.champions import Champion, load_champions
    from habcast.sources.download.periods import Needs

    champions = list(load_champions(workspace).values())
    models = [champion.model.about for champion in champions if isinstance(champion, Champion)]
    if len(models) < len(champions):  # what a model that is yet to be trained will use is not known
        return Needs(workspace.params.inputs, workspace.params.inputs)
    uses = {name for about in models for name in about.uses}
    return Needs(sorted(uses), sorted(uses & {name for about in models for name in about.design.ahead}))


def _user_agrees() -> bool:
    return sys.stdin.isatty() and typer.confirm("Download it?")
