"""From the columns' terms in the log densities to probabilities that held-out rows bear out."""

import numpy as np
from scipy.optimize import minimize

from pyrtree.arrays import Floats, Ints, softmax
from pyrtree.discriminant.temperature import log_losses

_SPREAD = 0.4  # of a column's factor about the common one, as a share of it, before any data


def limited(terms: Floats, limit: float) -> Floats:
    """Classes × ...: each term less the best class's, and never much below −`limit`.

    Normal tails are thin, so that one odd value would otherwise outvote all the other columns.
    """
    with np.errstate(invalid="ignore"):
        odds = np.exp(terms - terms.max(axis=0))
    odds[np.isnan(odds)] = 1  # a value too far out to be scored says nothing
    return np.log((odds + np.exp(-limit)) / (1 + np.exp(-limit)))


def column_factors(evidence: Floats, codes: Ints, log_priors: Floats, common: float) -> Floats:
    """One non-negative factor for each node, by a logistic regression that leans to `common`.

    `evidence` is classes × nodes × rows. Columns that repeat each other, or that the normal
    distribution fits badly, get small factors.
    """
    evidence = common * (evidence - evidence.mean(axis=0))
    truth = np.eye(len(log_priors))[codes]

    def loss_and_gradient(relative: Floats) -> tuple[float, Floats]:
        scores, departure = (relative @ evidence).T + log_priors, (relative - 1) / _SPREAD
        gradient = (evidence @ (softmax(scores) - truth).T[..., None]).sum(axis=0)[:, 0]
        loss = log_losses(scores, codes).sum() + departure @ departure / 2
        return loss, gradient + departure / _SPREAD

    n_nodes = evidence.shape[1]
    bounds, options = [(0, None)] * n_nodes, {"ftol": 1e-12}
    fit = minimize(loss_and_gradient, np.ones(n_nodes), jac=True, bounds=bounds, options=options)
    return common * fit.x
