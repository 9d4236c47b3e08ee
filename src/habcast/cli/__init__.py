"""The `habcast` command. Commands import their work when called, so that `--help` is instant."""

import gc
import os
import sys

import typer

from habcast.cli import fetch, forecast, inspect, models, pipeline, workspaces
from habcast.errors import HabcastError
from habcast.garbage import ONE_THREAD, collect_seldom

app = typer.Typer(
    help="Red tide forecasts from bloom records, weather and ocean data.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    workspaces.init,
    workspaces.upgrade,
    workspaces.simulate,
    fetch.fetch,
    inspect.inspect,
    models.request,
):
    app.command()(command)
app.command()(forecast.forecast)
app.command()(forecast.verify)
app.add_typer(models.app, name="models")
app.add_typer(pipeline.app, name="stage")


def main() -> None:
    collect_seldom()
    os.environ.update(ONE_THREAD | dict(os.environ))
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # its errors are raised as well
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    try:
        app()
    except (HabcastError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would search every library's objects for garbage as it leaves
