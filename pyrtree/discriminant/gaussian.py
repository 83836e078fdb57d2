"""What LDA and QDA share: priors, posteriors and leave-one-out."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils._param_validation import StrOptions

from pyrtree.arrays import Bools, Floats, Ints, softmax
from pyrtree.base import Classifier
from pyrtree.messages import listed

# Leaving a row out multiplies the determinant of the scatter by some factor. When the factor is
# this small the row alone supports a direction, and the rank-one update has no digits left.
SOLE_SUPPORT = 1e-6


def log_priors(priors: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(priors)


class GaussianClassifier(Classifier):
    """Bayes' rule on a normal density for each class."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "priors": ["array-like", dict, None],
        "method": [StrOptions({"moment", "mle"})],
    }
    priors: Any
    method: str
    means_: Floats

    def fit(self, X: Any, y: Any) -> Self:
        """Estimate the class means and the covariance from the rows of X and their classes y."""
        with self._fitting(X, y) as (table, codes):
            self.class_count_ = np.bincount(codes)
            if self.priors is None:
                self.priors_ = self.class_count_ / len(codes)
            else:
                self.priors_ = self._read_priors(self.priors)
            self._fit_densities(self._learn_design(table, baseline=True), codes)
        return self

    def predict_proba(self, X: Any, priors: Any = None) -> Floats:
        """Posterior probabilities, rows × `classes_`; under other `priors` if they are given."""
        log_densities = self._log_densities(self._matrix(X))
        priors = self.priors_ if priors is None else self._read_priors(priors)
        return softmax(log_densities + log_priors(priors))

    def loo_proba(self, X: Any, y: Any) -> Floats:
        """Each row's posterior under a fit to all the other rows, as R's ``CV=TRUE``.

        The priors stay those of all the rows. The model need not be fitted, and is not changed.
        """
        model = clone(self).fit(X, y)
        if (too_small := model.class_count_ < 2).any():
            raise ValueError(
                f"Class {listed(model.classes_[too_small])} has one row, so it cannot be left "
                "out. Drop that class, or merge it with another."
            )
        matrix, codes = model._labelled(X, y)
        log_densities, needs_refit = model._loo_log_densities(matrix, codes)
        for row in np.flatnonzero(needs_refit):
            log_densities[row] = model._refitted_log_densities(matrix, codes, row)
        return softmax(log_densities + log_priors(model.priors_))

    def class_means(self) -> pd.DataFrame:
        """`means_`, with the names of the classes and columns."""
        return pd.DataFrame(self.means_, index=self.classes_, columns=self.design_.names())

    @property
    def _lost_per_class(self) -> int:
        """The degrees of freedom that a class mean costs the covariance."""
        return int(self.method == "moment")

    def _refitted_log_densities(self, matrix: Floats, codes: Ints, row: int) -> Floats:
        others = np.arange(len(codes)) != row
        model = clone(self)
        model.design_, model.classes_, model.priors_ = self.design_, self.classes_, self.priors_
        model.class_count_ = np.bincount(codes[others])
        try:
            return model._fit_and_score(matrix[others], codes[others], matrix[[row]])[0]
        except ValueError as error:
            raise ValueError(f"The row at position {row} cannot be left out. {error}") from error

    def _fit_and_score(self, X: Floats, codes: Ints, X_new: Floats) -> Floats:
        self._fit_densities(X, codes)
        return self._log_densities(X_new)

    def _fit_densities(self, X: Floats, codes: Ints) -> None:
        raise NotImplementedError

    def _log_densities(self, X: Floats) -> Floats:
        """Rows × classes, up to a term that is the same for every class."""
        raise NotImplementedError

    def _loo_log_densities(self, X: Floats, codes: Ints) -> tuple[Floats, Bools]:
        """The same with each training row left out; and the rows for which the update fails."""
        raise NotImplementedError
