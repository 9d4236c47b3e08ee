"""MLflow looks here for a format 1 model's loader when habcast is already imported, as in a notebook."""

from habcast.serving.loader import _load_pyfunc

__all__ = ["_load_pyfunc"]
