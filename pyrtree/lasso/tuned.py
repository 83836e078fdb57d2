"""The logistic group lasso's whole path, and the choice of a penalty on it."""

from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from pyrtree.arrays import Floats, Ints, row_blocks
from pyrtree.inputs.folds import Split, read_splits
from pyrtree.inputs.grids import read_alphas
from pyrtree.inputs.r_random import grpreg_folds
from pyrtree.lasso.estimator import BaseGroupLasso
from pyrtree.lasso.path import Path, Problem
from pyrtree.lasso.solver import deviance
from pyrtree.messages import listed

FIRST_ALPHA_SHIFT = 1e-5  # what grpreg adds to a path's first penalty if a column is unpenalized
_SUREST = logit(1 - 1e-5)  # the log-odds beyond which a held-out row is not scored


class _Losses(NamedTuple):
    """The deviances of some held-out rows, at each penalty."""

    n_rows: int
    means: Floats
    variances: Floats


class GroupLassoClassifierCV(BaseGroupLasso):
    """`GroupLassoClassifier` along the path of R's ``grpreg``, tuned as by ``cv.grpreg``.

    R's ``lambda`` and ``nlambda`` are `alphas`, ``lambda.min`` is `alpha_min_ratio`, R's ``alpha``
    is `l1_ratio`, and ``nfolds`` and ``fold`` are `cv`.

    The path ends before the first penalty at which the deviance is under 1% of the null deviance.
    Each fold is standardised and orthonormalised anew, and a tie goes to the larger penalty.

    Parameters
    ----------
    alphas : int or array-like, default 100
        The penalties, or how many: evenly spaced in logs, from the smallest that selects no group.
    alpha_min_ratio : float, optional
        Where that grid ends. Default: 1e-4 of its start with more rows than columns, else 0.05.
    selection : {"min", "1se", "aic", "bic"}, default "min"
        The least held-out deviance; the largest penalty within one standard error of that; or an
        information criterion, which needs no cross-validation.
    cv : int, splitter, iterable of splits, or one fold id per row, default 10
        A number gives stratified random folds. Not used when `fit` gets a validation set.
    random_state : int or RandomState, optional
        Seeds the folds.

    Attributes
    ----------
    alphas_, coef_path_, intercept_path_ : arrays
        The whole path; `coef_path_` is columns × alphas. See also `path` and `group_norms`.
    cv_errors_, cv_standard_errors_ : arrays, one entry for each of `alphas_`
        R's ``cve`` and ``cvse``: the mean held-out deviance. NaN where some fold was saturated.
    cv_splits_ : list of (training rows, held-out rows)

    The other parameters and attributes are those of `GroupLassoClassifier`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseGroupLasso._parameter_constraints,
        "alphas": [Interval(Integral, 1, None, closed="left"), "array-like"],
        "alpha_min_ratio": [Interval(Real, 0, 1, closed="neither"), None],
        "selection": [StrOptions({"min", "1se", "aic", "bic"})],
        "cv": "no_validation",
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        groups: Any = None,
        *,
        alphas: Any = 100,
        alpha_min_ratio: float | None = None,
        selection: str = "min",
        cv: Any = 10,
        l1_ratio: float = 1.0,
        group_weights: Any = None,
        unpenalized: Any = None,
        tol: float = 1e-5,
        max_iter: int = 200,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Fit the path to X and y, and choose on the validation set if there is one."""
        with self._fitting(X, y) as (table, codes):
            matrix, problem = self._prepare(table, codes)
            path = self._walk(problem, self._grid(problem), stops_if_saturated=True)
            del problem  # each fold has its own basis
            self._keep(path)
            self.cv_splits_: list[Split] = []
            losses = []
            if validation := self._validation_set(X_val, y_val):
                losses = _held_out_losses(path, *validation)
            elif self.selection in ("min", "1se"):
                del path
                random = check_random_state(self.random_state)
                self.cv_splits_ = read_splits(self.cv, codes, random, grpreg_folds)
                for split in self.cv_splits_:
                    losses += self._fold_losses(matrix, codes, split)
            self._summarise(losses)
            self._choose(self._best())
        return self

    def _grid(self, problem: Problem) -> Floats:
        if not isinstance(self.alphas, Integral):
            return self._shifted(np.unique(read_alphas(self.alphas))[::-1])
        if not problem.largest_alpha:
            return np.zeros(1)
        ratio = self.alpha_min_ratio or (1e-4 if self.n_samples_fit_ > len(self._members) else 0.05)
        return self._shifted(problem.largest_alpha * np.geomspace(1, ratio, int(self.alphas)))

    def _shifted(self, alphas: Floats) -> Floats:
        return alphas + FIRST_ALPHA_SHIFT * (self._n_free > 0) * (np.arange(len(alphas)) == 0)

    def _fold_losses(self, X: Floats, codes: Ints, split: Split) -> list[_Losses]:
        train, held_out = split
        if np.ptp(codes[train]) == 0:
            raise ValueError(
                f"A fold has only class {listed(self.classes_[codes[train[:1]]])} to train on. "
                "Use other folds, or selection='bic'."
            )
        try:
            problem = self._problem(X, codes, train)
            path = self._walk(problem, self._shifted(self.alphas_), stops_if_saturated=True)
        except ValueError as error:
            raise ValueError(
                f"In one fold's training rows: {error} Or use other folds, or selection='bic'."
            ) from None
        return _held_out_losses(path, X[held_out], codes[held_out])

    def _summarise(self, losses: list[_Losses]) -> None:
        self.cv_errors_, self.cv_standard_errors_ = np.full((2, len(self.alphas_)), np.nan)
        if losses:
            reached = min(len(each.means) for each in losses)
            n_rows = np.array([each.n_rows for each in losses])
            means = np.array([each.means[:reached] for each in losses])
            variances = np.array([each.variances[:reached] for each in losses])
            self.cv_errors_[:reached] = mean = np.average(means, axis=0, weights=n_rows)
            variance = np.average(variances + (means - mean) ** 2, axis=0, weights=n_rows)
            self.cv_standard_errors_[:reached] = np.sqrt(variance / max(n_rows.sum() - 1, 1))

    def _best(self) -> int:
        if self.selection in ("aic", "bic"):
            return int(self._criteria()[self.selection].argmin())
        best = np.nanargmin(self.cv_errors_)
        margin = self.cv_standard_errors_[best] if self.selection == "1se" else 0
        return int(np.argmax(self.cv_errors_ <= self.cv_errors_[best] + margin))

    def path(self) -> pd.DataFrame:
        """For each of `alphas_`: groups in use, df, deviance, AIC, BIC and held-out deviance."""
        return (
            super()
            .path()
            .assign(cv_error=self.cv_errors_, cv_standard_error=self.cv_standard_errors_)
        )


def _held_out_losses(path: Path, X: Floats, codes: Ints) -> list[_Losses]:
    """In blocks of rows, since rows × penalties can be far larger than the data."""
    used, losses = np.flatnonzero(path.coefficients.any(axis=1)), []
    for block in row_blocks((len(X), len(path.alphas))):
        linear = X[block, used] @ path.coefficients[used] + path.intercepts
        by_row = deviance(linear.clip(-_SUREST, _SUREST), codes[block, None].astype(np.float64))
        losses.append(_Losses(len(by_row), by_row.mean(axis=0), by_row.var(axis=0)))
    return losses
