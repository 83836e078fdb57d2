"""Matrices that turn correlated residuals into uncorrelated ones of unit length."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from pyrtree.arrays import Floats, divide

_WELL_CONDITIONED = 1e-5  # a Gram matrix gives eigenvalues above this share of the largest well
_GRAM_ROUND_OFF = 1e-13


def whitening(gram: Floats | None, residuals: Callable[[], Floats], tol: float) -> Floats:
    """W such that W Wᵀ is the pseudo-inverse of EᵀE, for a matrix E or a stack of them.

    Singular values of E up to `tol` count as zero, and give zero columns. `gram` is EᵀE, or None
    when E is wide. It is enough unless it has lost digits that matter; only then is E asked for.
    """
    if gram is not None:
        if (inverse_factor := _by_cholesky(gram, tol)) is not None:
            return inverse_factor
        if (axes := _by_eigenvalues(gram, tol)) is not None:
            return axes
        matrix = np.asarray(np.linalg.qr(residuals(), mode="r"))
    else:
        matrix = residuals()
        is_wide = matrix.shape[-1] >= matrix.shape[-2]
        if (
            is_wide
            and (axes := _by_eigenvalues(matrix @ matrix.swapaxes(-1, -2), tol, 2)) is not None
        ):
            return matrix.swapaxes(-1, -2) @ axes
    _, singular_values, rows = np.linalg.svd(matrix, full_matrices=False)
    return _scaled(rows.swapaxes(-1, -2), singular_values, tol)


def _by_eigenvalues(gram: Floats, tol: float, power: int = 1) -> Floats | None:
    """The eigenvectors over that power of the singular values, if those that matter are exact."""
    eigenvalues, axes = np.linalg.eigh(gram)
    largest = eigenvalues[..., -1:]
    may_be_kept = eigenvalues > tol**2 - _GRAM_ROUND_OFF * largest
    if (may_be_kept & (eigenvalues < _WELL_CONDITIONED * largest)).any():
        return None
    return _scaled(axes, np.maximum(eigenvalues, 0) ** (power / 2), tol**power)


def _by_cholesky(gram: Floats, tol: float) -> Floats | None:
    """Twice as quick, if every matrix is plainly well conditioned apart from its zero columns."""
    diagonal = gram.diagonal(axis1=-2, axis2=-1)
    is_zero = diagonal[..., None] == 0
    try:
        lower = np.linalg.cholesky(gram + is_zero * np.eye(gram.shape[-1]))
    except np.linalg.LinAlgError:
        return None
    inverse = np.linalg.inv(lower) * ~is_zero
    # The two traces bound the largest eigenvalue from above, and the smallest from below.
    least = np.maximum(_WELL_CONDITIONED * diagonal.sum(axis=-1), tol**2)
    is_safe = np.square(inverse).sum(axis=(-2, -1)) * least < 1
    return inverse.swapaxes(-1, -2) if is_safe.all() else None


def _scaled(axes: Floats, singular_values: Floats, tol: float) -> Floats:
    return axes * divide(singular_values > tol, singular_values)[..., None, :]


def triangular_factor(gram: Floats, residuals: Callable[[], Floats]) -> Floats:
    """Upper triangular R with RᵀR = EᵀE and no negative diagonal entry. E has unit columns."""
    factor, failed = linalg.lapack.dpotrf(gram)
    if not failed:
        inverse_condition, _ = linalg.lapack.dpocon(factor, np.abs(gram).sum(axis=0).max())
        if inverse_condition > _WELL_CONDITIONED:
            return factor
    factor = np.asarray(np.linalg.qr(residuals(), mode="r"))
    return factor * np.where(factor.diagonal() < 0, -1.0, 1.0)[:, None]
