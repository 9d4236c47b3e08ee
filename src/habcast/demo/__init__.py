"""The simulator behind the demo study."""

from habcast.demo.simulation import simulate

__all__ = ["simulate"]
