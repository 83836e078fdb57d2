"""What all pyrtree classifiers share: how data comes in, and how labels go out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.design import Design
from pyrtree.inputs.labels import (
    class_codes,
    declared_order,
    find_classes,
    read_labels,
    read_priors,
)
from pyrtree.inputs.table import Table, read_table
from pyrtree.messages import listed


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose labels follow from its probabilities."""

    takes_missing_values = False
    classes_: NDArray[Any]
    design_: Design

    def _store(self, arguments: dict[str, Any]) -> None:
        """scikit-learn reads the parameters off each signature; this saves repeating the list."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.takes_missing_values
        return tags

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
    def _all_or_nothing(self) -> Iterator[None]:
        """If a fit fails, the model goes back to what it was."""
        self._validate_params()
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    @contextmanager
    def _fitting(
        self, X: Any, y: Any, needs_every_label: bool = True
    ) -> Iterator[tuple[Table, Ints]]:
        """Read the training data, as a table and class codes."""
        with self._all_or_nothing():
            table = read_table(X)
            self.classes_, codes = find_classes(
                read_labels(y, len(table), complete=needs_every_label)
            )
            if len(self.classes_) < 2:
                only = listed(self.classes_)
                raise ValueError(f"y has only one class, {only}. At least two are needed.")
            self._remember(table, y)
            yield table, codes

    def _remember(self, table: Table, y: Any) -> None:
        self.n_samples_fit_, self.n_features_in_ = len(table), table.header.n_columns
        self._declared_classes = declared_order(y)
        self.__dict__.pop("feature_names_in_", None)
        labels = table.header.labels
        if labels is not None and labels.inferred_type == "string":
            self.feature_names_in_ = np.asarray(labels, dtype=object)

    def _check_fitted(self) -> None:
        if "classes_" not in vars(self):  # scikit-learn's own test is slow beside a prediction
            check_is_fitted(self, "classes_")

    def _read_priors(self, priors: Any) -> Floats:
        return read_priors(priors, self.classes_, self._declared_classes)

    def _learn_design(self, table: Table, members: Ints | None = None, *, baseline: bool) -> Floats:
        """Set `design_` to a layout of the `members` columns, and return the training matrix."""
        if members is None:
            used, listed = np.arange(table.header.n_columns), None
        else:
            used, listed = np.unique(members, return_inverse=True)
        columns = Columns.learn(table, used, type(self).__name__, self.takes_missing_values)
        self.design_ = Design.of(columns, listed, baseline=baseline)
        return self.design_.matrix(table)

    def _matrix(self, X: Any) -> Floats:
        """New rows, laid out as the training rows were."""
        self._check_fitted()
        return self.design_.matrix(read_table(X))

    def _labelled(self, X: Any, y: Any, name: str = "y") -> tuple[Floats, Ints]:
        matrix = self._matrix(X)
        return matrix, self._known_codes(y, len(matrix), name)

    def _known_codes(self, y: Any, n_rows: int, name: str) -> Ints:
        return class_codes(read_labels(y, n_rows, name), self.classes_, name)

    def _has_validation_set(self, X_val: Any, y_val: Any) -> bool:
        if (X_val is None) != (y_val is None):
            raise ValueError("Give both X_val and y_val, or neither.")
        return X_val is not None

    def _validation_set(self, X_val: Any, y_val: Any) -> tuple[Floats, Ints] | None:
        return (
            self._labelled(X_val, y_val, "y_val")
            if self._has_validation_set(X_val, y_val)
            else None
        )
