"""Array types, and the few batching idioms that every model family uses."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]

BLOCK_ENTRIES = 2**16  # a block of doubles and its temporaries stay in the processor's cache
_HARMLESS_OFFSET = 100  # of a score; subtracting it afterwards costs two digits at most


def row_blocks(shape: tuple[int, ...], at_least: int = 1) -> Iterator[slice]:
    """Cut the rows into cache-sized blocks."""
    n_rows, n_columns = shape
    step = max(BLOCK_ENTRIES // max(n_columns, 1), at_least)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def divide(numerator: NDArray[Any], denominator: NDArray[Any]) -> Floats:
    """Divide, giving 0 where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def quieted(values: Floats) -> Floats:
    """With plain NaNs. R's NA is a signalling one, at which all arithmetic would warn."""
    try:
        with np.errstate(invalid="raise", over="ignore"):
            values.sum()
    except FloatingPointError:
        return np.where(np.isnan(values), np.nan, values)
    return values


def membership(cell: Ints, n_cells: int) -> sparse.csc_array:
    """The cells × rows indicator: ``membership(cell, n_cells) @ X`` sums X's rows by cell."""
    n_rows = len(cell)
    return sparse.csc_array((np.ones(n_rows), cell, np.arange(n_rows + 1)), (n_cells, n_rows))


def cell_blocks(
    members: sparse.csc_array, n_columns: int
) -> Iterator[tuple[slice, sparse.csc_array]]:
    """Blocks of rows, each with its part of a `membership`."""
    n_cells, n_rows = members.shape
    if n_rows <= 8 * n_cells or n_rows * n_columns <= 5 * BLOCK_ENTRIES:  # not worth cutting up
        yield slice(None), members
        return
    for block in row_blocks((n_rows, n_columns), at_least=8 * n_cells):
        yield block, membership(members.indices[block], n_cells)


def project(X: Floats, centre: Floats, weights: Floats) -> Floats:
    """``(X - centre) @ weights`` without a centred copy of X."""
    if (np.abs(centre) @ np.abs(weights)).max(initial=0) < _HARMLESS_OFFSET:
        return (weights.T @ X.T - (centre @ weights)[:, None]).T
    projected = np.empty((len(X), weights.shape[1]))
    for block in row_blocks(X.shape, at_least=8):
        np.matmul(X[block] - centre, weights, out=projected[block])
    return projected


def softmax(scores: Floats) -> Floats:
    """Turn each row of log-scale scores into probabilities."""
    by_class = np.array(scores.T, order="C")  # NumPy reduces short rows slowly
    largest = by_class.max(axis=0)
    if not np.isfinite(largest).all():
        raise ValueError(
            f"The row at position {np.isfinite(largest).argmin()} is too far from the training "
            "data to be scored. Check its values and their units."
        )
    by_class -= largest
    np.exp(by_class, out=by_class)
    by_class /= by_class.sum(axis=0)
    return by_class.T


class Segments:
    """Consecutive, non-empty runs of an array's last axis, such as the columns of each group."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.stops = sizes.cumsum()
        self.starts = self.stops - sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, segment: int) -> slice:
        return slice(self.starts[segment], self.stops[segment])

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        """One total for each segment."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat each segment's value over the segment."""
        return values.repeat(self.sizes, axis=-1)

    @cached_property
    def places(self) -> NDArray[np.int32]:
        """Each entry's place in its segment, from 1."""
        firsts = self.spread(self.starts.astype(np.int32))
        return np.arange(1, len(firsts) + 1, dtype=np.int32) - firsts

    def batches(self, size: int) -> Iterator[slice]:
        """Runs of segments that add up to about this size. A larger segment stands alone."""
        is_first = np.diff(self.stops // size, prepend=-1) > 0
        is_first[1:] |= self.sizes[:-1] > size
        bounds = [*np.flatnonzero(is_first).tolist(), len(self)]
        return (slice(*pair) for pair in pairwise(bounds))

    def stacks(self) -> Iterator[tuple[Ints, Ints, Bools]]:
        """Segments of like size: which ones, their positions padded alike, and which are real."""
        size_class = np.ceil(np.log2(self.sizes))
        for members in (np.flatnonzero(size_class == k) for k in np.unique(size_class)):
            sizes = self.sizes[members, None]
            offsets = np.arange(sizes.max())
            is_real = offsets < sizes
            yield members, self.starts[members, None] + offsets * is_real, is_real

    def tiled(self, times: int) -> "Segments":
        """The segments of `times` such arrays laid end to end."""
        return Segments(np.tile(self.sizes, times))


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """``range(start, start + size)`` for each pair, laid end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)


def first_of_each(group: Ints, values: Floats) -> Ints:
    """The position of each group's first smallest value. NaN comes last."""
    order = np.lexsort((values, group))
    return order[np.diff(group[order], prepend=-1) > 0]
