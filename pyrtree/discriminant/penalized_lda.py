"""Penalized LDA at one penalty, as penalizedLDA::PenalizedLDA."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from pyrtree.arrays import Floats, Ints, Segments, divide, project, softmax
from pyrtree.base import Classifier
from pyrtree.discriminant.gaussian import log_priors
from pyrtree.discriminant.moments import Moments
from pyrtree.discriminant.penalized import Directions, sparse_directions
from pyrtree.discriminant.projection import (
    Projector,
    centroid_scores,
    check_n_components,
    direction_signs,
)
from pyrtree.discriminant.temperature import fit_temperature
from pyrtree.inputs.folds import deal_folds
from pyrtree.inputs.groups import read_groups
from pyrtree.inputs.table import Table

_TEMPERATURE_FOLDS = 3


@dataclass(frozen=True)
class Standardised:
    """All that penalized LDA needs to know of a set of training rows."""

    priors: Floats
    centre: Floats
    scale: Floats  # the standard deviation within classes; 0 for a constant column
    class_means: Floats  # standardised

    @classmethod
    def of(cls, by_class: Moments) -> "Standardised":
        priors = by_class.count[:, 0] / by_class.count.sum()
        centre, scale = priors @ by_class.mean, by_class.within_sd()
        return cls(priors, centre, scale, divide(by_class.mean - centre, scale))

    @property
    def between(self) -> Floats:
        return np.sqrt(self.priors)[:, None] * self.class_means

    def project(self, X: Floats, vectors: Floats) -> Floats:
        return project(X, self.centre, divide(vectors, self.scale[:, None]))

    def class_scores(self, projected: Floats, vectors: Floats) -> Floats:
        """R's discriminant rule, whose largest score wins. Both arguments may be stacks."""
        return centroid_scores(projected, self.class_means @ vectors) + log_priors(self.priors)


class PenalizedDiscriminant(Projector, Classifier):
    """The model that PenalizedLDA and PenalizedLDACV both end with."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [Interval(Integral, 1, None, closed="left"), None],
        "fused_alpha": [Interval(Real, 0, None, closed="left"), None],
        "blocks": "no_validation",
    }
    n_components: int | None
    fused_alpha: float | None
    blocks: Any

    def transform(self, X: Any) -> Floats:
        """R's ``xteproj``: the standardised rows times `scalings_`."""
        matrix = self._matrix(X)
        return self._standardised.project(matrix, self.scalings_)

    def predict_proba(self, X: Any) -> Floats:
        """The softmax of R's discriminant scores over `temperature_`, rows × `classes_`."""
        matrix = self._matrix(X)
        projected = self._standardised.project(matrix, self.scalings_)
        scores = self._standardised.class_scores(projected, self.scalings_)
        return softmax(scores / self.temperature_)

    def _prepare(self, table: Table, codes: Ints) -> tuple[Floats, Moments, Ints]:
        """The training matrix, its moments by class and temperature fold, and those folds."""
        X = self._learn_design(table, baseline=False)
        n_classes = len(self.classes_)
        self.n_components_ = check_n_components(self.n_components, n_classes, X.shape[1])
        fold = deal_folds(codes, _TEMPERATURE_FOLDS, np.arange(len(codes)))
        moments = Moments.of(X, codes * _TEMPERATURE_FOLDS + fold, (n_classes, _TEMPERATURE_FOLDS))
        self._standardised = Standardised.of(moments.pooled(axis=1))
        self.priors_, self.centre_ = self._standardised.priors, self._standardised.centre
        self.scale_ = self._standardised.scale
        self.blocks_ = self._read_blocks(table)
        return X, moments, fold

    def _read_blocks(self, table: Table) -> Ints:
        """The block of each column of the design."""
        block = np.zeros(table.header.n_columns, dtype=np.intp)
        if self.blocks is not None:
            if self.fused_alpha is None:
                raise ValueError("blocks says which columns to fuse, so it needs a fused_alpha.")
            blocks = read_groups(self.blocks, table.header, "blocks")
            if not np.array_equal(np.sort(blocks.members), np.arange(len(block))):
                raise ValueError("blocks must put each column in exactly one block.")
            block[blocks.members] = Segments(blocks.sizes).spread(np.arange(len(blocks.sizes)))
        return block[self.design_.source]

    def _directions(self, between: Floats, alphas: Floats) -> Directions:
        """Solve a stack of problems. Fusion runs along each block, past constant columns."""
        varying = np.flatnonzero(self.scale_)
        if not self.fused_alpha or not varying.size:
            return sparse_directions(between, alphas, self.n_components_)
        order = varying[self.blocks_[varying].argsort(kind="stable")]
        fusion = self.fused_alpha * (np.diff(self.blocks_[order], prepend=-1) == 0)
        found = sparse_directions(between[..., order], alphas, self.n_components_, fusion)
        vectors = np.zeros((len(alphas), len(self.scale_), self.n_components_))
        vectors[:, order] = found.vectors
        return Directions(vectors, found.objectives)

    def _fit_at(self, alpha: float, X: Floats, codes: Ints, moments: Moments, fold: Ints) -> None:
        """Fit all the rows and, in the same batch, the parts that calibrate the probabilities."""
        training = moments.without_each_fold()
        parts = [Standardised.of(training[:, k]) for k in range(_TEMPERATURE_FOLDS)]
        between = np.stack([part.between for part in (self._standardised, *parts)])
        found = self._directions(between, np.full(len(between), alpha))

        self.alpha_ = alpha
        vectors = found.vectors[0]
        self.scalings_ = vectors * direction_signs(self._standardised.class_means @ vectors) + 0.0
        self.objectives_ = [steps[~np.isnan(steps)] for steps in found.objectives[0]]
        self.n_iter_ = np.array([len(steps) - 1 for steps in self.objectives_])

        scores = np.empty((len(X), len(self.classes_)))
        for k, (part, vectors) in enumerate(zip(parts, found.vectors[1:], strict=True)):
            scores[fold == k] = part.class_scores(part.project(X[fold == k], vectors), vectors)
        self.temperature_ = 1.0  # without a direction, the scores are just the log priors
        if self.scalings_.any():
            # Ignoring correlation overstates the scores at most by the number of columns.
            hottest = 100 * np.count_nonzero(self.scale_)
            self.temperature_ = fit_temperature(scores, codes, float(hottest))


