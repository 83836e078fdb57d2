"""The linear systems of the Newton steps, solved among the columns or among the rows.

The matrix is ZᵀWZ/n plus, for each group, `along` on its direction u and `across` on the rest. It
only steers the steps, so it may be old or in single precision without harm to the solution.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from pyrtree.arrays import Floats, Segments, ranges, row_blocks

Solver: TypeAlias = Callable[[Floats], Floats]

FROZEN = 1e12  # the curvature that keeps an inactive group out of a step
_WIDE = 1.2  # columns per row, from which it is quicker to solve among the rows
LARGE = 500_000  # entries, from which a rough product is worth single precision


def is_wide(vectors: Floats) -> bool:
    return len(vectors) > _WIDE * vectors.shape[1]


class NewtonSystems:
    """Keeps the Hessian of the loss for as long as its row weights are kept."""

    def __init__(self, row_weights: Floats) -> None:
        self._roots = np.sqrt(row_weights / len(row_weights))
        self._hessian = np.empty((0, 0))

    def factorise(
        self, vectors: Floats, groups: Segments, direction: Floats, along: Floats, across: Floats
    ) -> Solver | None:
        """None if round-off leaves the matrix indefinite."""
        method = self._among_rows if is_wide(vectors) else self._among_columns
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
            dtype: Any = np.float32 if vectors.size > LARGE else np.float64
            n_rows = vectors.shape[1]
            for block in row_blocks((n_rows, 4 * n_columns), at_least=min(2048, n_rows // 4)):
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
        is_active, is_soft = along < FROZEN, across < 100 * along
        is_free, is_rough = groups.spread(is_active & is_soft), groups.spread(is_active & ~is_soft)
        rough = vectors.compress(is_rough, axis=0).astype(np.float32)
        rough *= np.sqrt(plain[is_rough]).astype(np.float32)[:, None]
        entries = direction * groups.spread(np.sqrt(extra))
        bounds = np.concatenate([[0], groups.stops])
        by_group = sparse.csr_array(
            (entries, np.arange(len(entries)), bounds), (len(groups), len(entries))
        )
        exact = np.vstack(
            [(by_group @ vectors)[is_active], vectors[is_free] * np.sqrt(plain[is_free, None])]
        )
        kernel = blas.dsyrk(1.0, exact.T, lower=True)
        if len(rough):
            kernel += blas.ssyrk(1.0, rough.T, lower=True)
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
