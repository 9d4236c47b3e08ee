"""Red tide forecasts from bloom records, weather and ocean data."""

import gc
import os

# These libraries read their switches at import, so they are set before anything else loads.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")


def collect_seldom() -> None:
    """For our own processes: imports make millions of lasting objects, which the collector would keep rescanning."""
    gc.set_threshold(200_000)