class PenalizedLDA(PenalizedDiscriminant):
    """Penalized LDA with the numbers of R's ``penalizedLDA::PenalizedLDA``.

    R's ``lambda`` is `alpha`, ``lambda2`` is `fused_alpha`, ``K`` is `n_components` and ``chrom``
    is `blocks`.

    Columns are standardised by their standard deviation within the classes (divisor n), and their
    correlation is ignored. Each direction β, of unit length, maximises the between-class variance
    less d·(alpha·‖β‖₁ + fused_alpha·Σ|β_j − β_{j−1}|), where d is the largest such variance. A row
    goes to the nearest projected class mean, allowing for the priors; a tie goes to the first
    class. A constant column gets coefficient 0, where R stops.

    R gives no probabilities. `predict_proba` divides R's scores by one temperature, fitted to
    scores that were held out in 3 folds, so the labels stay R's.

    Parameters
    ----------
    alpha : float, optional
        The lasso penalty; 0 gives diagonal LDA. Default: 1 / √(number of columns), which gives
        about 4 in 10 pure noise columns a zero coefficient, and never all the columns.
    n_components : int, optional
        The number of directions. Default: all, one fewer than the classes (R's default is 2).
    fused_alpha : float, optional
        The penalty on differences between neighbouring columns, R's ``type="ordered"``.
    blocks : one label per column, or dict of columns, optional
        Columns are fused only with their neighbours in the same block.

    Attributes
    ----------
    classes_, priors_ : arrays, one entry for each class
    scalings_ : array, columns × directions
        R's ``discrim``, up to sign, on the standardised scale. A factor has a dummy for each
        level, or one for two levels. See also `coefficients`.
    centre_, scale_ : arrays, one entry for each column
        The mean, and R's ``wcsd.x``.
    alpha_, n_components_, temperature_ : numbers
    objectives_, n_iter_ : one entry for each direction
        R's ``crits``, and the number of updates.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **PenalizedDiscriminant._parameter_constraints,
        "alpha": [Interval(Real, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        alpha: float | None = None,
        *,
        n_components: int | None = None,
        fused_alpha: float | None = None,
        blocks: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any) -> Self:
        """Find the directions from the rows of X and their classes y."""
        with self._fitting(X, y) as (table, codes):
            matrix, moments, fold = self._prepare(table, codes)
            default = 1 / np.sqrt(np.count_nonzero(self.scale_) or 1)
            alpha = default if self.alpha is None else self.alpha
            self._fit_at(float(alpha), matrix, codes, moments, fold)
        return self
