"""A classifier behind one of R's formulas."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_list_like
from sklearn.base import clone
from sklearn.utils import Tags, get_tags
from sklearn.utils._param_validation import HasMethods
from sklearn.utils.metaestimators import available_if

from pyrtree.arrays import Floats, Segments
from pyrtree.base import Classifier
from pyrtree.formula import functions
from pyrtree.formula.expansion import check_names, sides
from pyrtree.formula.syntax import Name, label, names_in
from pyrtree.formula.terms import Terms
from pyrtree.inputs.groups import read_groups
from pyrtree.inputs.labels import declared_order, read_labels, refuse_measurements
from pyrtree.inputs.table import Header, Table, read_table
from pyrtree.messages import listed
from pyrtree.short_names import model_named

_MOST_NUMBERED_CLASSES = 30


def fit(formula: str, data: Any, model: Any, **fit_parameters: Any) -> "FormulaClassifier":
    """Fit a model as in R: ``fit("low ~ poly(age, 3) + race", data, "lda")``.

    `model` is an estimator, or one of "lda", "qda", "plda", "plda-cv", "tree", "tlda", "tplda",
    "forest", "cart", "lasso", "lasso-cv", "cg" and "cg-cv". See `FormulaClassifier`.
    """
    model = model_named(model) if isinstance(model, str) else model
    return FormulaClassifier(formula, model).fit(data, **fit_parameters)


def _model_has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.model, method))


class FormulaClassifier(Classifier):
    """A classifier whose columns and groups come from an R formula, which means what it does in R.

    Each term is a group. A factor on its own reaches a pyrtree model as a factor. Knots, centres
    and levels are fixed at fit. No row is ever dropped: a missing value goes on to the model.

    Parameters
    ----------
    formula : str
        Such as ``"low ~ poly(age, 3) + bs(lwt, df = 4) + race * smoke"`` or ``"low ~ . - bwt"``.
    model : classifier
        If it has `groups` of its own, they list terms, or columns of the data, which stand for
        all the terms that use them.

    Attributes
    ----------
    model_ : the fitted copy of `model`
        Its results, such as ``coef_``, can also be read from this object.
    groups_ : dict from each group to its columns of `model_frame`
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "formula": [str],
        "model": [HasMethods(["fit", "predict"])],
    }

    def __init__(self, formula: str, model: Any) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.model)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.classifier_tags = inner.classifier_tags or tags.classifier_tags
        return tags

    def fit(self, X: Any, y: Any = None, **fit_parameters: Any) -> Self:
        """Fit a data frame. The response is in it, unless it is given as y.

        `fit_parameters` go to the model. ``X_val`` is a data frame like X.
        """
        with self._all_or_nothing():
            if isinstance(self.model, type):
                raise TypeError(f"model must be an object, such as {self.model.__name__}().")
            table = read_table(X)
            self._remember(table, y)
            self._header, data = table.header, _as_frame(table, table.header)
            if y is None:
                y = self.response(data)
            _check_response(y, len(data))
            parameters = self.model.get_params()
            is_ours = any(
                isinstance(each, Classifier) for each in (self.model, *parameters.values())
            )
            self._terms, frame = Terms.learn(self.formula, data, keeps_factors=is_ours)

            self.model_, self.groups_ = clone(self.model), self._groups(None)
            for name in parameters:
                if name.split("__")[-1] == "groups":
                    self.groups_ = self._groups(parameters[name])
                    self.model_.set_params(**{name: self.groups_})
            if (X_val := fit_parameters.get("X_val")) is not None:
                fit_parameters["X_val"] = self.model_frame(X_val)
                if fit_parameters.get("y_val") is None:
                    fit_parameters["y_val"] = self.response(X_val)
            self.classes_ = self.model_.fit(frame, y, **fit_parameters).classes_
        return self

    def _groups(self, given: Any) -> dict[Any, list[str]]:
        terms = self._terms.terms
        if given is None:
            return {term.label: list(term.columns) for term in terms}
        if isinstance(given, Mapping):
            using: dict[Any, list[str]] = {}
            for term in terms:
                for name in term.inputs:
                    using.setdefault(name, []).append(term.label)
            given = {
                group: [term for entry in _listed(entries) for term in using.get(entry, [entry])]
                for group, entries in given.items()
            }
            labels = {term.label for term in terms}
            others = {entry for entries in given.values() for entry in entries} - labels
            if unused := [name for name in self._header.names if name in others]:
                raise ValueError(f"The groups list {listed(unused)}, which the formula leaves out.")
        groups = read_groups(given, Header(len(terms), pd.Index([term.label for term in terms])))
        members = np.split(groups.members, Segments(groups.sizes).stops[:-1])
        return {
            name: [column for k in own for column in terms[k].columns]
            for name, own in zip(groups.names, members, strict=True)
        }

    def _groups_of_inputs(self) -> dict[Any, list[str]]:
        """For each group, the columns of the data that its terms use."""
        term_of = {column: term for term in self._terms.terms for column in term.columns}
        return {
            group: [name for column in columns for name in term_of[column].inputs]
            for group, columns in self.groups_.items()
        }

    def has_response(self, X: Any) -> bool:
        """Whether these rows have the columns of the formula's left-hand side."""
        response, _ = sides(self.formula)
        return bool(response and {*names_in(response)} <= {*map(str, read_table(X).header.names)})

    def response(self, X: Any) -> Any:
        """The formula's left-hand side, for these rows."""
        response, _ = sides(self.formula)
        if response is None:
            raise ValueError(
                "The formula has no response, so it requires y to be passed, but the target y is "
                "None."
            )
        table = read_table(X)
        data = _as_frame(table, table.header)
        check_names([response], list(data.columns))
        if isinstance(response, Name):
            return data[response.text]
        return pd.Series(functions.learn(response, data)[0], data.index, name=label(response))

    def model_frame(self, X: Any) -> pd.DataFrame:
        """The columns that the model gets for these rows."""
        if "_terms" not in vars(self):
            self._check_fitted()
        table = read_table(X)
        if table.header.labels is None and table.header.n_columns != self._header.n_columns:
            raise ValueError(
                f"X has {table.header.n_columns} features, but FormulaClassifier is expecting "
                f"{self._header.n_columns} features as input. Give a data frame."
            )
        return self._terms.frame(_as_frame(table, self._header))

    def predict(self, X: Any) -> NDArray[Any]:
        frame = self.model_frame(X)
        return self.model_.predict(frame)

    @_model_has("predict_proba")
    def predict_proba(self, X: Any, **options: Any) -> Floats:
        frame = self.model_frame(X)
        return self.model_.predict_proba(frame, **options)

    @_model_has("decision_function")
    def decision_function(self, X: Any) -> Floats:
        frame = self.model_frame(X)
        return self.model_.decision_function(frame)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted correctly."""
        return super().score(X, self.response(X) if y is None else y, sample_weight)

    def __getattr__(self, name: str) -> Any:
        is_result = name.endswith("_") and not name.startswith(("_", "feature_"))
        if is_result and "model_" in vars(self):
            return getattr(self.model_, name)
        hint = " It may be a method of model_." if "model_" in vars(self) else ""
        raise AttributeError(f"FormulaClassifier has no attribute {name!r}.{hint}")


def fitted_model(model: Any) -> Any:
    """The model behind a formula, or the model itself."""
    if isinstance(model, Classifier):
        model._check_fitted()
    return model.model_ if isinstance(model, FormulaClassifier) else model


def _check_response(y: Any, n_rows: int) -> None:
    """R would fit a regression to a measured response, and drop the rows without one."""
    labels = read_labels(y, n_rows)
    is_number = labels.dtype.kind in "iuf" and declared_order(y) is None
    if is_number and len(values := np.unique(labels)) > _MOST_NUMBERED_CLASSES:
        refuse_measurements(values, "If they are classes, put the response in factor().")


def _as_frame(table: Table, training: Header) -> pd.DataFrame:
    """With text for names. An array takes those of the training data."""
    header = training if table.header.labels is None else table.header
    frame = table.cells if isinstance(table.cells, pd.DataFrame) else pd.DataFrame(table.cells)
    if header is table.header and frame.columns.inferred_type == "string":
        return frame
    return frame.set_axis([str(name) for name in header.names], axis=1)


def _listed(entries: Any) -> list[Any]:
    return list(entries) if is_list_like(entries) else [entries]
