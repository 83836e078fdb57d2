"""Whatever the user passes as X, as either a numeric array or a pandas frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
from sklearn.utils import check_array


@dataclass(frozen=True)
class Header:
    """The columns of a table: how many, and their labels if it is a data frame."""

    n_columns: int
    labels: pd.Index | None

    @cached_property
    def names(self) -> list[Any]:
        """The labels, or x0, x1, ... for an array."""
        if self.labels is None:
            return [f"x{position}" for position in range(self.n_columns)]
        return self.labels.tolist()


@dataclass(frozen=True)
class Table:
    """Rows and columns whose values have not been read yet."""

    cells: Any
    header: Header

    def __len__(self) -> int:
        return len(self.cells)


def read_table(X: Any) -> Table:
    """Accept a two-dimensional array, nested lists, or a pandas, Polars or Arrow frame."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return Table(X, Header(X.shape[1], None))
    if not isinstance(X, pd.DataFrame):
        frame = narwhals.from_native(X, eager_only=True, pass_through=True)
        if not isinstance(frame, narwhals.DataFrame):
            return _read_array(X)
        X = pd.DataFrame({name: _to_pandas(frame[name]) for name in frame.columns})
    if X.empty:
        raise ValueError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns.")
    if X.columns.has_duplicates:
        repeated = X.columns[X.columns.duplicated()].unique()
        raise ValueError(f"X has several columns named {listed(repeated)}. Rename or drop them.")
    return Table(X, Header(X.shape[1], X.columns))


def _read_array(X: Any) -> Table:
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # or the numbers beside the strings would become text
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    cells = array if array.dtype.kind in "biuf" else pd.DataFrame(array)
    return Table(cells, Header(array.shape[1], None))


def _to_pandas(column: Any) -> Any:
    if column.dtype.is_numeric():
        return column.cast(narwhals.Float64).to_numpy()
    if column.dtype in (narwhals.Enum, narwhals.Categorical):
        return pd.Categorical(column.to_list(), column.cat.get_categories().to_list())
    return column.to_list()


def listed(items: Iterable[Any], at_most: int = 5) -> str:
    """The first few items, quoted, for an error message."""
    first = list(islice(items, at_most + 1))
    plain = (item.item() if isinstance(item, np.generic) else item for item in first[:at_most])
    return ", ".join(map(repr, plain)) + (", ..." if len(first) > at_most else "")
