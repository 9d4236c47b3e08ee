"""`habcast stage`: the steps that `dvc repro` runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from habcast.errors import HabcastError
from habcast.targets import COAST

if TYPE_CHECKING:
    from habcast.workspace import Workspace

app = typer.Typer(help="The steps that `dvc repro` runs.", no_args_is_help=True)


@contextmanager
def alone() -> Iterator[Workspace]:
    """The workspace, once no other stage is running in it."""
    from filelock import FileLock

    from habcast.workspace import Workspace

    workspace = Workspace.open()
    workspace.cache.mkdir(exist_ok=True)
    with FileLock(workspace.cache / "stage.lock"):
        yield workspace


@app.command()
def code() -> None:
    """Note which code is installed, so that DVC reruns the stages that an upgrade has changed."""
    from habcast.stages import code

    code.code(Path.cwd())


@app.command()
def ingest() -> None:
    """Read every source."""
    from habcast.stages import data

    with alone() as workspace:
        data.ingest(workspace)


@app.command()
def validate() -> None:
    """Check the readings and take daily means."""
    from habcast.stages import data

    with alone() as workspace:
        data.validate(workspace)


@app.command()
def grid(domain: str) -> None:
    """Write a domain's cube."""
    from habcast.stages import ahead

    if ahead.cube(Path.cwd(), domain).take():
        return
    from habcast.stages import data

    with alone() as workspace:
        data.grid(workspace, domain)


@app.command()
def region() -> None:
    """Write the whole grid's cubes, which the pooled model is trained on."""
    from habcast.stages import data

    with alone() as workspace:
        data.region(workspace)


@app.command()
def split() -> None:
    """Choose the paper recipe's training, validation and test days."""
    from habcast.stages import training

    with alone() as workspace:
        training.split(workspace)


@app.command()
def pool() -> None:
    """Search the forecast recipe's pooled model."""
    from habcast.stages import training

    with alone() as workspace:
        training.pool(workspace)


@app.command()
def search(domains: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None) -> None:
    """Search and test the domains' models."""
    from habcast.stages import ahead

    if domains and not domains[1:] and ahead.model(Path.cwd(), domains[0]).take():
        return
    from habcast.stages import training

    with alone() as workspace:
        for domain in domains or ():
            if domain not in workspace.params.domains:
                raise HabcastError(f"There is no domain {domain!r}. Choose from {', '.join(workspace.params.domains)}.")
        training.train(workspace, domains or list(workspace.params.domains))


@app.command()
def coast() -> None:
    """Make the model of the whole coast, and test it on sites and areas."""
    from habcast.stages import ahead

    if ahead.model(Path.cwd(), COAST).take():
        return
    from habcast.stages import training

    with alone() as workspace:
        training.train(workspace, [COAST])


@app.command()
def evaluate() -> None:
    """Write the report."""
    from habcast.stages import evaluate

    with alone() as workspace:
        evaluate.evaluate(workspace)


@app.command()
def register() -> None:
    """Register the models, through the promotion gate."""
    from habcast.stages import register

    with alone() as workspace:
        register.register(workspace)
