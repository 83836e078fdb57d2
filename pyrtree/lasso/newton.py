"""The linear systems of the Newton steps, solved among the columns or among the rows.

The matrix is ZᵀWZ/n plus, for each group, `along` on its direction u and `across` on the rest. It
only steers the steps, so it may be old or in single precision without harm to the solution.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg import blas, lapack

from pyrtree.arrays import Floats, Segments, membership, ranges, row_blocks

Solver: TypeAlias = Callable[[Floats], Floats]

_WIDE = 1.2  # columns per row, from which it is quicker to solve among the rows
_LARGE = 500_000  # entries, from which the loss's Hessian is worth single precision


class NewtonSystems:
    """Keeps the Hessian of the loss for as long as its row weights are kept."""

    def __init__(self, row_weights: Floats) -> None:
        self._roots = np.sqrt(row_weights / len(row_weights))
        self._hessian = np.empty((0, 0))

    def factorise(
        self, vectors: Floats, groups: Segments, direction: Floats, along: Floats, across: Floats
    ) -> Solver | None:
        """None if round-off leaves the matrix indefinite."""
        n_columns, n_rows = vectors.shape
        method = self._among_rows if n_columns > _WIDE * n_rows else self._among_columns
        return method(vectors, groups, direction, along, across)

    def _among_columns(
        self, vectors: Floats, groups: Segments, direction: Floats, along: Floats, across: Floats
    ) -> Solver | None:
        matrix = self._loss_hessian(vectors).copy()
        # Each group's block is across·I + (along − across)·uuᵀ.
        widths = groups.spread(groups.sizes)
        columns = ranges(groups.spread(groups.starts), widths)
        terms = (direction * groups.spread(along - across)).repeat(widths) * direction[columns]
        entries = matrix.reshape(-1)
        entries[np.arange(0, matrix.size, len(matrix)).repeat(widths) + columns] += terms
        entries[:: len(matrix) + 1] += groups.spread(across)
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
        return None if failed else lambda right: _cholesky_solve(factor, right)

    def _loss_hessian(self, vectors: Floats) -> Floats:
        """Columns that have joined since it was found get their rows of it now."""
        n_old, n_columns = len(self._hessian), len(vectors)
        if not n_old:
            self._hessian = np.zeros((n_columns, n_columns))
            dtype: Any = np.float32 if vectors.size > _LARGE else np.float64
            for block in row_blocks(vectors.T.shape, at_least=2048):
                scaled = vectors[:, block].astype(dtype)
                scaled *= self._roots[block].astype(dtype)
                self._hessian += scaled @ scaled.T
        elif n_columns > n_old:
            hessian = np.empty((n_columns, n_columns))
            hessian[:n_old, :n_old] = self._hessian
            hessian[n_old:] = (vectors[n_old:] * np.square(self._roots)) @ vectors.T
            hessian[:n_old, n_old:] = hessian[n_old:, :n_old].T
            self._hessian = hessian
        return self._hessian

    def _among_rows(
        self, vectors: Floats, groups: Segments, direction: Floats, along: Floats, across: Floats
    ) -> Solver | None:
        """Woodbury's identity, with the inverse blocks I/across + (1/along − 1/across)·uuᵀ."""
        roots, plain, extra = self._roots, groups.spread(1 / across), 1 / along - 1 / across
        # Where there is nothing across, as in the intercept, single precision is too rough.
        is_free = groups.spread(across < 100 * along)
        rough = vectors.astype(np.float32)
        rough *= np.sqrt(plain * ~is_free).astype(np.float32)[:, None]
        by_group = membership(groups.spread(np.arange(len(groups))), len(groups))
        by_group.data = direction * groups.spread(np.sqrt(extra))
        exact = np.vstack([by_group @ vectors, vectors[is_free] * np.sqrt(plain[is_free, None])])
        kernel = blas.dsyrk(1.0, exact.T, 1.0, blas.ssyrk(1.0, rough.T, lower=True), lower=True)
        kernel.T.reshape(-1)[:: len(kernel) + 1] += 1 / np.square(roots)
        factor, failed = lapack.dpotrf(kernel, lower=True, overwrite_a=True, clean=False)

        def invert_blocks(values: Floats) -> Floats:
            return values * plain + direction * groups.spread(
                extra * groups.sum(direction * values)
            )

        def solve(right: Floats) -> Floats:
            by_row = _cholesky_solve(factor, invert_blocks(right) @ vectors)
            return invert_blocks(right - vectors @ by_row)

        return None if failed else solve


def _cholesky_solve(lower: Floats, right: Floats) -> Floats:
    return blas.dtrsv(lower, blas.dtrsv(lower, right, lower=True), lower=True, trans=True)
