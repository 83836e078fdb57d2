"""Quadratic discriminant analysis, as MASS::qda."""

from typing import Any

import numpy as np
from scipy import linalg

from pyrtree.arrays import Bools, Floats, Ints, row_blocks
from pyrtree.discriminant.gaussian import SOLE_SUPPORT, GaussianClassifier
from pyrtree.discriminant.moments import class_scatters, round_off
from pyrtree.discriminant.whitening import triangular_factor
from pyrtree.messages import listed

RANK_TOLERANCE = 1e-7  # that of R's qr


class QDA(GaussianClassifier):
    """Quadratic discriminant analysis with the numbers of R's ``MASS::qda``.

    Each class is normal with its own mean and covariance. A class needs more rows than there are
    columns, and no column may be constant or collinear within it. A tie goes to the first class,
    where R draws lots.

    Parameters
    ----------
    priors : dict or array-like, optional
        Class probabilities, by class or in the order of `classes_`. Default: the class shares.
    method : {"moment", "mle"}, default "moment"
        Each covariance's divisor: the class's rows minus one, or its rows.

    Attributes
    ----------
    classes_, priors_, class_count_ : arrays, one entry for each class
    means_ : array, classes × columns
        A factor counts as its dummies, the first level left out. See also `class_means`.
    scalings_ : array, classes × columns × columns
        R's ``scaling``, up to the signs of its columns: for each class, the upper triangular
        matrix with a positive diagonal that makes its covariance the identity.
    log_determinants_ : array
        R's ``ldet``: the log determinant of each class's covariance.
    """

    def __init__(self, *, priors: Any = None, method: str = "moment") -> None:
        self._store(locals())

    def _fit_densities(self, X: Floats, codes: Ints) -> None:
        n_classes, n_columns = len(self.classes_), X.shape[1]
        if (too_small := self.class_count_ <= n_columns).any():
            raise ValueError(
                f"Too few rows for QDA in class {listed(self.classes_[too_small])}: {n_columns} "
                f"columns need {n_columns + 1} rows in each class. Use fewer columns, or LDA."
            )
        self.means_ = np.empty((n_classes, n_columns))
        self.scalings_ = np.empty((n_classes, n_columns, n_columns))
        for code, (mean, scatter) in enumerate(class_scatters(X, codes, n_classes)):
            self.means_[code] = mean
            self.scalings_[code] = self._class_scaling(X, codes, code, scatter)
        self.log_determinants_ = -2 * np.log(self.scalings_.diagonal(0, 1, 2)).sum(axis=1)

    def _class_scaling(self, X: Floats, codes: Ints, code: int, scatter: Floats) -> Floats:
        mean, n_rows = self.means_[code], self.class_count_[code]
        length = np.sqrt(np.maximum(scatter.diagonal(), 0))
        self._refuse(length / np.sqrt(n_rows) <= round_off(mean[None]), code, "constant")
        factor = triangular_factor(
            scatter / np.outer(length, length), lambda: (X[codes == code] - mean) / length
        )
        self._refuse(factor.diagonal() < RANK_TOLERANCE, code, "a combination of earlier columns")
        inverse, _ = linalg.lapack.dtrtri(factor)
        return inverse * (np.sqrt(n_rows - self._lost_per_class) / length[:, None])

    def _refuse(self, is_degenerate: Bools, code: int, problem: str) -> None:
        if is_degenerate.any():
            raise ValueError(
                f"Column {self.design_.name(int(is_degenerate.argmax()))!r} is {problem} within "
                f"class {listed(self.classes_[[code]])}, whose covariance is therefore singular. "
                "Drop the column, or use LDA."
            )

    def _distances(self, X: Floats) -> Floats:
        """Rows × classes: squared Mahalanobis distances."""
        distances = np.empty((len(self.means_), len(X)))
        for block in row_blocks(X.shape, at_least=256):
            for code, (mean, scaling) in enumerate(zip(self.means_, self.scalings_, strict=True)):
                # Transposed, both are in the column order that BLAS works on in place.
                whitened = linalg.blas.dtrmm(
                    1.0, scaling.T, (X[block] - mean).T, lower=True, overwrite_b=True
                )
                distances[code, block] = np.einsum("ji,ji->i", whitened, whitened)
        return distances.T

    def _log_densities(self, X: Floats) -> Floats:
        return -(self._distances(X) + self.log_determinants_) / 2

    def _loo_log_densities(self, X: Floats, codes: Ints) -> tuple[Floats, Bools]:
        """A rank-one update of the row's own class; the other classes do not change."""
        distances = self._distances(X)
        log_densities = -(distances + self.log_determinants_) / 2
        own = np.arange(len(X)), codes
        n_rows = self.class_count_[codes]
        freedom, stretch = n_rows - self._lost_per_class, n_rows / (n_rows - 1)
        shrinkage = 1 - stretch * distances[own] / freedom
        needs_refit = shrinkage < SOLE_SUPPORT
        shrinkage[needs_refit] = 1
        inflation = freedom / np.maximum(freedom - 1, 1)
        distance = stretch**2 * distances[own] / (shrinkage * inflation)
        log_determinant = self.log_determinants_[codes] + np.log(shrinkage)
        log_densities[own] = -(distance + log_determinant + X.shape[1] * np.log(inflation)) / 2
        return log_densities, needs_refit
