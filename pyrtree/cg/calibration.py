"""From the columns' terms in the log densities to probabilities that held-out rows bear out."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from pyrtree.arrays import Floats, Ints

# Normal priors: a mean and a standard deviation.
_COMMON_FACTOR = 0.5, 2.0
_COLUMN_SPREAD = 0.4  # about the common factor, as a share of it
_OFFSET_SPREAD = 2.0
_ABSENT = 1e-100  # the weight of a class that has no rows


class Calibration(NamedTuple):
    """score = log prior + offset + Σ factor · term."""

    factors: Floats  # by term
    offsets: Floats  # by class; a small class's density is more blurred, which shifts all its terms
    losses: Floats  # by held-out row


def limited(terms: Floats, limit: float) -> Floats:
    """Classes × ...: each term less the best class's, and never much below −`limit`.

    Normal tails are thin, so that one odd value would otherwise outvote all the other columns.
    """
    with np.errstate(invalid="ignore"):
        odds = np.exp(terms - terms.max(axis=0))
    odds[np.isnan(odds)] = 1  # a value too far out to be scored says nothing
    return np.log((odds + np.exp(-limit)) / (1 + np.exp(-limit)))


def common_factor(evidence: Floats, codes: Ints, weights: Floats) -> Calibration:
    """One factor for all the columns. `evidence` is classes × columns × rows."""
    return _regress(evidence.sum(axis=1, keepdims=True), codes, weights, *_COMMON_FACTOR)


def column_factors(evidence: Floats, codes: Ints, weights: Floats, common: float) -> Calibration:
    """Columns that repeat each other, or that no normal distribution fits, get small factors."""
    return _regress(evidence, codes, weights, common, _COLUMN_SPREAD * common)


def _regress(
    evidence: Floats, codes: Ints, weights: Floats, mean: float, spread: float
) -> Calibration:
    """A logistic regression with non-negative slopes, in units of the priors' spreads.

    It takes the class shares of these rows, so that the offsets do not absorb them.
    """
    n_classes, n_terms, _ = evidence.shape
    log_priors = np.log(np.bincount(codes, weights, n_classes) + _ABSENT)
    evidence, truth = evidence - evidence.mean(axis=0), np.eye(n_classes)[:, codes]

    def at(departures: Floats) -> tuple[Calibration, Floats]:
        factors = mean + spread * departures[:n_terms]
        offsets = _OFFSET_SPREAD * departures[n_terms:]
        scores = factors @ evidence + (log_priors + offsets)[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        total = odds.sum(axis=0)
        losses = weights * (np.log(total) - (scores * truth).sum(axis=0))
        return Calibration(factors, offsets, losses), weights * (odds / total - truth)

    def loss_and_gradient(departures: Floats) -> tuple[float, Floats]:
        calibration, residuals = at(departures)
        by_term = spread * (evidence @ residuals[..., None]).sum(axis=0)[:, 0]
        gradient = np.concatenate([by_term, _OFFSET_SPREAD * residuals.sum(axis=1)])
        return calibration.losses.sum() + departures @ departures / 2, gradient + departures

    bounds = [(-mean / spread if spread else 0, None)] * n_terms + [(None, None)] * n_classes
    start, options = np.zeros(len(bounds)), {"ftol": 1e-12}
    return at(minimize(loss_and_gradient, start, jac=True, bounds=bounds, options=options).x)[0]
