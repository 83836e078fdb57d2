"""What every single-tree classifier does with its tree."""

from typing import Any

from pyrtree.arrays import Floats, Ints
from pyrtree.base import Classifier


class TreeClassifier(Classifier):
    takes_missing_values = True
    tree_: Any  # its `shape` is a `Tree`

    def _end_nodes(self, X: Any) -> Ints:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Floats:
        """The class probabilities of the node that each row ends in, rows × `classes_`."""
        ends = self._end_nodes(X)
        return self.tree_.shape.probabilities.take(ends, axis=0)

    def get_depth(self) -> int:
        """The number of splits on the longest path; 0 for a tree that is only a root."""
        self._check_fitted()
        return len(self.tree_.shape.levels) - 1

    def get_n_leaves(self) -> int:
        self._check_fitted()
        return (len(self.tree_.shape) + 1) // 2
