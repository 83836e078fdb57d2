"""The frozen record of how a table's columns become float64 values and level codes."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.factors import find_levels, level_codes, numbers
from pyrtree.inputs.table import Header, Table, listed

_LARGEST = 1e150  # squares of anything larger overflow


@dataclass(frozen=True)
class Columns:
    """The columns that a model reads. Learnt at fit, and reused for prediction and for R."""

    header: Header
    used: Ints  # ascending positions in the table; no other column is ever looked at
    levels: dict[int, tuple[Any, ...]]  # for each factor, by its index in `used`
    model_name: str
    allow_missing: bool

    @classmethod
    def learn(cls, table: Table, used: Ints, model_name: str, allow_missing: bool) -> "Columns":
        cells = _select(table, used)
        found = {
            index: find_levels(cells.iloc[:, index], table.header.names[used[index]])
            for index in _not_plain_numbers(cells)
        }
        levels = {index: levels for index, levels in found.items() if levels is not None}
        return cls(table.header, used, levels, model_name, allow_missing)

    def name(self, index: int | np.intp) -> Any:
        return self.header.names[self.used[index]]

    def encode(self, table: Table) -> Floats:
        """Rows × used columns: numbers as they are, a factor as its level codes, NaN if missing.

        The result may be the user's own array, so it must not be written to.
        """
        cells = _select(table, self._locate(table.header))
        special = sorted({*self.levels, *_not_plain_numbers(cells)})
        if not special:
            values = np.ascontiguousarray(cells, dtype=np.float64)
        else:
            frame = pd.DataFrame(cells)
            plain = np.setdiff1d(np.arange(len(self.used)), special)
            values = np.empty(frame.shape)
            values[:, plain] = frame.iloc[:, plain].to_numpy(dtype=np.float64)
            for index in special:
                values[:, index] = self._encode_column(frame.iloc[:, index], index)
        self._check_finite(values)
        return values

    def _locate(self, header: Header) -> Ints:
        """Where the used columns are in a table: by name if it can be, else by position."""
        if header.labels is None or self.header.labels is None:
            if header.n_columns != self.header.n_columns:
                raise ValueError(
                    f"X has {header.n_columns} features, but {self.model_name} is expecting "
                    f"{self.header.n_columns} features as input."
                )
            return self.used
        if header.labels.equals(self.header.labels):
            return self.used
        wanted = self.header.labels[self.used]
        positions = header.labels.get_indexer(wanted)
        if (positions < 0).any():
            absent = listed(wanted[positions < 0])
            raise ValueError(f"X lacks columns that the model was fitted on: {absent}.")
        return positions

    def _encode_column(self, column: pd.Series, index: int) -> Floats:
        if index not in self.levels:
            return numbers(column, self.name(index))
        codes, unseen = level_codes(column, self.levels[index])
        if unseen:
            problem = (
                f"Column {self.name(index)!r} has levels that the training rows did not: "
                f"{listed(unseen)}. The known levels are {listed(self.levels[index])}."
            )
            if not self.allow_missing:
                raise ValueError(f"{problem} Recode or drop those rows.")
            warnings.warn(f"{problem} The others count as missing.", stacklevel=2)
        return codes

    def _check_finite(self, values: Floats) -> None:
        with np.errstate(all="ignore"):
            if np.vdot(values, values) < _LARGEST**2:  # one fast pass clears ordinary data
                return
        largest = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
        if (too_large := np.flatnonzero(largest > _LARGEST)).size:
            raise ValueError(
                f"X has infinite values, or values beyond {_LARGEST:g}, in column "
                f"{listed(map(self.name, too_large))}. Replace them, or drop those rows."
            )
        if not self.allow_missing and (gaps := np.flatnonzero(np.isnan(values).any(axis=0))).size:
            raise ValueError(
                f"X has missing values (NaN) in column {listed(map(self.name, gaps))}, and "
                f"{self.model_name} takes none. Impute them, or drop those rows."
            )


def _select(table: Table, positions: Ints) -> Any:
    if np.array_equal(positions, np.arange(table.header.n_columns)):
        return table.cells
    return table.cells.take(positions, axis=1)


def _not_plain_numbers(cells: Any) -> list[int]:
    if isinstance(cells, np.ndarray):
        return []
    return [
        index
        for index, dtype in enumerate(cells.dtypes.tolist())
        if not (isinstance(dtype, np.dtype) and dtype.kind in "iuf")
    ]
