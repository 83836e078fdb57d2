"""Split rules: each gives every group of every node in a batch a linear score."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.base import clone

from pyrtree.arrays import Bools, Floats, Ints, Segments, divide
from pyrtree.discriminant.moments import Moments
from pyrtree.discriminant.penalized import sparse_direction
from pyrtree.discriminant.whitening import whitening
from pyrtree.inputs.folds import deal_folds
from pyrtree.trees.impurity import Impurity, is_best
from pyrtree.trees.nodes import Contrast, Nodes

ALPHA_GRID = np.array([1e-4, 1e-3, 0.01, 0.1, 1, 10])
INNER_FOLDS = 3
COLLINEAR = 1e-4  # MASS::lda's tol


@dataclass(frozen=True)
class Hyperplanes:
    """score = intercept + Σ coefficient · (value − the node's mean), over a group's columns."""

    coefficients: Floats  # nodes × columns
    intercepts: Floats  # nodes × groups
    alphas: Floats | float = np.nan  # the penalty behind each score, if there is one


class Rule(Protocol):
    def __call__(self, nodes: Nodes) -> Hyperplanes: ...


class Splitter(Protocol):
    """A user's own split rule: any linear two-class classifier in scikit-learn's style.

    `fit` gets one group's columns on one node's rows, centred and with no value missing, and y of
    0s and 1s. It sets ``coef_`` and ``intercept_``. With `class_weight` it must also accept
    ``sample_weight``.
    """

    def fit(self, X: Any, y: Any) -> Any: ...


def _bayes_intercepts(coefficients: Floats, contrast: Contrast, groups: Segments) -> Floats:
    """Half-way between the means of the two sides, the score is their log prior odds."""
    return contrast.log_prior_odds - groups.sum(coefficients * contrast.midpoint)


def diagonal_lda(nodes: Nodes) -> Hyperplanes:
    """LDA that ignores the correlation between columns."""
    coefficients = divide(nodes.contrast.difference, np.square(nodes.contrast.sd))
    return Hyperplanes(coefficients, _bayes_intercepts(coefficients, nodes.contrast, nodes.groups))


def lda(nodes: Nodes) -> Hyperplanes:
    """MASS's LDA, with a pseudo-inverse where the pooled covariance is singular."""
    contrast, n_rows = nodes.contrast, nodes.spans.sizes[:, None]
    # Scaled by sd with divisor n − 1, for a covariance with divisor n − 2.
    inverse_sd = divide(contrast.difference != 0, contrast.sd) * np.sqrt((n_rows - 1) / n_rows)
    shrink = inverse_sd / np.sqrt(np.maximum(n_rows - 2, 1))
    side_means = contrast.moments.mean - nodes.centres
    own_mean = np.where(nodes.groups.spread(nodes.is_yes_class), side_means[1], side_means[0])
    own_mean = own_mean.reshape(-1, own_mean.shape[-1])
    difference = contrast.difference * inverse_sd

    solution = np.zeros_like(difference)
    for _, columns, is_column in nodes.groups.stacks():
        values, means = nodes.values.take(columns, axis=1), own_mean.take(columns, axis=1)
        for alike, rows, is_row in nodes.spans.stacks():
            places = alike[:, None, None], columns
            residuals = values.take(rows, axis=0)
            residuals -= means.take(nodes.cell[rows], axis=0)
            residuals *= (shrink[places] * is_column)[:, None]
            residuals[~is_row] = 0
            solved = _solve(residuals.swapaxes(1, 2), difference[places] * is_column)
            solution[alike[:, None], columns[is_column]] = solved[:, is_column]
    coefficients = solution * inverse_sd
    return Hyperplanes(coefficients, _bayes_intercepts(coefficients, contrast, nodes.groups))


def _solve(residuals: Floats, difference: Floats) -> Floats:
    """(EᵀE)⁺ δ for a stack of residual matrices E."""
    n_rows, n_columns = residuals.shape[-2:]
    gram = residuals.swapaxes(-1, -2) @ residuals if n_rows > n_columns else None
    axes = whitening(gram, lambda: residuals, COLLINEAR)
    return np.einsum("...jk,...k->...j", axes, np.einsum("...jk,...j->...k", axes, difference))


@dataclass(frozen=True)
class PenalizedLDARule:
    """Penalized LDA with one direction. Without an `alpha`, each node tunes one for each group."""

    alpha: float | None
    impurity: Impurity
    rank: Ints  # a random order of the training rows, in which each node deals its folds

    def __call__(self, nodes: Nodes) -> Hyperplanes:
        shape = len(nodes), len(nodes.groups)
        alphas = self._tune(nodes) if self.alpha is None else np.full(shape, float(self.alpha))
        coefficients, intercepts = _penalized(nodes.contrast, nodes.groups, alphas)
        return Hyperplanes(coefficients, intercepts, alphas)

    def _tune(self, nodes: Nodes) -> Floats:
        """The mean of the grid values whose out-of-fold sides gain most; 0 if none gains."""
        n_classes, n_nodes = nodes.shape
        dealt = deal_folds(nodes.node * n_classes + nodes.codes, INNER_FOLDS, self.rank[nodes.rows])
        fold = (dealt - nodes.spans.starts[nodes.node]) % INNER_FOLDS  # each node deals afresh
        owner = fold * n_nodes + nodes.node
        cell = nodes.codes * (INNER_FOLDS * n_nodes) + owner
        by_fold = Moments.of(nodes.values, cell, (n_classes, INNER_FOLDS, n_nodes))
        training = nodes.contrast_of(by_fold.without_each_fold(), centres=0.0)

        grid = ALPHA_GRID[:, None, None, None]
        coefficients, intercepts = (
            by_alpha.reshape(len(grid), INNER_FOLDS * n_nodes, -1).transpose(1, 2, 0)
            for by_alpha in _penalized(training, nodes.groups, grid)
        )
        yes_counts = nodes.count(nodes.says_yes(coefficients, intercepts, owner))
        best = is_best(self.impurity.gain(nodes.counts[..., None], yes_counts))
        return divide(best @ ALPHA_GRID, best.sum(axis=-1))


def _penalized(contrast: Contrast, groups: Segments, alphas: Floats) -> tuple[Floats, Floats]:
    """Coefficients and intercepts. `alphas` broadcasts against the contrast's groups."""
    standardised = divide(contrast.difference, contrast.sd)
    squared_distance = groups.sum(np.square(standardised))
    start = divide(standardised, groups.spread(np.sqrt(squared_distance)))
    counts = np.broadcast_to(contrast.moments.count, contrast.moments.mean.shape)
    no, yes = counts[..., groups.starts]
    strength, alphas = np.broadcast_arrays(squared_distance * no * yes / (no + yes) ** 2, alphas)

    shape = (*strength.shape[:-1], start.shape[-1])
    problems = groups.tiled(strength.size // len(groups))
    between = np.broadcast_to(start, shape).reshape(1, -1)
    directions, _ = sparse_direction(between, problems, strength.ravel(), alphas.ravel())
    directions = directions.reshape(shape)
    separation = groups.spread(groups.sum(directions * standardised))
    coefficients = divide(directions * separation, contrast.sd)
    return coefficients, _bayes_intercepts(coefficients, contrast, groups)


@dataclass(frozen=True)
class UserRule:
    """Fits a fresh copy of a `Splitter` to each group of each node."""

    splitter: Splitter

    def __call__(self, nodes: Nodes) -> Hyperplanes:
        coefficients = np.zeros_like(nodes.centres)
        intercepts = nodes.contrast.log_prior_odds.copy()
        weights = nodes.data.class_weights
        # Columns with equal means stay in: a user's rule may look at more than the means.
        varies = (nodes.contrast.sd > 0) & nodes.contrast.moments.count.all(axis=0)
        for node, group in np.argwhere(nodes.groups.sum(varies)):
            rows, span = nodes.spans[node], nodes.groups[group]
            columns = span.start + np.flatnonzero(varies[node, span])
            sides = nodes.is_yes_class[nodes.codes[rows], node, group].astype(int)
            extra = {} if (weights == 1).all() else {"sample_weight": weights[nodes.codes[rows]]}
            fitted = clone(self.splitter, safe=False)
            fitted.fit(nodes.values[rows, columns], sides, **extra)
            coefficients[node, columns], intercepts[node, group] = _linear(fitted, len(columns))
        return Hyperplanes(coefficients, intercepts)


def _linear(fitted: Any, n_columns: int) -> tuple[Floats, float]:
    coefficients = np.ravel(getattr(fitted, "coef_", [])).astype(np.float64)
    intercept = np.ravel(getattr(fitted, "intercept_", [])).astype(np.float64)
    is_whole = len(coefficients) == n_columns and len(intercept) == 1
    if not (is_whole and np.isfinite(coefficients).all() and np.isfinite(intercept).all()):
        raise ValueError(
            f"The splitter {type(fitted).__name__} must set coef_ to one finite number for each "
            f"column, here {n_columns}, and intercept_ to one more. The built-in splitters go by "
            "name: 'diagonal', 'lda' or 'penalized'."
        )
    return coefficients, intercept[0]


def with_perfect_separators(planes: Hyperplanes, nodes: Nodes) -> tuple[Hyperplanes, Bools]:
    """Where one input column alone tells the two sides apart, its group splits on that column.

    That is a number that is constant on each side, or a factor with each level on one side only.
    Neither has any variance to divide by. Also returns those groups, as nodes × groups.
    """
    contrast, variables, groups = nodes.contrast, nodes.data.variables, nodes.groups
    gap = contrast.difference
    variance = contrast.moments.squares.sum(axis=0) / nodes.spans.sizes[:, None]
    is_flat = (variance <= np.square(nodes.noise)) & (gap != 0)
    weights = divide(is_flat, gap)
    if (is_factor := variables.sizes > 1).any():
        is_disjoint = is_factor & (variables.sum(np.abs(gap)) > 2 - 1e-12)
        weights = np.where(variables.spread(is_disjoint), np.sign(gap), weights)
    separates = groups.sum(weights != 0) > 0
    if not separates.any():
        return planes, separates
    coefficients = np.where(groups.spread(separates), weights, planes.coefficients)
    intercepts = np.where(separates, -groups.sum(weights * contrast.midpoint), planes.intercepts)
    return Hyperplanes(coefficients, intercepts, planes.alphas), separates
