"""The numeric matrix of a method that needs numbers: factors become dummies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, ranges, row_blocks
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.table import Table

MAX_DUMMY_ENTRIES = 1_000_000_000  # 8 GB


@dataclass(frozen=True)
class Design:
    """For each column of the matrix, the input column it comes from and the level it marks."""

    columns: Columns
    source: Ints  # index among the used columns
    level: Ints  # -1 for a numeric column
    widths: Ints  # how many matrix columns each listed input column became

    @classmethod
    def of(cls, columns: Columns, listed: Ints | None = None, *, baseline: bool) -> "Design":
        """Lay out the `listed` columns (default: all), which may repeat.

        With `baseline` a factor's first level gets no dummy, as in R's formulas. Without it every
        level gets one, so that a method that is not affine invariant cannot depend on the order
        of the levels. Two levels need one dummy either way.
        """
        first_level = np.full(len(columns.used), -1)
        widths = np.ones(len(columns.used), dtype=np.intp)
        for index, levels in columns.levels.items():
            first_level[index] = len(levels) == 2 or (baseline and len(levels) > 2)
            widths[index] = max(len(levels) - first_level[index], 1)
        if listed is None:
            listed = np.arange(len(columns.used))
        widths = widths[listed]
        return cls(columns, listed.repeat(widths), ranges(first_level[listed], widths), widths)

    @cached_property
    def is_dummy(self) -> Bools:
        return self.level >= 0

    @cached_property
    def _dummies(self) -> Ints:
        return np.flatnonzero(self.is_dummy)

    def name(self, position: int | np.intp) -> Any:
        """A numeric column's own name, or ``factor[level]``."""
        source, level = self.source[position], self.level[position]
        levels = self.columns.levels.get(source)
        name = self.columns.name(source)
        return f"{name}[{levels[level]}]" if levels else name

    def names(self) -> list[Any]:
        return [self.name(position) for position in range(len(self.source))]

    def matrix(self, table: Table) -> Floats:
        """The table's rows in this layout; read-only. A missing factor has NaN in every dummy."""
        if self.columns.levels:
            widest = max(self.columns.levels, key=lambda index: len(self.columns.levels[index]))
            check_dummies(len(table), len(self._dummies), self.columns.name(widest))
        elif np.array_equal(self.source, np.arange(len(self.columns.used))):
            return self.columns.encode(table)
        values = self.columns.encode(table, order="K")
        matrix, levels = np.empty((len(values), len(self.source))), self.level[self._dummies, None]
        for block in row_blocks(matrix.shape, at_least=64):
            by_column = values[block].T[self.source]
            codes = by_column[self._dummies]
            by_column[self._dummies] = (codes == levels) + 0 * codes  # NaN stays
            matrix[block] = by_column.T
        return matrix


def check_dummies(n_rows: int, n_columns: int, widest: Any) -> None:
    if n_rows * n_columns > MAX_DUMMY_ENTRIES:
        raise ValueError(
            f"{n_rows:,} rows × {n_columns:,} dummies exceed {MAX_DUMMY_ENTRIES:,} numbers. Merge "
            f"rare levels of {widest!r}, or use fewer rows at a time. CART needs no dummies."
        )
