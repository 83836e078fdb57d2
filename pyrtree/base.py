"""What all pyrtree classifiers share: how data comes in, and how labels go out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.design import Design
from pyrtree.inputs.labels import class_codes, find_classes, read_labels
from pyrtree.inputs.table import Table, read_table


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose labels follow from its probabilities."""

    classes_: NDArray[Any]
    design_: Design

    def predict_proba(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row. A tie goes to the first of `classes_`."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted correctly."""
        predicted = self.predict(X)
        is_right = predicted.astype(object) == read_labels(y, len(predicted)).astype(object)
        return float(np.average(is_right, weights=sample_weight))

    @contextmanager
    def _fitting(self, X: Any, y: Any) -> Iterator[tuple[Table, Ints]]:
        """Read the training data. If the fit fails, the model goes back to what it was."""
        self._validate_params()
        before = dict(vars(self))
        try:
            self.__dict__.pop("feature_names_in_", None)
            table = read_table(X)
            self.classes_, codes = find_classes(read_labels(y, len(table)))
            self.n_samples_fit_ = len(table)
            self.n_features_in_ = table.header.n_columns
            labels = table.header.labels
            if labels is not None and labels.inferred_type == "string":
                self.feature_names_in_ = np.asarray(labels, dtype=object)
            yield table, codes
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _learn_design(self, table: Table, members: Ints | None = None, *, baseline: bool) -> Floats:
        """Set `design_` to a layout of the `members` columns, and return the training matrix."""
        if members is None:
            used, listed = np.arange(table.header.n_columns), None
        else:
            used, listed = np.unique(members, return_inverse=True)
        allow_missing = self.__sklearn_tags__().input_tags.allow_nan
        columns = Columns.learn(table, used, type(self).__name__, allow_missing)
        self.design_ = Design.of(columns, listed, baseline=baseline)
        return self.design_.matrix(table)

    def _matrix(self, X: Any) -> Floats:
        """New rows, laid out as the training rows were."""
        if not hasattr(self, "design_"):
            check_is_fitted(self)
        return self.design_.matrix(read_table(X))

    def _labelled(self, X: Any, y: Any, name: str = "y") -> tuple[Floats, Ints]:
        matrix = self._matrix(X)
        return matrix, class_codes(read_labels(y, len(matrix), name), self.classes_, name)

    def _validation_set(self, X_val: Any, y_val: Any) -> tuple[Floats, Ints] | None:
        if X_val is None and y_val is None:
            return None
        if X_val is None or y_val is None:
            raise ValueError("Give both X_val and y_val, or neither.")
        return self._labelled(X_val, y_val, "y_val")
