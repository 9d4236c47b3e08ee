"""`habcast models` and `habcast request`."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from habcast.errors import HabcastError
from habcast.targets import COAST

app = typer.Typer(help="List, promote and roll back registered models.", no_args_is_help=True)
Domain = Annotated[str, typer.Option(help=f"A domain of the study, or {COAST} for the whole grid.")]
NEXT = "Commit registry.json, and restart any running server."


@app.command("list")
def list_models() -> None:
    """Every version of each domain's model, with what the gate said."""
    from habcast.tracking.store import read_store
    from habcast.tracking.versions import Registered
    from habcast.workspace import Workspace

    workspace = Workspace.open()
    with read_store(workspace) as client:
        for domain in (*workspace.params.domains, COAST):
            model = Registered(client, workspace, domain)
            if domain == COAST and not model.versions():
                continue
            aliases = {number: alias for alias, number in model.aliases().items()}
            print(model.name + " (simulated data)" * workspace.params.study.simulated)
            for version in model.versions():
                tags = version.tags
                weak = " Does not beat the baselines." * (tags.get("beats_baselines") == "false")
                alias = aliases.get(str(version.version), "")
                recipe, reason = tags.get("recipe", ""), tags.get("gate", "Unfinished.")
                print(f"  {version.version:>3}  {alias:<10}  {recipe:<8}  {reason}{weak}")


@app.command()
def promote(
    domain: Domain,
    version: Annotated[int | None, typer.Option(help="By default, the challenger.")] = None,
    experiment: Annotated[
        bool, typer.Option("--experiment", help="The model of the experiment in the workspace.")
    ] = False,
) -> None:
    """Make a version, or an experiment's model, the champion, whatever the gate said."""
    from habcast.stages.register import register_experiment
    from habcast.tracking.experiments import holds_experiment
    from habcast.tracking.versions import CHALLENGER, registered
    from habcast.workspace import Workspace

    workspace, number = Workspace.open(), None if version is None else str(version)
    if experiment and (number or not holds_experiment(workspace.root)):
        raise HabcastError("--experiment needs `dvc exp run` or `dvc exp apply` first, and takes no --version.")
    if not number and holds_experiment(workspace.root):
        with registered(workspace, domain) as model:
            if not experiment and (challenger := model.aliases().get(CHALLENGER)):
                raise HabcastError(
                    f"Give --experiment for the workspace's model, or --version {challenger} for the challenger."
                )
        number = register_experiment(workspace, domain)
        print("Run `dvc repro` before you commit, and then `dvc push`, so that clones get the new version's files.")
    with registered(workspace, domain, to_change=True) as model:
        print(f"{model.name} version {model.promote(number)} is champion. {NEXT}")


@app.command()
def restore() -> None:
    """Give the MLflow store the versions and aliases that registry.json lists."""
    from habcast.tracking import ledger
    from habcast.tracking.store import read_store
    from habcast.tracking.versions import Registered
    from habcast.workspace import Workspace

    workspace = Workspace.open()
    with read_store(workspace) as client:
        for domain in (*workspace.params.domains, COAST):
            ledger.restore(model := Registered(client, workspace, domain, to_change=True), force=True)
            ledger.refill(model)
            for alias, number in model.aliases().items():
                print(f"{model.name} version {number} is {alias}.")


@app.command()
def rollback(domain: Domain) -> None:
    """Give the champion alias back to the version that held it before."""
    from habcast.tracking.versions import registered
    from habcast.workspace import Workspace

    with registered(Workspace.open(), domain, to_change=True) as model:
        print(f"{model.name} version {model.rollback()} is champion. {NEXT}")


def request(
    domain: Domain,
    date: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="By default, as for `forecast`.")] = None,
    sites: Annotated[Path | None, typer.Option(help="For the whole coast. By default, as for `forecast`.")] = None,
    areas: Annotated[Path | None, typer.Option(help="For the whole coast. By default, as for `forecast`.")] = None,
) -> None:
    """Print a body for the champion's /invocations."""
    from habcast.daily.champions import rules_in_force
    from habcast.daily.morning import mornings
    from habcast.serving import place_request
    from habcast.sources.place_lists import load_place_lists
    from habcast.tracking.versions import registered
    from habcast.workspace import Workspace

    workspace = Workspace.open()
    with registered(workspace, domain) as versions:
        model = versions.champion()
    (morning,) = mornings(workspace, date)
    for note in morning.notes:
        typer.echo(note, err=True)
    inputs = model.request(morning.observations, morning.day, rules_in_force(model.about, workspace.params))
    if domain == COAST:
        places = load_place_lists(workspace, sites, areas)
        for problem in places.problems:
            typer.echo(problem, err=True)
        inputs |= place_request.write(morning.observations, places.sites, places.areas, workspace.params.rules)
    elif sites or areas:
        raise HabcastError(f"--sites and --areas go with --domain {COAST}.")
    print(json.dumps({"inputs": inputs}, separators=(",", ":")))
