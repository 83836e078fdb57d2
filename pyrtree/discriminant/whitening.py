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
        eigenvalues, axes = np.linalg.eigh(gram)
        largest = eigenvalues[..., -1:]
        may_be_kept = eigenvalues > tol**2 - _GRAM_ROUND_OFF * largest
        if not (may_be_kept & (eigenvalues < _WELL_CONDITIONED * largest)).any():
            return _scaled(axes, np.sqrt(np.maximum(eigenvalues, 0)), tol)
    matrix = residuals() if gram is None else np.linalg.qr(residuals(), mode="r")
    _, singular_values, rows = np.linalg.svd(matrix, full_matrices=False)
    return _scaled(rows.swapaxes(-1, -2), singular_values, tol)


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
