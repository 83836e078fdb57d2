"""The simulation designs of the source papers."""

from pyrtree.datasets.grouped import make_grouped

__all__ = ["make_grouped"]
