"""One number that turns a classifier's scores into honest probabilities."""

import numpy as np
from scipy.special import log_softmax

from pyrtree.arrays import Floats, Ints, Segments, divide

_COLDEST = 0.01
_ENOUGH_ROWS = 2000  # to estimate one number
_GRID_SIZE, _N_GRIDS = 17, 3
_CAUTION = 0.25  # the log likelihood that it must gain to divide the temperature by e


def held_out_sample(codes: Ints) -> tuple[Ints, Floats]:
    """As many of the rows as are worth scoring, and how many each stands for.

    The classes are in proportion, but a rare one gets more than its share.
    """
    if len(codes) <= _ENOUGH_ROWS:
        return np.arange(len(codes)), np.ones(len(codes))
    counts = np.bincount(codes)
    least = max(_ENOUGH_ROWS // (4 * len(counts)), 5)
    wanted = np.minimum(counts, np.maximum(counts * _ENOUGH_ROWS // len(codes), least))
    steps = divide(counts, wanted).repeat(wanted)
    places = Segments(counts).starts.repeat(wanted) + (Segments(wanted).places - 1) * steps
    return codes.argsort(kind="stable")[places.astype(np.intp)], steps


def log_losses(scores: Floats, codes: Ints) -> Floats:
    """Each row's, when the probabilities are the softmax of its scores."""
    return -np.take_along_axis(log_softmax(scores, axis=1), codes[:, None], axis=1)[:, 0]


def fit_temperature(
    scores: Floats,
    codes: Ints,
    hottest: float,
    log_priors: Floats | None = None,
    weights: Floats | None = None,
) -> float:
    """The T for which softmax(scores / T + log_priors) best predicts these held-out rows' classes.

    One row in n + 1 is taken to have its class by chance, so no outlier, however extreme its
    score, can flatten the probabilities of the others. A slight preference for a higher T keeps
    it from 0 when all the rows happen to be classified correctly.
    """
    if weights is None:
        rows, weights = held_out_sample(codes)
        scores, codes = scores[rows], codes[rows]
    n_rows, n_classes = scores.shape
    behind = np.ascontiguousarray(scores.T) - scores.max(axis=1)

    low, high = np.log(_COLDEST), np.log(hottest)
    for _ in range(_N_GRIDS):  # the loss can have several minima, so search it, ever more finely
        grid = low + (high - low) * np.arange(_GRID_SIZE) / (_GRID_SIZE - 1)
        odds = np.exp(behind * np.exp(-grid)[:, None, None])
        if log_priors is not None:
            odds *= np.exp(log_priors)[:, None]
        right = odds[:, codes, np.arange(n_rows)] / odds.sum(axis=1)
        best = np.argmax(np.log(weights.sum() * right + 1 / n_classes) @ weights + _CAUTION * grid)
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, _GRID_SIZE - 1)]
    return float(np.exp(grid[best]))
