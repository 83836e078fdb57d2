"""What grouped trees and their forests share: the groups, and the rule that scores them."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from pyrtree.arrays import Floats, Ints, Segments
from pyrtree.base import Classifier
from pyrtree.inputs.groups import read_groups
from pyrtree.inputs.labels import read_class_weights
from pyrtree.inputs.table import Table
from pyrtree.trees import rules
from pyrtree.trees.impurity import Impurity
from pyrtree.trees.nodes import GroupedData

SPLITTER = [StrOptions({"diagonal", "lda", "penalized"}), HasMethods("fit")]
ALPHA = [Interval(Real, 0, None, closed="left"), None]


class GroupedClassifier(Classifier):
    takes_missing_values = True

    groups: Any
    splitter: str | rules.Splitter
    alpha: float | None
    class_weight: dict[Any, float] | str | None

    def _grouped_data(self, table: Table, codes: Ints) -> GroupedData:
        groups = read_groups(self.groups, table.header)
        values = self._learn_design(table, groups.members, baseline=False)
        members, widths = Segments(groups.sizes), self.design_.widths
        self.group_names_ = groups.names
        # A factor's dummies sum to 1, so one of them is no extra freedom.
        self.group_sizes_ = members.sum(np.maximum(widths - 1, 1))
        self.class_weights_ = read_class_weights(self.class_weight, self.classes_, codes)
        has_gaps = bool(np.isnan(values.sum()))
        columns, variables = Segments(members.sum(widths)), Segments(widths)
        return GroupedData(values, codes, self.class_weights_, columns, variables, has_gaps)

    def _rule(self, impurity: Impurity, random: np.random.RandomState) -> rules.Rule:
        if self.alpha is not None and self.splitter != "penalized":
            raise ValueError('alpha is the penalty of splitter="penalized", and of no other.')
        if self.splitter == "penalized":
            self._fold_seed = int(random.randint(2**31 - 1))
            return rules.PenalizedLDARule(self.alpha, impurity, self._dealing_rank())
        if isinstance(self.splitter, str):
            return rules.lda if self.splitter == "lda" else rules.diagonal_lda
        if isinstance(self.splitter, type):
            raise TypeError(f"splitter must be an object, such as {self.splitter.__name__}().")
        return rules.UserRule(self.splitter)

    def _dealing_rank(self) -> Ints:
        """The order in which the nodes deal their rows into folds, to tune the penalty."""
        return np.random.default_rng(self._fold_seed).permutation(self.n_samples_fit_)

    def _by_group(self, values: Floats) -> pd.Series:
        return pd.Series(values, index=self._group_index(), name="importance")

    def _group_index(self) -> pd.Index:
        return pd.Index(self.group_names_, name="group", tupleize_cols=False)
