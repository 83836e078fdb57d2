"""Digests of data and parameters that are the same on every machine.

Recordings store them, so a change here needs a new version of their format.
"""

import hashlib
import inspect
import json
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyrtree.inputs.r_random import RRandom


def digest(content: Any) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def of_comparison(
    estimator: Any, X: Any, y: Any, X_test: Any, code: str, reference: Any
) -> dict[str, str]:
    """Of the data as it was given: a pipeline's output varies in its last bits."""
    parts = {
        "estimator": type(estimator).__name__,
        **{f"parameter {name}": value for name, value in changed_parameters(estimator).items()},
        "R code": code,
        "R arguments": dict(reference.arguments) if reference else None,
    }
    data = {"X": X, "y": y, "X_test": X_test}
    return {name: digest(_plain(part)) for name, part in parts.items()} | {
        name: _of_data(part) for name, part in data.items()
    }


def _of_data(data: Any) -> str:
    """By the values in each column, whatever holds them; and by any names and declared levels."""
    if sparse.issparse(data):
        data = data.toarray()
    if isinstance(data, pd.Series | pd.Categorical):
        data = pd.DataFrame({0: data})
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(_as_array(data))
    names = (
        data.column_names if hasattr(type(data), "column_names") else getattr(data, "columns", [])
    )
    names = [] if list(names) == list(range(len(names))) else [*map(str, names)]
    return digest([*names, *(_of_column(column) for _, column in frame.infer_objects().items())])


def _as_array(data: Any) -> Any:
    return np.asarray(data, dtype=None if hasattr(data, "__array__") else object)


def _of_column(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [*map(str, column.cat.categories)]
        return digest([levels, bool(column.cat.ordered), column.cat.codes.tolist()])
    if not pd.api.types.is_numeric_dtype(column):
        return digest(
            [None if gap else str(cell) for cell, gap in zip(column, column.isna(), strict=True)]
        )
    values = column.to_numpy(float, na_value=np.nan)
    values = np.where(np.isnan(values), np.nan, values + 0.0)  # one kind of NaN, and of zero
    return hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()


def changed_parameters(model: Any) -> dict[str, Any]:
    """Those not at their defaults, so that a new release may add parameters."""
    if hasattr(model, "get_params"):
        given = model.get_params(deep=False)
    elif not (given := getattr(model, "__dict__", None)):
        return {}
    defaults = inspect.signature(type(model)).parameters
    return {
        name: value
        for name, value in given.items()
        if name in defaults and _plain(value) != _plain(defaults[name].default)
    }


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Real | np.bool_):
        return f"{float(value):.12g}"  # a computed grid's last bits vary with the machine
    if isinstance(value, RRandom):
        return repr(value)
    if isinstance(value, Mapping):
        return [[_plain(key), _plain(item)] for key, item in value.items()]
    if isinstance(value, Set):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, pd.DataFrame | np.ndarray):
        return _plain(np.asarray(value).tolist())
    if isinstance(value, type) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return value.__name__
    if hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        return [type(value).__name__, _plain(dict(sorted(changed_parameters(value).items())))]
    if isinstance(value, Iterable) and hasattr(value, "__len__"):
        return [_plain(item) for item in value]
    # A random generator has moved on since the fit, and most objects print their address.
    return type(value).__name__
