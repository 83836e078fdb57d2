"""The simulation designs of the source papers."""

from pyrtree.datasets.conditional_gaussian import (
    conditional_gaussian_log_densities,
    make_conditional_gaussian,
)
from pyrtree.datasets.grouped import make_grouped

__all__ = ["conditional_gaussian_log_densities", "make_conditional_gaussian", "make_grouped"]
