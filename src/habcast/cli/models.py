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
NEW_FILES = "Its files are new to this commit, so run `dvc repro` and `dvc push`, and commit dvc.lock too. "


@app.command("list")
def list_models() -> None:
    """Every version of each domain's model, with what the gate said."""
    from habcast.tracking.ledger import ROLLED_BACK, read_ledger
    from habcast.tracking.store import read_store
    from habcast.tracking.versions import Registered
    from habcast.workspace import Workspace

    workspace = Workspace.open()
    with read_store(workspace) as client:
        for domain in (*workspace.params.domains, COAST):
            model = Registered(client, workspace, domain)
            if domain == COAST and not model.versions():
                continue
            ledger = read_ledger(workspace.root)
            aliases = {number: alias for alias, number in model.aliases().items()}
            print(model.name + " (simulated data)" * workspace.params.study.simulated)
            versions, rolled_back = (
                {str(found.version): found.tags for found in model.versions()},
                model.listed(ROLLED_BACK),
            )
            ours = ledger[model.name]["versions"] if model.name in ledger else versions
            for number, tags in versions.items():
                weak = " Does not beat the baselines." * (tags.get("beats_baselines") == "false")
                alias = aliases.get(number, "")
                recipe, reason = tags.get("recipe", ""), tags.get("gate", "Unfinished.")
                marks = "Rolled back. " * (number in rolled_back) + "Of another commit. " * (number not in ours)
                print(f"  {number:>3}  {alias:<10}  {recipe:<8}  {marks}{reason}{weak}")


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
    from habcast.tracking.ledger import read_ledger
    from habcast.tracking.versions import CHALLENGER, registered
    from habcast.workspace import Workspace

    workspace, number = Workspace.open(), None if version is None else str(version)
    before = read_ledger(workspace.root)
    if experiment and (number or not holds_experiment(workspace.root)):
        raise HabcastError("--experiment needs `dvc exp run` or `dvc exp apply` first, and takes no --version.")
    if not number and holds_experiment(workspace.root):
        with registered(workspace, domain) as model:
            if not experiment and (challenger := model.aliases().get(CHALLENGER)):
                raise HabcastError(
                    f"Give --experiment for the workspace's model, or --version {challenger} for the challenger."
                )
        number = register_experiment(workspace, domain)
    with registered(workspace, domain, to_change=True) as model:
        number = model.promote(number)
    is_new = number not in (before[model.name]["versions"] if model.name in before else ())
    print(f"{model.name} version {number} is champion. {NEW_FILES * is_new}{NEXT}")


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
    from habcast.daily.champions import champion_model, rules_in_force
    from habcast.daily.morning import mornings
    from habcast.serving import place_request
    from habcast.sources.place_lists import load_place_lists
    from habcast.workspace import Workspace

    workspace = Workspace.open()
    model = champion_model(workspace, domain)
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
