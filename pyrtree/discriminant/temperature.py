"""One number that turns a classifier's scores into honest probabilities."""

import numpy as np
from scipy import optimize

from pyrtree.arrays import Floats, Ints, softmax

_LOG_RANGE = (np.log(1e-3), np.log(1e6))  # of the typical log-odds, after dividing


def fit_temperature(scores: Floats, codes: Ints) -> float:
    """The T > 0 for which softmax(scores / T) best predicts these held-out rows' classes.

    The likelihood counts one more row, whose class is drawn at random. Otherwise T would fall to
    0 whenever all the rows happen to be classified correctly.
    """
    if not np.isfinite(scores).all():  # a class of one row is unknown when that row is held out
        is_known = np.isfinite(scores)
        lowest = scores.min(axis=1, where=is_known, initial=np.inf, keepdims=True)
        judged = is_known[np.arange(len(codes)), codes]
        scores, codes = np.maximum(scores, lowest)[judged], codes[judged]
    n_rows = len(codes)
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = np.abs(scores).mean() if n_rows else 0.0
    if spread == 0:
        return 1.0
    scores = np.asfortranarray(scores / spread)
    observed = scores[np.arange(n_rows), codes].sum() / (n_rows + 1)

    def slope(log_sharpness: float) -> float:
        """Of the loss, which is convex in 1 / T."""
        expected = np.einsum("ij,ij->", softmax(scores * np.exp(log_sharpness)), scores)
        return expected / n_rows - observed

    flattest, sharpest = _LOG_RANGE
    if slope(flattest) >= 0:  # no better than chance
        return float(spread / np.exp(flattest))
    if slope(sharpest) <= 0:
        return float(spread / np.exp(sharpest))
    return float(spread / np.exp(optimize.brentq(slope, flattest, sharpest)))
