"""Red tide forecasts from bloom records, weather and ocean data."""

import os
from typing import TYPE_CHECKING, Any

from habcast.errors import HabcastError

if TYPE_CHECKING:
    from habcast.api import open_workspace

__all__ = ["HabcastError", "open_workspace"]

# These libraries read their switches at import, so they are set before anything else loads.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")


def __getattr__(name: str) -> Any:
    """The Python API loads when it is first used, so that the command and the served model start without it."""
    if name != "open_workspace":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from habcast.api import open_workspace

    return open_workspace
