"""Witten and Tibshirani's (2011) penalized discriminant directions, many problems at a time."""

from dataclasses import dataclass

import numpy as np

from pyrtree.arrays import Floats, Segments, divide
from pyrtree.discriminant.fused import fuse

# penalizedLDA's stopping rule. Running on to convergence would give other numbers than R's.
_MIN_UPDATES, _MAX_UPDATES, _RELATIVE_CHANGE, _SMALL_OBJECTIVE = 3, 20, 1e-6, 1e-3
_RANK_TOLERANCE = 1e-10
_VANISHED = 1e-14  # what round-off leaves of a β that lies exactly on the threshold
_NOTHING_LEFT = 1e-16  # of the between-class variance; round-off would decide a direction in less


def sparse_direction(
    between: Floats,
    problems: Segments,
    strength: Floats,
    alpha: Floats,
    fusion: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Maximise d·(‖Aβ‖² − α‖β‖₁ − Σ_j fusion_j·|β_j − β_{j−1}|) over ‖β‖ ≤ 1, for each problem.

    The problems lie side by side along the last axis, so their sizes may differ. A, `between`,
    has orthogonal rows, and the first is the unit vector to start from. d is `strength`.

    Returns the directions side by side, and the objective at the start and after each update
    (steps × problems), which is NaN once a problem has stopped.
    """
    directions = np.zeros(between.shape[1])
    objectives = np.full((_MAX_UPDATES + 1, len(problems)), np.nan)
    running, places = np.arange(len(problems)), np.arange(len(directions))
    threshold = problems.spread(alpha / 2)
    beta, previous = between[0], np.zeros(len(problems))
    for n_updates in range(_MAX_UPDATES + 1):
        # β is left unnormalised: it is cheaper to scale the sums over it.
        length = np.sqrt(problems.sum(beta * beta))
        length[length < _VANISHED] = 0
        scale = divide(length > 0, length)
        loadings = problems.sum(between * beta) * scale
        penalty = alpha * problems.sum(np.abs(beta))
        if fusion is not None:
            penalty += problems.sum(fusion * np.abs(np.diff(beta, prepend=0)))
        objective = strength * (np.square(loadings).sum(axis=0) - penalty * scale)
        objectives[n_updates, running] = objective

        if n_updates >= _MIN_UPDATES:
            change = np.abs(objective - previous) / np.maximum(objective, _SMALL_OBJECTIVE)
            stops = (length == 0) | (change <= _RELATIVE_CHANGE) | (n_updates == _MAX_UPDATES)
            directions[places] = beta * problems.spread(scale)
        else:
            stops = length == 0
        if stops.all():
            break
        if stops.any():
            goes_on, kept = np.flatnonzero(~stops), np.flatnonzero(problems.spread(~stops))
            running, strength, alpha = running[goes_on], strength[goes_on], alpha[goes_on]
            objective, loadings = objective[goes_on], loadings[:, goes_on]
            places, threshold, between = places[kept], threshold[kept], between.take(kept, axis=1)
            fusion = None if fusion is None else fusion[kept]
            problems = Segments(problems.sizes[goes_on])

        previous = objective
        beta = np.einsum("ij,ij->j", between, problems.spread(loadings))
        if fusion is not None:
            beta = fuse(beta, fusion / 2)
        beta -= np.minimum(np.maximum(beta, -threshold), threshold)
    return directions, objectives


@dataclass(frozen=True)
class Directions:
    vectors: Floats  # problems × columns × directions
    objectives: Floats  # problems × directions × steps


def sparse_directions(
    between: Floats, alpha: Floats, n_directions: int, fusion: Floats | None = None
) -> Directions:
    """Successive directions of a stack of problems.

    `between` is problems × classes × columns: the standardised class means, each times the root
    of its class's share.
    """
    n_problems, _, n_columns = between.shape
    problems = Segments(np.full(n_problems, n_columns))
    fusion = None if fusion is None else np.tile(fusion, n_problems)
    vectors = np.zeros((n_problems, n_columns, n_directions))
    objectives = np.empty((n_problems, n_directions, _MAX_UPDATES + 1))
    negligible = _NOTHING_LEFT * np.einsum("ijk,ijk->i", between, between)
    for k in range(n_directions):
        rows, strength = principal_rows(_deflated(between, vectors[..., :k]) if k else between)
        rows[strength <= negligible] = 0
        side_by_side = rows.swapaxes(0, 1).reshape(rows.shape[1], -1)
        found, history = sparse_direction(side_by_side, problems, strength, alpha, fusion)
        vectors[..., k], objectives[:, k] = found.reshape(n_problems, n_columns), history.T
    return Directions(vectors, objectives)


def principal_rows(between: Floats) -> tuple[Floats, Floats]:
    """Rotate each matrix to orthogonal rows, longest first, and scale that one to unit length.

    Also returns its squared length. The last row is dropped: centred class means leave it zero.
    """
    variances, rotation = np.linalg.eigh(between @ between.swapaxes(-1, -2))
    strength = np.maximum(variances[..., -1], 0)
    leading = divide(rotation[..., :0:-1], np.sqrt(strength)[..., None, None])
    return leading.swapaxes(-1, -2) @ between, strength


def _deflated(between: Floats, found: Floats) -> Floats:
    """Remove the contrasts between classes that the directions found so far account for."""
    contrasts, sizes, _ = np.linalg.svd(between @ found, full_matrices=False)
    contrasts = contrasts * (sizes > _RANK_TOLERANCE)[:, None, :]
    return between - contrasts @ (contrasts.swapaxes(-1, -2) @ between)


def largest_alpha(direction: Floats) -> float:
    """About the largest α that leaves any of this unpenalized direction u; exact for two classes.

    A solution is β ∝ soft(u, t) with α = 2t·(u·β), so this is the maximum of that over t.
    """
    size = np.sort(np.abs(direction))[::-1]
    threshold = np.linspace(0, size[0], 200, endpoint=False)
    n_kept = np.searchsorted(-size, -threshold)
    total, squares = size.cumsum()[n_kept - 1], np.square(size).cumsum()[n_kept - 1]
    squared_length = squares - 2 * threshold * total + n_kept * threshold**2
    alignment = divide(squares - threshold * total, np.sqrt(np.maximum(squared_length, 0)))
    return float((2 * threshold * alignment).max())
