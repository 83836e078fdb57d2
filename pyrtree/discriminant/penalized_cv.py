"""Penalized LDA with a tuned penalty, as penalizedLDA::PenalizedLDA.cv."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from pyrtree.arrays import Floats, Ints
from pyrtree.discriminant.moments import Moments
from pyrtree.discriminant.penalized import largest_alpha, principal_rows
from pyrtree.discriminant.penalized_lda import PenalizedDiscriminant, Standardised
from pyrtree.inputs.folds import Split, read_splits
from pyrtree.inputs.grids import read_alphas
from pyrtree.inputs.r_random import penalized_lda_folds

_GRID_SIZE = 10


class PenalizedLDACV(PenalizedDiscriminant):
    """`PenalizedLDA` with `alpha` tuned as by R's ``PenalizedLDA.cv``, and refitted.

    R's ``lambdas`` is `alphas`, ``K`` is `n_components`, and ``nfold`` and ``folds`` are `cv`.

    Each fold is standardised and fitted on the other rows alone. As in R, `alpha_` is the mean of
    all the grid values with the fewest errors, so it need not be on the grid.

    Parameters
    ----------
    alphas : array-like, optional
        The grid. Default: 10 equal steps from 0 to just short of the penalty at which the first
        direction vanishes on this data. (R's default, 0 to 5, mostly gives zero directions.)
    n_components : int, optional
        The number of directions. Default: the smallest number that reaches the fewest errors.
        R's own search over ``K`` is faulty; each number is scored here as R scores a given one.
    fused_alpha, blocks
        As in `PenalizedLDA`. They are not tuned.
    cv : int, splitter, iterable of splits, or one fold id per row, default 6
        A number gives stratified random folds. Not used when `fit` gets a validation set.
    random_state : int or RandomState, optional
        Seeds the folds.

    Attributes
    ----------
    alphas_ : array
        The grid.
    cv_errors_, cv_nonzero_ : arrays, one entry for each grid value, at `n_components_`
        R's ``errs`` and ``nnonzero``: the mean over the folds of the **number** of errors, and of
        the number of columns in use.
    cv_results_ : data frame
        The same, with standard errors, for each number of directions that was tried.
    alpha_ : float
        R's ``bestlambda``.
    alpha_1se_ : float
        The largest grid value within one standard error, taken at the minimum, of the minimum.
    cv_splits_ : list of (training rows, held-out rows)
        Empty when a validation set was used.

    The rest are those of `PenalizedLDA`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **PenalizedDiscriminant._parameter_constraints,
        "alphas": ["array-like", None],
        "cv": "no_validation",
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        alphas: Any = None,
        *,
        n_components: int | None = None,
        fused_alpha: float | None = None,
        blocks: Any = None,
        cv: Any = 6,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Tune on the validation set if there is one, else by cross-validation; then fit X, y."""
        with self._fitting(X, y) as (table, codes):
            matrix, moments, fold = self._prepare(table, codes)
            self.alphas_ = self._grid()
            self.cv_splits_: list[Split] = []
            if validation := self._validation_set(X_val, y_val):
                trials = [self._trial(self._standardised, *validation)]
            else:
                random = check_random_state(self.random_state)
                self.cv_splits_ = read_splits(self.cv, codes, random, penalized_lda_folds)
                trials = [self._fold_trial(matrix, codes, split) for split in self.cv_splits_]
            errors, nonzero = np.stack(trials, axis=1)
            self._fit_at(self._choose(errors, nonzero), matrix, codes, moments, fold)
        return self

    def _grid(self) -> Floats:
        if self.alphas is None:
            rows, _ = principal_rows(self._standardised.between)
            return np.linspace(0, largest_alpha(rows[0]), _GRID_SIZE, endpoint=False)
        return read_alphas(self.alphas)

    def _fold_trial(self, X: Floats, codes: Ints, split: Split) -> Ints:
        train, test = split
        training = Standardised.of(Moments.of(X[train], codes[train], (len(self.classes_),)))
        return self._trial(training, X[test], codes[test])

    def _trial(self, training: Standardised, X_held: Floats, codes_held: Ints) -> Ints:
        """The errors and the columns in use, each as directions × alphas."""
        between = np.repeat(training.between[None], len(self.alphas_), axis=0)
        vectors = self._directions(between, self.alphas_).vectors
        projected = training.project(X_held, np.hstack(list(vectors)))
        projected = projected.reshape(len(X_held), len(self.alphas_), -1).swapaxes(0, 1)
        errors = [
            training.class_scores(projected[..., :k], vectors[..., :k]).argmax(-1) != codes_held
            for k in range(1, self.n_components_ + 1)
        ]
        in_use = np.logical_or.accumulate(np.moveaxis(vectors, -1, 0) != 0)
        return np.stack([np.sum(errors, axis=-1), in_use.sum(axis=-1)])

    def _choose(self, errors: Ints, nonzero: Ints) -> float:
        """Record the results (folds × directions × alphas), and return the best alpha."""
        n_folds, n_directions, n_alphas = errors.shape
        tried = np.arange(n_directions) if self.n_components is None else [n_directions - 1]
        errors, nonzero = errors[:, tried], nonzero[:, tried]
        mean = errors.mean(axis=0)
        standard_error = errors.std(axis=0) / np.sqrt(max(n_folds - 1, 1))
        self.cv_results_ = pd.DataFrame(
            {
                "n_components": np.repeat(tried, n_alphas) + 1,
                "alpha": np.tile(self.alphas_, len(tried)),
                "errors": mean.ravel(),
                "standard_error": standard_error.ravel(),
                "nonzero": nonzero.mean(axis=0).ravel(),
            }
        )
        best, best_alpha = np.unravel_index(mean.argmin(), mean.shape)
        self.n_components_ = int(tried[best]) + 1
        self.cv_errors_, self.cv_nonzero_ = mean[best], nonzero[:, best].mean(axis=0)
        is_close = self.cv_errors_ <= mean.min() + standard_error[best, best_alpha]
        self.alpha_1se_ = float(self.alphas_[is_close].max())
        return float(self.alphas_[self.cv_errors_ == mean.min()].mean())
