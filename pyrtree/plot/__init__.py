"""Pictures of fitted models. Each function draws on matplotlib axes, and returns them."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError("pyrtree.plot needs matplotlib: pip install matplotlib")

from pyrtree.plot.bars import comparison, importance
from pyrtree.plot.curves import coefficient_path, cv_curve, pruning
from pyrtree.plot.graphs import graphs
from pyrtree.plot.scores import scores
from pyrtree.plot.tree import tree

__all__ = [
    "coefficient_path",
    "comparison",
    "cv_curve",
    "graphs",
    "importance",
    "pruning",
    "scores",
    "tree",
]
