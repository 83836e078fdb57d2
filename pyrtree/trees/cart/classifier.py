"""Classification trees, as rpart."""

import copy
from functools import cache, partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, Options, StrOptions

from pyrtree.arrays import Floats, Ints, divide
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.folds import Split, read_splits
from pyrtree.inputs.groups import read_costs
from pyrtree.inputs.labels import class_codes, declared_positions, read_labels, read_loss
from pyrtree.inputs.r_random import rpart_folds
from pyrtree.inputs.row_weights import read_row_weights
from pyrtree.inputs.table import Table, read_table
from pyrtree.messages import listed, warn
from pyrtree.trees.base import TreeClassifier
from pyrtree.trees.cart import frames
from pyrtree.trees.cart.complexity import HeldOut, cp_table, relative_scale
from pyrtree.trees.cart.data import (
    Objective,
    TrainingData,
    class_shares,
    exactly_summable,
    whole_if_possible,
)
from pyrtree.trees.cart.growth import Controls, Grower
from pyrtree.trees.cart.rules import RIGHT, Cells
from pyrtree.trees.cart.tree import CartTree
from pyrtree.trees.pruning import choose_subtree
from pyrtree.trees.structure import STAY


def _at_least(least: int) -> Any:
    return Interval(Integral, least, None, closed="left")


