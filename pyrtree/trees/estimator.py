"""What the three grouped-tree classifiers share: fitting, predicting and reading a tree."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.folds import read_splits
from pyrtree.trees.base import TreeClassifier
from pyrtree.trees.grouped import GroupTree
from pyrtree.trees.growth import Grower, Stopping
from pyrtree.trees.impurity import Impurity
from pyrtree.trees.nodes import GroupedData
from pyrtree.trees.on_groups import GroupedClassifier
from pyrtree.trees.pruning import Trial, choose_subtree

_SIZE_PENALTIES: dict[str | None, Callable[[Floats], Floats]] = {
    None: np.ones_like,
    "size": np.positive,
    "sqrt": np.sqrt,
    "log": lambda size: np.maximum(np.log(size), 1),
}


class BaseGroupTree(GroupedClassifier, TreeClassifier):
    """A tree on groups of columns. A subclass names the split rule and sets the defaults."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "groups": "no_validation",
        "criterion": [StrOptions({"gini", "entropy"})],
        "size_penalty": [StrOptions({"size", "sqrt", "log"}), None],
        "min_class_count": [Interval(Integral, 1, None, closed="left")],
        "purity": [Interval(Real, 0, 0.5, closed="both")],
        "max_depth": [Interval(Integral, 0, None, closed="left"), None],
        "pruning": [StrOptions({"depth", "cost_complexity"}), None],
        "cv": "no_validation",
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "random_state": ["random_state"],
    }
    tree_: GroupTree
    criterion: str
    size_penalty: str | None
    min_class_count: int
    purity: float
    max_depth: int | None
    pruning: str | None
    cv: Any
    random_state: Any

    def __init__(
        self,
        groups: Any = None,
        *,
        criterion: str = "gini",
        size_penalty: str | None = None,
        min_class_count: int = 3,
        purity: float = 0.0,
        max_depth: int | None = None,
        pruning: str | None = "depth",
        cv: Any = 5,
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Grow the maximal tree; prune it on the validation set, or else by cross-validation."""
        with self._fitting(X, y) as (table, codes):
            random = check_random_state(self.random_state)
            data = self._grouped_data(table, codes)
            grower = self._grower(data, random)
            validation = self._validation_set(X_val, y_val)
            splits = read_splits(self.cv, codes, random) if self.pruning and not validation else []
            tree, *fold_trees = grower.grow([np.arange(len(codes)), *(rows for rows, _ in splits)])

            self.pruning_path_: pd.DataFrame | None = None
            if self.pruning:
                trials = [_trial(tree, *validation)] if validation else []
                for fold_tree, (_, rows) in zip(fold_trees, splits, strict=True):
                    trials.append(_trial(fold_tree, data.values[rows], codes[rows]))
                keeps_split, self.pruning_path_ = choose_subtree(tree.shape, self.pruning, trials)
                tree = tree.pruned(keeps_split)
            self.tree_ = tree
        return self

    def _grower(self, data: GroupedData, random: np.random.RandomState) -> Grower:
        impurity = Impurity(self.criterion, data.class_weights)
        rule = self._rule(impurity, random)
        penalties = _SIZE_PENALTIES[self.size_penalty](self.group_sizes_.astype(np.float64))
        stopping = Stopping(self.max_depth, self.min_class_count, self.purity)
        return Grower(data, rule, impurity, penalties, stopping)

    def _end_nodes(self, X: Any) -> Ints:
        matrix = self._matrix(X)
        return self.tree_.apply(matrix)

    def apply(self, X: Any) -> Ints:
        """The number of the leaf that each row ends in."""
        return self._end_nodes(X)

    @property
    def _fitted_tree(self) -> GroupTree:
        self._check_fitted()
        return self.tree_

    @property
    def group_importances_(self) -> pd.Series:
        """Each group's gain summed over all the splits, chosen or not. The largest is 100."""
        return self._by_group(self._fitted_tree.importances(corrected=False))

    @property
    def corrected_group_importances_(self) -> pd.Series:
        """The same, with each gain times the group's agreement with the chosen split."""
        return self._by_group(self._fitted_tree.importances(corrected=True))

    def nodes(self) -> pd.DataFrame:
        """One row for each node: its place, its split, its label and its rows by class."""
        tree = self._fitted_tree
        shape, chosen = tree.shape, (np.arange(len(tree.shape)), tree.group)
        names = np.fromiter([*self.group_names_, None], dtype=object)
        columns = {
            "parent": shape.parent,
            "depth": shape.depth,
            "yes": shape.yes_child,
            "no": shape.yes_child + shape.is_split,
            "group": pd.Series(names[tree.group], dtype=object),
            "gain": np.where(shape.is_split, tree.searches.gains[chosen], np.nan),
            "alpha": np.where(shape.is_split, tree.searches.alphas[chosen], np.nan),
            "label": self.classes_[shape.label],
            "n": shape.counts.sum(axis=1),
            **{f"n[{label}]": n for label, n in zip(self.classes_, shape.counts.T, strict=True)},
        }
        return pd.DataFrame(columns).rename_axis("node")

    def group_gains(self) -> pd.DataFrame:
        """Nodes × groups: every group's gain, after the size penalty."""
        gains = self._fitted_tree.searches.gains
        return pd.DataFrame(gains, columns=self._group_index()).rename_axis("node")

    def split(self, node: int) -> tuple[pd.DataFrame, float]:
        """A node's score: ``intercept + Σ coefficient · (value − mean)``; positive means "yes".

        Returns the columns of the node's group, with their coefficient, and their mean and
        standard deviation in the node; and the intercept.
        """
        tree = self._fitted_tree
        if node not in range(len(tree.shape)) or not tree.shape.is_split[node]:
            raise ValueError(f"Node {node} is not a split of this tree. See nodes().")
        span = tree.groups[tree.group[node]]
        names = [self.design_.name(position) for position in range(span.start, span.stop)]
        terms = pd.DataFrame(
            tree.terms(node), index=names, columns=["coefficient", "mean", "sd"], copy=True
        )
        return terms, float(tree.searches.intercept[node])


def _trial(tree: GroupTree, X_held: Floats, codes_held: Ints) -> Trial:
    return tree.shape, tree.shape.tally(tree.apply(X_held), codes_held)
