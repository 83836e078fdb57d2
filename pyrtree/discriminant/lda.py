"""Linear discriminant analysis, as MASS::lda."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from pyrtree.arrays import Bools, Floats, Ints, project
from pyrtree.discriminant.gaussian import SOLE_SUPPORT, GaussianClassifier
from pyrtree.discriminant.moments import Moments, class_scatters, round_off
from pyrtree.discriminant.projection import (
    Projector,
    centroid_scores,
    check_n_components,
    direction_signs,
)
from pyrtree.discriminant.whitening import whitening
from pyrtree.messages import listed, warn


class LDA(Projector, GaussianClassifier):
    """Linear discriminant analysis with the numbers of R's ``MASS::lda``.

    Each class is normal with its own mean and one pooled covariance, which never depends on the
    priors. A tie goes to the first class, where R draws lots. R refuses a column whose standard
    deviation is below `tol` in absolute terms; here only a constant one is refused.

    Parameters
    ----------
    priors : dict or array-like, optional
        Class probabilities, by class or in the order of `classes_`. Default: the class shares.
    method : {"moment", "mle"}, default "moment"
        The covariance's divisor: rows minus classes, or rows.
    tol : float, default 1e-4
        A combination of the standardised columns with a smaller standard deviation within the
        classes is left out as collinear, with a warning.
    n_components : int, optional
        R's ``dimen``: how many directions `transform` **and** `predict_proba` use. Default: all.

    Attributes
    ----------
    classes_, priors_, class_count_ : arrays, one entry for each class
    means_ : array, classes × columns
        A factor counts as its dummies, the first level left out. See also `class_means`.
    scalings_ : array, columns × directions
        R's ``scaling``, up to sign: the first class has a negative mean score on each direction.
        See also `coefficients`.
    singular_values_ : array
        R's ``svd``: the ratio of between-class to within-class standard deviation, by direction.
    explained_variance_ratio_ : array
        R's "proportion of trace".
    rank_ : int
        The number of combinations of columns that are not collinear.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **GaussianClassifier._parameter_constraints,
        "tol": [Interval(Real, 0, 1, closed="neither")],
        "n_components": [Interval(Integral, 1, None, closed="left"), None],
    }

    def __init__(
        self,
        *,
        priors: Any = None,
        method: str = "moment",
        tol: float = 1e-4,
        n_components: int | None = None,
    ) -> None:
        self._store(locals())

    def transform(self, X: Any) -> Floats:
        """Discriminant scores, rows × directions, of unit variance within the classes."""
        return project(self._matrix(X), self.centre_, self.scalings_)

    def _log_densities(self, X: Floats) -> Floats:
        centroids = (self.means_ - self.centre_) @ self.scalings_
        return centroid_scores(project(X, self.centre_, self.scalings_), centroids)

    def _fit_densities(self, X: Floats, codes: Ints) -> None:
        n_components = check_n_components(self.n_components, len(self.classes_), X.shape[1])
        self._fit_whitening(X, codes)
        if self.rank_ < X.shape[1]:
            warn(
                f"The columns are collinear: within the classes, {X.shape[1]} columns span "
                f"{self.rank_} dimensions. LDA uses those, as MASS does."
            )
        self._fit_directions(n_components)

    def _fit_whitening(self, X: Floats, codes: Ints) -> None:
        (n_rows, n_columns), n_classes = X.shape, len(self.classes_)
        if n_rows <= n_classes:
            raise ValueError("Every class has one row, so no variance can be estimated.")
        scatter: Floats | None = None
        if n_rows > n_columns:
            self.means_, scatter = np.empty((n_classes, n_columns)), np.zeros((n_columns,) * 2)
            for code, (mean, class_scatter) in enumerate(class_scatters(X, codes, n_classes)):
                self.means_[code] = mean
                scatter += class_scatter
            squares = np.maximum(scatter.diagonal(), 0)
        else:
            moments = Moments.of(X, codes, (n_classes,))
            self.means_, squares = moments.mean, moments.squares.sum(axis=0)

        sd = np.sqrt(squares / (n_rows - 1))
        if (constant := np.flatnonzero(sd <= round_off(self.means_))).size:
            raise ValueError(
                f"LDA cannot weigh column {listed(map(self.design_.name, constant))}: it is "
                "constant within each class. Drop it, or use PenalizedLDA or a tree."
            )
        length = sd * np.sqrt(self._degrees_of_freedom)
        axes = whitening(
            None if scatter is None else scatter / np.outer(length, length),
            lambda: (X - self.means_[codes]) / length,
            self.tol,
        )
        self._whitening = axes[:, axes.any(axis=0)] / sd[:, None]
        self.rank_ = self._whitening.shape[1]

    def _fit_directions(self, n_components: int) -> None:
        """The principal axes of the whitened class means, weighted by the priors."""
        self.centre_ = self.priors_ @ self.means_
        whitened = (self.means_ - self.centre_) @ self._whitening
        divisor = len(self.classes_) - self._lost_per_class
        weights = np.sqrt(self.class_count_.sum() * self.priors_ / divisor)
        _, ratios, axes = np.linalg.svd(weights[:, None] * whitened, full_matrices=False)
        ratios = ratios[ratios > self.tol * ratios[0]][: len(self.classes_) - 1]
        axes = axes[: min(len(ratios), n_components)].T
        self.scalings_ = self._whitening @ axes * direction_signs(whitened @ axes)
        self.singular_values_ = ratios[:n_components]
        self.explained_variance_ratio_ = self.singular_values_**2 / np.square(ratios).sum()

    @property
    def _degrees_of_freedom(self) -> int:
        return int(self.class_count_.sum()) - self._lost_per_class * len(self.classes_)

    def _loo_log_densities(self, X: Floats, codes: Ints) -> tuple[Floats, Bools]:
        """Sherman and Morrison's update, in the coordinates where the covariance is I."""
        whitened = project(X, self.centre_, self._whitening)
        centroids = (self.means_ - self.centre_) @ self._whitening
        residuals = whitened - centroids[codes]
        stretch = (self.class_count_ / (self.class_count_ - 1))[codes]
        freedom = self._degrees_of_freedom
        remaining = freedom - stretch * np.square(residuals).sum(axis=1)
        needs_refit = remaining < SOLE_SUPPORT * freedom
        remaining[needs_refit] = freedom

        distances = np.empty((len(X), len(centroids)))
        for code, centroid in enumerate(centroids):
            # Without the row, its own class mean moves away from it.
            offsets = (whitened - centroid) * np.where(codes == code, stretch, 1)[:, None]
            along_residual = np.einsum("ij,ij->i", offsets, residuals)
            distances[:, code] = np.einsum("ij,ij->i", offsets, offsets)
            distances[:, code] += stretch * along_residual**2 / remaining
        return -distances * (freedom - 1) / freedom / 2, needs_refit

    def _fit_and_score(self, X: Floats, codes: Ints, X_new: Floats) -> Floats:
        self._fit_whitening(X, codes)
        return -np.square((X_new[:, None] - self.means_) @ self._whitening).sum(axis=-1) / 2
