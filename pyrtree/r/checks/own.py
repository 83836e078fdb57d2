"""Any model against R code of the user's own."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from pyrtree.r.checks.check import TOLERANCE, Check
from pyrtree.r.quantities import Quantity


@dataclass(frozen=True)
class Reference:
    """An R function and a Python function that should give the same numbers.

    Parameters
    ----------
    r : str or Path
        R code, or a `pathlib.Path` to it, that ends with a function of ``(x, y, x_new)``. That
        returns a named list of numbers, vectors or matrices. x and x_new are matrices for arrays
        and data frames for data frames. y is a factor with sorted levels, or numbers if it has
        fractions or the model is a regressor.
    python : callable
        Takes ``(model, X, y, X_test)``, with the model fitted, and returns a dict with those names.
    packages : list of str, optional
        The R packages that it needs. If one is absent, the comparison is skipped.
    up_to_sign : list of str, optional
        The quantities in which each column may have either sign.
    arguments : dict, optional
        Further named arguments of the R function: numbers, arrays or text.
    """

    r: str | os.PathLike[str]
    python: Callable[[Any, Any, Any, Any], Mapping[str, ArrayLike]]
    _: KW_ONLY
    packages: Collection[str] = ()
    up_to_sign: Collection[str] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def _check(self, model: Any, X: Any, y: Any, X_test: Any) -> Check:
        ours, signless = self.python(model, X, y, X_test), _names(self.up_to_sign)
        if not isinstance(ours, Mapping) or not any(np.size(value) for value in ours.values()):
            raise ValueError("The reference's Python function must return a dict of numbers.")
        if unknown := set(signless) - ours.keys():
            raise ValueError(f"up_to_sign names {sorted(unknown)}, which are not in {list(ours)}.")
        if reserved := {"packages", "unchecked"} & ours.keys():
            raise ValueError(f"The name {reserved.pop()!r} is reserved. Rename that quantity.")
        quantities = [
            Quantity(name, value, TOLERANCE, up_to_sign=name in signless)
            for name, value in ours.items()
        ]
        code = self.r if isinstance(self.r, str) else Path(self.r).read_text(encoding="utf-8-sig")
        arguments = {
            "x": _table(X, X),
            "y": _response(y, model),
            "x_new": _table(X_test, X),
            "arguments": {name: _argument(value) for name, value in self.arguments.items()},
        }
        own_code = f"reference <- local({{\n{code.strip()}\n}}, new.env(parent = globalenv()))\n\n"
        packages = _names(self.packages)
        return Check(
            "as_given.R", "call_reference", packages, arguments, quantities, own_code=own_code
        )


def _names(names: Collection[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _argument(value: Any) -> Any:
    """A list of numbers is a vector, as R users expect."""
    return value if value is None or isinstance(value, str) else np.asarray(value, dtype=float)


def _response(y: Any, model: Any) -> Any:
    values = np.asarray(y)
    has_fractions = values.dtype.kind == "f" and (values % 1 > 0).any()
    if has_fractions or isinstance(model, RegressorMixin):
        return values.astype(float)
    return _factor(pd.Categorical(np.asarray(y, dtype=object).ravel()))


def _table(data: Any, training: Any) -> Any:
    """With the training data's columns and levels, as R's predict methods need."""
    if not hasattr(training, "columns"):
        return np.asarray(data, dtype=float)
    if not isinstance(training, pd.DataFrame) or not isinstance(data, pd.DataFrame):
        raise TypeError("This comparison takes X and X_test as two arrays or two pandas frames.")
    columns = [_column(data[name], column) for name, column in training.items()]
    return {"names": [str(name) for name in training], "columns": columns}


def _column(column: pd.Series, training: pd.Series) -> Any:
    if pd.api.types.is_any_real_numeric_dtype(training):
        return column.to_numpy(float, na_value=np.nan)
    known = pd.Categorical(training)
    return _factor(pd.Categorical(column).set_categories(known.categories, ordered=known.ordered))


def _factor(values: pd.Categorical) -> dict[str, Any]:
    return {
        "codes": np.where(values.codes < 0, np.nan, values.codes + 1.0),
        "levels": [str(level) for level in values.categories],
        "is_ordered": bool(values.ordered),
    }
