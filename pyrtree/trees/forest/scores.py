"""The linear scores of a forest's splits, and how rows get theirs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pyrtree.arrays import Bools, Floats, Ints, Segments, ranges, row_blocks

# What a row's own split costs it, in terms of a sparse product.
_COST_OF_A_TERM, _COST_OF_A_COLUMN = 15, 3
_COST_OF_A_PRODUCT = 24_000  # before its first term


class Inputs:
    """Some rows, less the medians, as lines of numbers: all the rows, then their absolute values.

    A missing value is 0 in `values`, and 1 in `gaps`.
    """

    def __init__(self, centred: Floats) -> None:
        self.n_rows, self.n_columns = centred.shape
        self.values, self.gaps = np.empty((2 * self.n_rows, self.n_columns)), None
        self.values[: self.n_rows] = centred
        np.abs(centred, out=self.values[self.n_rows :])
        if (is_missing := np.isnan(centred)).any():
            self.gaps = np.tile(is_missing, (2, 1)).astype(np.float64)
            self.values[self.gaps > 0] = 0

    @cached_property
    def by_column(self) -> list[Floats]:
        """The values and any gaps, as (columns, then their absolute values) × rows."""
        parts = [part for part in (self.values, self.gaps) if part is not None]
        halves = (part.reshape(2, self.n_rows, -1).swapaxes(1, 2) for part in parts)
        return [half.reshape(-1, self.n_rows) for half in halves]


@dataclass(frozen=True)
class Swap:
    """Some columns are read from other rows."""

    is_swapped: Bools  # by column
    donors: Ints  # for each row that is scored

    def __getitem__(self, some: Any) -> "Swap":
        return Swap(self.is_swapped, self.donors[some])


@dataclass(frozen=True)
class Scores:
    """score = intercept + Σ coefficient · value, with the node's mean for a missing value."""

    intercepts: Floats  # by split, as are the next two
    is_folded: Bools  # whether it takes absolute values
    widths: Ints  # its number of terms
    columns: NDArray[np.int32]  # by term, as are the next two
    coefficients: Floats
    means: Floats

    @classmethod
    def none(cls) -> "Scores":
        return cls(*(np.zeros(0, kind) for kind in (float, bool, np.intp, np.int32, float, float)))

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables, which are large and quickly made."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def bounds(self) -> Ints:
        return np.concatenate([[0], self.widths.cumsum()])

    def take(self, splits: Ints) -> "Scores":
        terms = ranges(self.bounds[splits], self.widths[splits])
        by_split = self.intercepts[splits], self.is_folded[splits], self.widths[splits]
        by_term = self.columns.take(terms), self.coefficients.take(terms), self.means.take(terms)
        return Scores(*by_split, *by_term)

    def at(self, inputs: Inputs, rows: Ints, splits: Ints, swap: Swap | None = None) -> Floats:
        """The score of each of these rows at its own split, in the cheapest of three ways."""
        first, stop = splits.min(), splits.max() + 1
        by_term = _COST_OF_A_TERM * len(self.columns) / len(self.widths)
        by_column = _COST_OF_A_COLUMN * inputs.n_columns
        cost = int(min(by_term, by_column))
        all_terms = (self.bounds[stop] - self.bounds[first]) * inputs.n_rows
        if swap is None and all_terms + _COST_OF_A_PRODUCT < len(rows) * cost:
            every = self._of_every_row(inputs, first, stop)
            sums = every.take((splits - first) * inputs.n_rows + rows)
        else:
            way = self._from_tables if by_column < by_term else self._from_terms
            sums, half = np.empty(len(rows)), self.is_folded.take(splits) * inputs.n_rows
            lines, swap = rows + half, swap and Swap(swap.is_swapped, swap.donors + half)
            for some in row_blocks((len(rows), cost // 2)):
                sums[some] = way(inputs, lines[some], splits[some], swap and swap[some])
        return sums + self.intercepts.take(splits)

    def _of_every_row(self, inputs: Inputs, first: int, stop: int) -> Floats:
        """Splits × rows. Near the roots, that is less work than picking out each row's split."""
        bounds = self.bounds[first : stop + 1]
        terms, shape = slice(bounds[0], bounds[-1]), (stop - first, 2 * inputs.n_columns)
        half = self.is_folded[first:stop].repeat(self.widths[first:stop]) * np.int32(shape[1] // 2)
        pattern = self.columns[terms] + half, (bounds - bounds[0]).astype(np.int32)
        sums = sparse.csr_array((self.coefficients[terms], *pattern), shape) @ inputs.by_column[0]
        if inputs.gaps is not None:
            fills = self.coefficients[terms] * self.means[terms]
            sums += sparse.csr_array((fills, *pattern), shape) @ inputs.by_column[1]
        return sums

    def _from_terms(self, inputs: Inputs, lines: Ints, splits: Ints, swap: Swap | None) -> Floats:
        """For splits that use few of the columns."""
        by_row = Segments(self.widths.take(splits))
        terms = ranges(self.bounds.take(splits), by_row.sizes)
        columns, places = self.columns.take(terms), by_row.spread(lines * inputs.n_columns)
        if swap:
            others = by_row.spread(swap.donors * inputs.n_columns)
            places = np.where(swap.is_swapped.take(columns), others, places)
        places += columns
        values = inputs.values.take(places)
        if inputs.gaps is not None:
            values += inputs.gaps.take(places) * self.means.take(terms)
        values *= self.coefficients.take(terms)
        return by_row.sum(values)

    def _from_tables(self, inputs: Inputs, lines: Ints, splits: Ints, swap: Swap | None) -> Floats:
        """For splits that use many: copying whole lines beats picking out their entries."""

        def products(numbers: Floats, table: Floats) -> Floats:
            own = numbers.take(lines, axis=0)
            if swap:
                swapped = np.flatnonzero(swap.is_swapped)
                own[:, swapped] = numbers[:, swapped].take(swap.donors, axis=0)
            return np.einsum("ij,ij->i", own[:, : table.shape[1]], table.take(splits, axis=0))

        sums = products(inputs.values, self._coefficient_table)
        return sums if inputs.gaps is None else sums + products(inputs.gaps, self._fill_table)

    @cached_property
    def _coefficient_table(self) -> Floats:
        return sparse.csr_array((self.coefficients, self.columns, self.bounds)).toarray()

    @cached_property
    def _fill_table(self) -> Floats:
        fills = self.coefficients * self.means
        return sparse.csr_array((fills, self.columns, self.bounds)).toarray()
