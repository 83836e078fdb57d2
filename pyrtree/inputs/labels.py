"""Class labels of any type, and numbers given per class."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.factors import in_order
from pyrtree.messages import listed

_MANY_CLASSES = 20


def read_labels(y: Any, n_rows: int, name: str = "y", complete: bool = True) -> NDArray[Any]:
    """One label for each row. If `complete`, none may be missing."""
    if y is None:
        raise ValueError(f"The model requires {name} to be passed, but the target {name} is None.")
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        as_given = np.array(y, dtype=object)  # NumPy would turn 1 or NaN beside strings into text
        labels = labels if (as_given == labels).all() else as_given
    if labels.ndim == 2 and labels.shape[1] == 1:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected.",
            DataConversionWarning,
            stacklevel=2,
        )
        labels = labels[:, 0]
    if labels.shape != (n_rows,):
        raise ValueError(
            f"{name} should be a 1d array with a label for each of the {n_rows} rows, "
            f"but it has shape {labels.shape}."
        )
    if (missing := np.flatnonzero(pd.isna(labels))).size and (complete or len(missing) == n_rows):
        raise ValueError(
            f"{name} has missing labels (NaN) at position {listed(missing)}. Drop those rows."
        )
    if labels.dtype == object and not missing.size:
        kind = pd.api.types.infer_dtype(labels)
        if kind in ("integer", "floating", "boolean"):
            return np.array(labels.tolist())  # scikit-learn's metrics refuse numbers as objects
    return labels


def find_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The sorted classes, and each row's position among them; -1 if it has no label."""
    if (is_missing := pd.isna(labels)).any():
        codes = np.full(len(labels), -1)
        classes, codes[~is_missing] = find_classes(
            read_labels(labels[~is_missing], sum(~is_missing))
        )
        return classes, codes
    if labels.dtype == object:
        classes = np.fromiter(in_order(pd.unique(labels)), dtype=object)
        codes = class_codes(labels, classes)
    else:
        classes = np.unique(labels)
        codes = classes.searchsorted(labels)
    if classes.dtype.kind == "f":
        if np.isinf(classes).any():
            raise ValueError("y has infinite labels. Drop those rows.")
        if (classes % 1).any() and len(classes) > min(_MANY_CLASSES, len(labels) / 2):
            refuse_measurements(classes)
    return classes, codes


def refuse_measurements(values: NDArray[Any], remedy: str = "") -> NoReturn:
    raise ValueError(
        f"Unknown label type: continuous. y has {len(values)} different values such as "
        f"{listed(values, 3)}, and a classifier needs class labels. {remedy}".strip()
    )


def merged_classes(known: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """The sorted classes once these labels have been seen too."""
    new, _ = find_classes(labels)
    if not len(known):
        return new
    merged = np.fromiter(in_order({*known.tolist(), *new.tolist()}), dtype=object)
    if len(merged) == len(known):
        return known
    return np.union1d(known, new) if known.dtype.kind == new.dtype.kind != "O" else merged


def declared_order(y: Any) -> list[Any] | None:
    """The levels of a categorical y."""
    dtype = getattr(y, "dtype", None)
    return dtype.categories.tolist() if isinstance(dtype, pd.CategoricalDtype) else None


def declared_positions(classes: NDArray[Any], declared: list[Any] | None) -> Ints:
    """The positions in `classes` of the levels that y declares, in their order."""
    position = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([position[level] for level in declared or position if level in position])


def class_codes(labels: NDArray[Any], classes: NDArray[Any], name: str = "y") -> Ints:
    """Each label's position among known classes."""
    found, distinct = pd.factorize(labels)
    position = {label: code for code, label in enumerate(classes.tolist())}
    if unknown := [label for label in distinct.tolist() if label not in position]:
        raise ValueError(
            f"{name} has labels that the training rows did not: {listed(unknown)}. "
            f"The classes are {listed(classes)}."
        )
    return np.array([position[label] for label in distinct.tolist()], dtype=np.intp)[found]


def read_priors(priors: Any, classes: NDArray[Any], declared: list[Any] | None) -> Floats:
    """Priors by class name, or in the order of `classes`."""
    if isinstance(priors, Mapping | pd.Series):
        values = _by_class(priors, classes, "priors", default=np.nan)
        if np.isnan(values).any():
            raise ValueError(f"priors has no value for class {listed(classes[np.isnan(values)])}.")
    else:
        _refuse_ambiguous_order(classes.tolist(), declared, "A list of priors", "a dict by class")
        values = np.asarray(priors, dtype=float)
    if values.shape != classes.shape:
        raise ValueError(f"priors needs one value for each class of {listed(classes)}.")
    if not ((values >= 0).all() and abs(values.sum() - 1) <= 5e-6):
        raise ValueError(f"priors must be non-negative and sum to 1, but are {values.tolist()}.")
    values = values / math.fsum(values)
    values[values.argmax()] -= math.fsum([*values, -1]) * (math.fsum(values) != 1)  # rpart insists
    return values


def read_loss(loss: Any, classes: NDArray[Any], declared: list[Any] | None) -> Floats:
    """Truth × prediction, from None, a frame labelled by class, or an array in class order."""
    labels = classes.tolist()
    if loss is None:
        return 1 - np.eye(len(labels))
    if isinstance(loss, pd.DataFrame):
        loss = loss.reindex(index=labels, columns=labels)
    else:
        _refuse_ambiguous_order(
            labels, declared, "An unlabelled loss", "a data frame labelled by class"
        )
    matrix = np.asarray(loss, dtype=float)
    if matrix.shape != (len(labels),) * 2 or not np.isfinite(matrix).all():
        raise ValueError(f"loss needs a row and a column of numbers for each of {listed(labels)}.")
    if (matrix < 0).any() or matrix.diagonal().any() or not matrix.any(axis=1).all():
        raise ValueError("loss must be non-negative, 0 on its diagonal, and not 0 in a whole row.")
    return matrix


def read_class_weights(class_weight: Any, classes: NDArray[Any], codes: Ints) -> Floats:
    """One positive weight for each class, from None, "balanced" or a mapping."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str):
        return len(codes) / (len(classes) * np.bincount(codes))
    weights = _by_class(class_weight, classes, "class_weight", default=1.0)
    if (unusable := ~(np.isfinite(weights) & (weights > 0))).any():
        raise ValueError(
            f"class_weight must be positive and finite, and is not for class "
            f"{listed(classes[unusable])}. To leave a class out, drop its rows."
        )
    return weights


def _by_class(given: Any, classes: NDArray[Any], name: str, default: float) -> Floats:
    by_label, labels = dict(given), classes.tolist()
    unknown = [label for label in by_label if label not in labels]
    # A spare entry is harmless when every class has its own: a fold may lack a rare class.
    if unknown and any(label not in by_label for label in labels):
        raise ValueError(f"{name} names {listed(unknown)}, but the classes are {listed(labels)}.")
    return np.array([by_label.get(label, default) for label in labels], dtype=float)


def _refuse_ambiguous_order(
    labels: list[Any], declared: list[Any] | None, what: str, remedy: str
) -> None:
    """R would read a list in the order of the factor's levels, scikit-learn in sorted order."""
    in_use = [level for level in declared or labels if level in labels]
    if in_use != [label for label in labels if label in in_use]:
        raise ValueError(
            f"{what} is ambiguous: y declares its levels as {listed(in_use)}, "
            f"and they sort as {listed(labels)}. Give {remedy}."
        )
