"""How much worse any fitted model predicts when a group of columns is permuted."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias

import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from pyrtree.arrays import Floats, Ints, Segments
from pyrtree.base import Classifier
from pyrtree.evaluation.rises import importance_frame
from pyrtree.formula.classifier import FormulaClassifier
from pyrtree.inputs.groups import Groups, read_groups
from pyrtree.inputs.labels import class_codes, read_labels
from pyrtree.inputs.row_weights import read_row_weights
from pyrtree.inputs.seeds import read_seed
from pyrtree.inputs.table import Header, read_table
from pyrtree.messages import listed
from pyrtree.parallel import run_tasks

Loss: TypeAlias = Callable[[Any, Any, Any], Floats]  # (model, X, y) -> one loss for each row


def group_permutation_importance(
    model: Any,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    loss: str | Loss | None = None,
    n_repeats: int = 10,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    progress: bool = False,
    random_state: Any = 0,
) -> pd.DataFrame:
    """The rise in a fitted model's loss when the columns of a group are permuted together.

    Give rows that the model was not fitted on: on its training rows, noise matters too.

    Parameters
    ----------
    model : any fitted scikit-learn estimator or pipeline
    groups : one label per column, or dict from group name to columns, optional
        Default: the model's own `groups`, or else each column. With a formula, y may be left out.
    loss : {"brier", "log", "error", "auc", "squared"} or function, optional
        A function takes (model, X, y) and gives one loss for each row. Default: "brier" if the
        model gives probabilities, "error" for another classifier, and else "squared".
    n_repeats : int, default 10
        Permutations. Every group gets the same ones.

    Returns
    -------
    A data frame by group: its `size` in columns, the `importance` and its standard error `se`
    over the rows, and both per column.
    """
    check_is_fitted(model)
    if not isinstance(n_repeats, Integral) or n_repeats < 1:
        raise ValueError(f"n_repeats must be a positive whole number, not {n_repeats!r}.")
    table = read_table(X)
    if len(table) < 2:
        raise ValueError("X has one row, so there is nothing to permute.")
    if loss == "auc" and sample_weight is not None:
        raise ValueError('loss="auc" takes no sample_weight.')
    if isinstance(model, FormulaClassifier) and y is None:
        y = model.response(X)
    sets = _own_groups(model, table.header) if groups is None else read_groups(groups, table.header)
    X = table.cells if isinstance(X, list | tuple) else X
    labels, row_loss = read_labels(y, len(table)), _read_loss(loss, model)
    if row_loss in (_brier, _log, _auc):  # these take the classes' positions
        labels = class_codes(labels, model.classes_)
    weights = read_row_weights(sample_weight, len(table))
    random = read_seed(random_state)
    orders = [_derangement(random.permutation(len(table))) for _ in range(n_repeats)]

    before = np.asarray(row_loss(model, X, labels), dtype=np.float64)
    if before.shape != labels.shape:
        raise ValueError(f"loss must give one number for each row, but gave shape {before.shape}.")
    members = np.split(sets.members, Segments(sets.sizes).stops[:-1])
    tasks = [(model, X, labels, row_loss, columns, orders) for columns in members]
    after = np.array(run_tasks(_permuted_loss, tasks, n_jobs, progress, "group"))
    index = pd.Index(sets.names, name="group", tupleize_cols=False)
    return importance_frame(after - before, weights, sets.sizes, index)


def _own_groups(model: Any, header: Header) -> Groups:
    """In terms of this table, whose columns may be in another order than they were at fit."""
    model = vars(model).get("best_estimator_", model)
    if isinstance(model, FormulaClassifier):
        return read_groups(model._groups_of_inputs(), header)
    if isinstance(model, Classifier) and getattr(model, "groups", None) is not None:
        columns = model.design_.columns
        groups = read_groups(model.groups, columns.header)
        members = replace(columns, used=groups.members).locate(header)
        return replace(groups, members=members)
    parameters = model.get_params().items()
    if any(name.endswith("__groups") and value is not None for name, value in parameters):
        raise ValueError("The model's groups are of transformed columns. Give groups of X's own.")
    return read_groups(None, header)


def _derangement(circle: Ints) -> Ints:
    """Each row takes the values of the next in the circle, so that none keeps its own."""
    order = np.empty_like(circle)
    order[circle] = np.roll(circle, 1)
    return order


def _permuted_loss(
    model: Any, X: Any, y: Any, loss: Loss, columns: Ints, orders: list[Ints]
) -> Floats:
    return np.mean([loss(model, _permuted(X, columns, order), y) for order in orders], axis=0)


def _permuted(X: Any, columns: Ints, order: Ints) -> Any:
    """A copy of the same kind, with the same types of column."""
    if isinstance(X, np.ndarray):
        permuted = X.copy()
        permuted[:, columns] = X[order[:, None], columns]
        return permuted
    frame = narwhals.from_native(X, eager_only=True)
    moved = frame[order, columns.tolist()]
    if isinstance(X, pd.DataFrame):
        permuted = X.copy(deep=False)
        permuted.isetitem(columns.tolist(), moved.to_native().set_axis(X.index))
        return permuted
    return frame.with_columns(*moved.iter_columns()).to_native()


def _read_loss(loss: str | Loss | None, model: Any) -> Loss:
    if callable(loss):
        return loss
    has_probabilities = hasattr(model, "predict_proba")
    name = loss or (
        "brier" if has_probabilities else "error" if is_classifier(model) else "squared"
    )
    if name not in _LOSSES:
        raise ValueError(f"loss must be a function or one of {listed(_LOSSES)}, not {loss!r}.")
    if name in ("brier", "log") and not has_probabilities:
        raise ValueError(f"loss={name!r} needs probabilities, and {type(model).__name__} has none.")
    return _LOSSES[name]


def _brier(model: Any, X: Any, y: Ints) -> Floats:
    errors = model.predict_proba(X).T - (y == np.arange(len(model.classes_))[:, None])
    return np.einsum("ci,ci->i", errors, errors)


def _log(model: Any, X: Any, y: Ints) -> Floats:
    own = model.predict_proba(X)[np.arange(len(y)), y]
    return -np.log(np.maximum(own, np.finfo(float).eps))


def _error(model: Any, X: Any, y: Any) -> Floats:
    return (np.asarray(model.predict(X), dtype=object) != y.astype(object)).astype(np.float64)


def _squared(model: Any, X: Any, y: Any) -> Floats:
    return np.square(np.ravel(model.predict(X)) - y)


def _auc(model: Any, X: Any, codes: Ints) -> Floats:
    """DeLong's components: their mean is 1 − AUC, and their spread gives its standard error."""
    if len(model.classes_) != 2 or codes.min() == codes.max():
        raise ValueError('loss="auc" needs a model of two classes, and rows of both.')
    has_probabilities = hasattr(model, "predict_proba")
    scores = model.predict_proba(X)[:, 1] if has_probabilities else model.decision_function(X)
    others_below, counts = rankdata(scores), np.bincount(codes)
    for code in (0, 1):
        others_below[codes == code] -= rankdata(scores[codes == code])
    share_below = others_below / counts[1 - codes]
    misplaced = np.where(codes, 1 - share_below, share_below)
    return misplaced.mean() + (misplaced - misplaced.mean()) * len(codes) / counts[codes]


_LOSSES: dict[str, Loss] = {
    "brier": _brier,
    "log": _log,
    "error": _error,
    "auc": _auc,
    "squared": _squared,
}
