"""Means and sums of squares of sets of rows, accurate however far the data lie from zero."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, cell_blocks, divide, membership, row_blocks

_ROUND_OFF = 16 * np.finfo(np.float64).eps
_SEPARATOR_SPREAD = 1e-4  # of its total sd


def round_off(means: Floats) -> Floats:
    """The spread that rounding alone can give a column with these class means (first axis)."""
    return _ROUND_OFF * np.abs(means).max(axis=0)


@dataclass(frozen=True)
class Moments:
    """Column moments of several cells of rows. The last axis runs over the columns."""

    count: Floats  # broadcasts against `mean`
    mean: Floats  # 0 in an empty cell
    squares: Floats  # about the mean

    @classmethod
    def of(cls, X: Floats, cell: Ints, shape: tuple[int, ...]) -> "Moments":
        """The moments of each cell, where `cell` is a flat index into an array of this shape."""
        n_cells = int(np.prod(shape))
        count = np.bincount(cell, minlength=n_cells).astype(np.float64)[:, None]
        members = membership(cell, n_cells)
        rough_mean = divide(members @ X, count)
        sums, squares = np.zeros((2, *rough_mean.shape))
        for block, own in cell_blocks(members, X.shape[1]):
            residuals = rough_mean.take(cell[block], axis=0)
            np.subtract(X[block], residuals, out=residuals)
            sums += own @ residuals
            squares += own @ np.square(residuals, out=residuals)
        correction = divide(sums, count)
        squares = np.maximum(squares - sums * correction, 0)
        return cls(*(a.reshape(*shape, -1) for a in (count, rough_mean + correction, squares)))

    def __getitem__(self, index: Any) -> "Moments":
        return Moments(self.count[index], self.mean[index], self.squares[index])

    def pooled(self, axis: int = 0, where: Bools | None = None) -> "Moments":
        """Merge the cells along an axis, or just those that `where` marks."""
        count, squares = self.count, self.squares
        if where is not None:
            count, squares = count * where, squares * where
        total = count.sum(axis)
        mean = divide((count * self.mean).sum(axis), total)
        between = count * np.square(self.mean - np.expand_dims(mean, axis))
        return Moments(total, mean, (squares + between).sum(axis))

    def without_each_fold(self) -> "Moments":
        """From classes × folds, the moments of each fold's training rows."""
        n_folds = self.count.shape[1]
        others = (np.arange(n_folds) + np.arange(1, n_folds)[:, None]) % n_folds
        return self[:, others].pooled(axis=1)

    def within_sd(self) -> Floats:
        """The standard deviation within the classes of the first axis, with divisor n.

        It is 0 only for a constant column. One that is constant within each class, at different
        values, gets a tiny spread, so that it outweighs every other column and nothing overflows.
        """
        sd = np.sqrt(divide(self.squares.sum(axis=0), self.count.sum(axis=0)))
        noise = round_off(self.mean)
        if (is_flat := (sd <= noise) & (noise > 0)).any():
            total = self.pooled()
            total_sd = np.sqrt(divide(total.squares, total.count))
            sd = np.where(is_flat, _SEPARATOR_SPREAD * total_sd * (total_sd > noise), sd)
        return sd


def class_scatters(X: Floats, codes: Ints, n_classes: int) -> Iterator[tuple[Floats, Floats]]:
    """Each class's mean, and its matrix of sums of squares and products, in one pass over X."""
    n_columns = X.shape[1]
    for code in range(n_classes):
        rows = np.flatnonzero(codes == code)
        rough_mean = X[rows[:: len(rows) // 64 + 1]].mean(axis=0)
        sums, scatter = np.zeros(n_columns), np.zeros((n_columns, n_columns))
        for block in row_blocks((len(rows), n_columns), at_least=2 * n_columns):
            residuals = X.take(rows[block], axis=0)
            residuals -= rough_mean
            sums += np.ones(len(residuals)) @ residuals
            scatter += residuals.T @ residuals
        correction = sums / len(rows)
        yield rough_mean + correction, scatter - np.outer(sums, correction)
