"""The linear scores of a forest's splits, and how rows get theirs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pyrtree.arrays import Bools, Floats, Ints, Segments, ranges

_LOOKUP_COST = 12  # of a term that is looked up for one row, in terms of a sparse product
_BATCH_TERMS = 2**16


class Inputs:
    """Some rows, less the medians, as the terms read them: (columns, then absolute values) × rows.

    Each half ends in a spare column, as the training data does.
    """

    def __init__(self, centred: Floats) -> None:
        n_rows, n_columns = centred.shape
        halves = np.zeros((2, n_columns + 1, n_rows))
        halves[0, :-1] = centred.T
        is_missing = np.isnan(halves[0])
        halves[0, is_missing] = 0
        np.abs(halves[0], out=halves[1])
        self.n_rows, self.values = n_rows, halves.reshape(-1, n_rows)
        self.gaps = np.tile(is_missing, (2, 1)).astype(np.float64) if is_missing.any() else None


@dataclass(frozen=True)
class Swap:
    """Some columns are read from other rows."""

    is_swapped: Bools  # by column of the inputs
    donors: Ints  # for each row that is scored


@dataclass(frozen=True)
class Scores:
    """score = intercept + Σ coefficient · value, with the node's mean for a missing value."""

    intercepts: Floats  # by split
    widths: Ints  # by split: its number of terms
    columns: NDArray[np.int32]  # by term, as are the next two
    coefficients: Floats
    means: Floats

    @classmethod
    def none(cls) -> "Scores":
        return cls(*(np.zeros(0, kind) for kind in (float, np.intp, np.int32, float, float)))

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @cached_property
    def bounds(self) -> Ints:
        return np.concatenate([[0], self.widths.cumsum()])

    def take(self, splits: Ints) -> "Scores":
        terms = ranges(self.bounds[splits], self.widths[splits])
        by_term = self.columns.take(terms), self.coefficients.take(terms), self.means.take(terms)
        return Scores(self.intercepts[splits], self.widths[splits], *by_term)

    def at(self, inputs: Inputs, rows: Ints, splits: Ints, swap: Swap | None = None) -> Floats:
        """The score of each of these rows at its own split."""
        first, stop = splits.min(), splits.max() + 1
        widths = self.widths.take(splits)
        all_terms = (self.bounds[stop] - self.bounds[first]) * inputs.n_rows
        if swap is None and all_terms < _LOOKUP_COST * (widths.sum() - 2000):
            sums = self._of_every_row(inputs, first, stop).take(
                (splits - first) * inputs.n_rows + rows
            )
        else:
            sums = np.empty(len(rows))
            for some in Segments(widths).batches(_BATCH_TERMS):
                own_swap = swap and Swap(swap.is_swapped, swap.donors[some])
                sums[some] = self._looked_up(inputs, rows[some], splits[some], own_swap)
        return sums + self.intercepts.take(splits)

    def _of_every_row(self, inputs: Inputs, first: int, stop: int) -> Floats:
        """Splits × rows. Near the roots, that is less work than picking out each row's terms."""
        bounds = self.bounds[first : stop + 1]
        terms, shape = slice(bounds[0], bounds[-1]), (stop - first, len(inputs.values))
        pattern = self.columns[terms], (bounds - bounds[0]).astype(np.int32)
        sums = sparse.csr_array((self.coefficients[terms], *pattern), shape) @ inputs.values
        if inputs.gaps is not None:
            fills = self.coefficients[terms] * self.means[terms]
            sums += sparse.csr_array((fills, *pattern), shape) @ inputs.gaps
        return sums

    def _looked_up(self, inputs: Inputs, rows: Ints, splits: Ints, swap: Swap | None) -> Floats:
        by_row = Segments(self.widths.take(splits))
        terms = ranges(self.bounds.take(splits), by_row.sizes)
        columns, places = self.columns.take(terms), by_row.spread(rows)
        if swap:
            places = np.where(swap.is_swapped.take(columns), by_row.spread(swap.donors), places)
        places += columns * np.intp(inputs.n_rows)
        values = inputs.values.take(places)
        if inputs.gaps is not None:
            values += inputs.gaps.take(places) * self.means.take(terms)
        values *= self.coefficients.take(terms)
        return by_row.sum(values)