class CARTClassifier(TreeClassifier):
    """The classification tree of R's ``rpart``, with its surrogates and its cp table.

    rpart's ``minsplit`` is `min_samples_split`, ``minbucket`` is `min_samples_leaf`, ``xval`` is
    `cv`, and ``parms`` is `criterion`, `priors` and `loss`. `cp` is not scikit-learn's
    ``ccp_alpha``: impurity chooses the splits, but misclassification risk prunes them.

    Ties go as in R: to the first cut, the first column and the first class. `predict` gives the
    class of least expected loss, which is the most probable one unless there is a `loss`. With an
    asymmetric loss R's ``xerror`` is wrong, and this one is right.

    Parameters
    ----------
    cp : float, default 0.01
        A split must lower the risk by more than this share of the root's.
    criterion : {"gini", "information"}, default "gini"
        "entropy" is another name for "information".
    min_samples_split, min_samples_leaf : int, optional
        The fewest **rows**, whatever their weights, in a node that is split and in a child. Given
        one, the other is in the ratio 3 to 1. Default: 20 and 7.
    max_depth : int, default 30
        The root has depth 0. At most 30.
    priors : dict or array-like, optional
        Class probabilities, by class or in the order of `classes_`. Default: the class shares.
    loss : square array or data frame, optional
        The loss of predicting the column's class when the truth is the row's.
    costs : dict or array-like, optional
        What each column's improvement is divided by.
    max_competitors, max_surrogates : int, default 4 and 5
    use_surrogates : {0, 1, 2}, default 2
        A row that lacks a split's column stays in the node (0), or follows the surrogates and
        stays if none applies (1), or then goes with the majority (2).
    surrogate_style : {0, 1}, default 0
        Rank surrogates by their agreement over all rows (0), or over the rows that have them (1).
    max_exhaustive_levels : int, default 16
        With three or more classes, a factor with more levels than this in a node is not searched
        exhaustively, as in R, but along the first principal component of its class shares.
        At most 20.
    pruning : {None, "min", "1se", "depth"}
        Keep the whole tree, as R does; the row of `cp_table_` with the least xerror; the smallest
        tree within one standard error of that; or the depth with the least held-out loss.
    cv : int, splitter, iterable of splits, or one fold id per row, default 10
        0 or None skips cross-validation. Not used when `fit` gets a validation set.
    random_state : int or RandomState, optional
        Seeds the folds.

    Attributes
    ----------
    classes_, priors_ : arrays, one entry for each class
    cp_table_ : data frame
        CP, nsplit, rel error, xerror and xstd, of the tree before `pruning`.
    variable_importances_ : Series
        R's ``variable.importance``: the columns that have any, largest first.
    feature_importances_ : array
        The same for every column in order, scaled to sum to 1.
    cv_splits_ : list of (training rows, held-out rows)
    pruning_path_ : data frame, or None unless ``pruning="depth"``

    Read the tree with `pyrtree.export_text`, `nodes` and `splits`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "cp": [Interval(Real, 0, None, closed="left")],
        "criterion": [StrOptions({"gini", "information", "entropy"})],
        "min_samples_split": [_at_least(1), None],
        "min_samples_leaf": [_at_least(1), None],
        "max_depth": [Interval(Integral, 0, 30, closed="both")],
        "priors": ["array-like", dict, None],
        "loss": ["array-like", None],
        "costs": ["array-like", dict, None],
        "max_competitors": [_at_least(0)],
        "max_surrogates": [_at_least(0)],
        "use_surrogates": [Options(Integral, {0, 1, 2})],
        "surrogate_style": [Options(Integral, {0, 1})],
        "max_exhaustive_levels": [Interval(Integral, 0, 20, closed="both")],
        "pruning": [StrOptions({"min", "1se", "depth"}), None],
        "cv": "no_validation",
        "random_state": ["random_state"],
    }
    # For scikit-learn's check_estimator.
    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_sample_weight_equivalence_on_dense_data": (
            "As in rpart, the limits on a node's size count rows, so a weight of 3 is not 3 rows."
        )
    }
    tree_: CartTree
    _pruned_at: float | None

    def __init__(
        self,
        cp: float = 0.01,
        *,
        criterion: str = "gini",
        min_samples_split: int | None = None,
        min_samples_leaf: int | None = None,
        max_depth: int = 30,
        priors: Any = None,
        loss: Any = None,
        costs: Any = None,
        max_competitors: int = 4,
        max_surrogates: int = 5,
        use_surrogates: int = 2,
        surrogate_style: int = 0,
        max_exhaustive_levels: int = 16,
        pruning: str | None = None,
        cv: Any = 10,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Grow the tree, and fill in its cp table from the validation set or else from `cv`.

        As in R, an infinite value counts as missing. A row with no label is left out, and so,
        without weights, is one with no value at all. A warning says so.
        """
        with self._fitting(X, y, needs_every_label=False) as (table, codes):
            # R numbers the classes as the factor declares them; that decides left, right and ties.
            self._class_order = declared_positions(self.classes_, self._declared_classes)
            codes = self._tree_codes(codes)
            data, rows = self._training_data(table, codes, sample_weight)
            has_validation = self._has_validation_set(X_val, y_val)
            self.cv_splits_ = [] if has_validation else self._splits(codes, rows)
            if self.pruning and not has_validation and not self.cv_splits_:
                raise ValueError(f"pruning={self.pruning!r} needs cv, or a validation set.")

            roots = [rows, *(train for train, _ in self.cv_splits_)]
            weights = np.array([data.weights[each].cumsum()[-1] for each in roots])
            ratios = divide(weights[1:], weights[:-1])  # rpart rescales from each fold to the next
            root_counts = data.class_counts(rows, np.zeros_like(rows), 1)
            alphas = np.cumprod([self.cp * data.objective.risks(root_counts).min(), *ratios])
            grower = Grower(data, self._controls(table), alphas)
            tree, *fold_trees = grower.grow(roots)
            self.tree_ = tree.with_cuts_between_levels(self._columns.ordered)
            self._unpruned, self._pruned_at = self.tree_, None

            trials = [self._validation_trial(X_val, y_val)] if has_validation else []
            for tree, (_, held), ratio in zip(fold_trees, self.cv_splits_, ratios, strict=True):
                last_resort = np.where(tree.heavier == STAY, RIGHT, tree.heavier)
                ends = self._route(tree, held, grower.cells, lambda: grower.cells, last_resort)
                trials.append(
                    HeldOut(tree, tree.shape.tally(ends, codes[held], data.weights[held]), ratio)
                )
            if trials and not any(trial.counts.any() for trial in trials):
                raise ValueError("The rows that cv holds out all have weight 0. Use other folds.")
            self._has_held_out = bool(trials)
            self.cp_table_ = cp_table(self.tree_, alphas[0], trials)
            self._prune_as_asked(trials)
        return self

    def _training_data(
        self, table: Table, codes: Ints, sample_weight: Any
    ) -> tuple[TrainingData, Ints]:
        everything = np.arange(table.header.n_columns)
        self._columns = Columns.learn(
            table, everything, type(self).__name__, True, as_in_rpart=True
        )
        values = self._columns.encode(table, order="K")
        n_levels = np.zeros(len(everything), dtype=np.intp)
        for index, levels in self._columns.levels.items():
            n_levels[index] = 0 if index in self._columns.ordered else len(levels)

        rows = _usable_rows(values, codes, self._columns, needs_a_value=sample_weight is None)
        weights = read_row_weights(sample_weight, len(table)).copy()
        if not weights[rows].any():
            raise ValueError("No row is left to fit: each has zero weight, no label or no value.")
        if self.criterion != "gini":
            weights = exactly_summable(weights)
        self._sample_weight = None if sample_weight is None else weights
        default_priors, shares = class_shares(codes[rows], weights[rows], len(self.classes_))
        order = self._class_order
        priors = default_priors if self.priors is None else self._read_priors(self.priors)[order]
        self.priors_ = priors[order.argsort()]
        if (is_absent := (priors > 0) & (shares == 0)).any():
            absent = listed(self._tree_classes[is_absent])
            raise ValueError(f"Class {absent} has a prior, but no row with any weight.")
        loss = read_loss(self.loss, self.classes_, self._declared_classes)[np.ix_(order, order)]
        criterion = "gini" if self.criterion == "gini" else "information"
        objective = Objective.of(criterion, shares, priors, loss)
        return TrainingData(
            values, n_levels, codes.clip(0), whole_if_possible(weights), objective
        ), rows

    def _tree_codes(self, codes: Ints) -> Ints:
        """From positions in `classes_` to those in the tree's own order; -1 stays."""
        return np.append(self._class_order.argsort(), -1)[codes]

    @property
    def _tree_classes(self) -> NDArray[Any]:
        return self.classes_[self._class_order]

    def _splits(self, codes: Ints, rows: Ints) -> list[Split]:
        if self.cv is None or (isinstance(self.cv, Integral) and self.cv == 0):
            return []
        is_usable = np.zeros(len(codes), dtype=bool)
        is_usable[rows] = True
        random, as_in_r = check_random_state(self.random_state), partial(rpart_folds, rows=rows)
        splits = read_splits(self.cv, codes.clip(0), random, as_in_r)
        if any(len(train) > np.count_nonzero(np.bincount(train)) for train, _ in splits):
            raise ValueError("A split in cv repeats training rows, which rpart's folds cannot.")
        splits = [
            (
                np.flatnonzero(np.bincount(train, minlength=len(codes)) * is_usable),
                held[is_usable[held]],
            )
            for train, held in splits
        ]
        return [(train, held) for train, held in splits if train.size and held.size]

    def _controls(self, table: Table) -> Controls:
        split, leaf = self.min_samples_split, self.min_samples_leaf
        split = split or (3 * leaf if leaf else 20)
        return Controls(
            min_samples_split=split,
            min_samples_leaf=leaf or round(split / 3),
            max_depth=self.max_depth,
            max_competitors=self.max_competitors,
            max_surrogates=self.max_surrogates,
            use_surrogates=self.use_surrogates,
            surrogate_style=self.surrogate_style,
            max_exhaustive_levels=self.max_exhaustive_levels,
            costs=read_costs(self.costs, table.header),
        )

    def _validation_trial(self, X_val: Any, y_val: Any) -> HeldOut:
        ends = self._end_nodes(X_val)
        codes = class_codes(read_labels(y_val, len(ends), "y_val"), self.classes_, "y_val")
        return HeldOut(self.tree_, self.tree_.shape.tally(ends, self._tree_codes(codes)), None)

    def _prune_as_asked(self, trials: list[HeldOut]) -> None:
        self.pruning_path_: pd.DataFrame | None = None
        if self.pruning == "depth":
            shapes = [(trial.tree.shape, trial.counts) for trial in trials]
            keeps_split, self.pruning_path_ = choose_subtree(self.tree_.shape, "depth", shapes)
            self.tree_ = self.tree_.pruned(keeps_split)
        elif self.pruning:
            errors = self.cp_table_["xerror"].round(12)
            margin = self.cp_table_["xstd"][errors.idxmin()] if self.pruning == "1se" else 0
            self.tree_ = self._subtree(
                self.cp_table_["CP"][(errors <= errors.min() + margin).idxmax()]
            )

    def _subtree(self, cp: float) -> CartTree:
        tree = self._unpruned
        return tree.pruned(tree.shape.is_split & (tree.complexity * relative_scale(tree) > cp))

    def prune(self, cp: float) -> Self:
        """A fitted copy that keeps the splits whose complexity exceeds `cp`, as R's ``prune``.

        It starts from the tree before `pruning`, so any CP of `cp_table_` gives that row's tree.
        """
        self._check_fitted()
        if not isinstance(cp, Real) or not float(cp) >= 0:
            raise ValueError(f"cp must be a non-negative number, not {cp!r}.")
        pruned = copy.copy(self)
        pruned.tree_, pruned.pruning_path_ = self._subtree(cp), None
        pruned._unpruned = pruned.tree_
        table = self.cp_table_[self.cp_table_["nsplit"] <= len(pruned.tree_.primaries)].copy()
        if len(table) < len(self.cp_table_):
            table.loc[len(table), "CP"] = cp
        pruned.cp_table_, pruned._pruned_at = table, max(cp, self._pruned_at or 0)
        return pruned.set_params(pruning=None)

    def _route(
        self, tree: CartTree, rows: Ints, cells: Cells, others: Any, last_resort: Any
    ) -> Ints:
        use = self.use_surrogates
        return tree.apply(rows, cells, others if use else None, last_resort if use == 2 else None)

    def _end_nodes(self, X: Any) -> Ints:
        """Only the columns that the rows turn out to need are read."""
        self._check_fitted()
        table, tree = read_table(X), self.tree_
        self._columns.locate(table.header)

        def cells(variables: Ints) -> Cells:
            variables = np.unique(variables)
            values = self._columns.subset(variables).encode(table, order="K")
            return Cells(values, variables, infinity_is_missing=False)

        others = cache(lambda: cells(tree.surrogates.variable))
        rows = np.arange(len(table))
        return self._route(tree, rows, cells(tree.primaries.variable), others, tree.larger_child)

    def apply(self, X: Any) -> Ints:
        """rpart's number of the node that each row ends in."""
        ends = self._end_nodes(X)
        return self.tree_.number.take(ends)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of least expected loss in each row's node. A tie goes to the first."""
        ends = self._end_nodes(X)
        return self._tree_classes[self.tree_.shape.label].take(ends)

    def predict_proba(self, X: Any) -> Floats:
        """The class probabilities of the node that each row ends in, rows × `classes_`."""
        ends = self._end_nodes(X)
        return self.tree_.shape.probabilities[:, self._class_order.argsort()].take(ends, axis=0)

    def _matrix(self, X: Any) -> Floats:
        return self._columns.encode(read_table(X))

    @property
    def feature_importances_(self) -> Floats:
        self._check_fitted()
        importances = self.tree_.importances(self.n_features_in_)
        return divide(importances, importances.sum())

    @property
    def variable_importances_(self) -> pd.Series:
        self._check_fitted()
        values = self.tree_.importances(self.n_features_in_)
        importances = pd.Series(values, self._columns.header.keys, name="importance")
        return importances[values > 0].sort_values(ascending=False, kind="stable")

    def nodes(self) -> pd.DataFrame:
        """R's ``frame``: one row for each node, by rpart's number, in the order of the text."""
        self._check_fitted()
        return frames.node_frame(self.tree_, self._columns, self._tree_classes)

    def splits(self) -> pd.DataFrame:
        """R's ``splits``: each node's primary split, then its competitors and its surrogates."""
        self._check_fitted()
        return frames.split_frame(self.tree_, self._columns)


def _usable_rows(values: Floats, codes: Ints, columns: Columns, needs_a_value: bool) -> Ints:
    has_value = np.full(len(values), not needs_a_value)  # in R, a weight counts as a value
    for column in values.T:
        if not has_value.all():
            has_value |= ~np.isnan(column)
    if (infinite := np.flatnonzero(np.isinf(values).any(axis=0))).size:
        names = listed(map(columns.name, infinite))
        warn(f"The infinite values in column {names} count as missing when fitting, as in rpart.")
    if (left_out := np.flatnonzero((codes < 0) | ~has_value)).size:
        warn(
            f"Rows with no label or no value at all are left out, as in rpart: {len(left_out)} "
            f"in all, at position {listed(left_out)}."
        )
    return np.flatnonzero((codes >= 0) & has_value)
