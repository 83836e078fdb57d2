"""Whatever the user passes as X, as either a numeric array or a pandas frame."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
from sklearn.utils import check_array

from pyrtree.arrays import Bools, Floats, Ints
from pyrtree.messages import listed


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

    @property
    def keys(self) -> pd.Index:
        """What picks each column out of the user's table: its label, or its position."""
        return pd.RangeIndex(self.n_columns) if self.labels is None else self.labels


@dataclass(frozen=True)
class Coded:
    """A column as each row's position in a list of values; -1 where it is missing."""

    codes: Any
    values: list[Any]
    is_ordered: bool = False

    def __getitem__(self, rows: slice) -> "Coded":
        return Coded(self.codes[rows], self.values, self.is_ordered)


@dataclass(frozen=True)
class Table:
    """Rows and columns whose values have not been read yet."""

    cells: Any
    header: Header
    _columns: dict[int, Any] = field(default_factory=dict)  # pandas is slow to hand one out

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def is_plain(self) -> Bools:
        """The columns that NumPy already holds as numbers."""
        if isinstance(self.cells, np.ndarray):
            return np.ones(self.header.n_columns, dtype=bool)
        dtypes = self.cells.dtypes.tolist()
        return np.array([isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes])

    def rows(self, rows: slice | Ints) -> "Table":
        part = Table(getattr(self.cells, "iloc", self.cells)[rows], self.header)
        vars(part)["is_plain"] = self.is_plain
        return part

    def column(self, position: int | np.intp) -> Any:
        """A NumPy or pandas array, or `Coded` for a categorical."""
        if isinstance(self.cells, np.ndarray):
            return self.cells[:, position]
        if position not in self._columns:
            array = self.cells[
                position if self.header.labels is None else self.header.names[position]
            ].array
            if hasattr(getattr(array.dtype, "pyarrow_dtype", None), "ordered"):
                array = array.__arrow_array__().to_pandas().array  # Arrow's kind of categorical
            if isinstance(array, pd.Categorical):
                array = Coded(array.codes, array.categories.tolist(), bool(array.ordered))
            self._columns[int(position)] = array
        return self._columns[int(position)]

    def numbers(self, rows: slice, positions: Ints) -> Floats:
        """Some rows of some plain columns, without a copy if it can be."""
        cells = self.cells if rows.stop - rows.start >= len(self) else self.rows(rows).cells
        if not np.array_equal(positions, np.arange(self.header.n_columns)):
            cells = cells.take(positions, axis=1)
        return np.asarray(cells if isinstance(cells, np.ndarray) else cells.to_numpy(float), float)


def read_table(X: Any) -> Table:
    """Accept a two-dimensional array, nested lists, or a pandas, Polars or Arrow frame."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return Table(X, Header(X.shape[1], None))
    if not isinstance(X, pd.DataFrame):
        frame = narwhals.from_native(X, pass_through=True)
        if type(X) is dict or isinstance(frame, narwhals.LazyFrame):
            raise TypeError(f"X is a {type(X).__name__}. Make a data frame of it first.")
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
