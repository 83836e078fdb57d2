"""LOG2-step: R's ``step(glm(y ~ .^2, binomial), k = log(n))``, which scikit-learn lacks."""

from itertools import combinations

import numpy as np
from scipy.linalg.lapack import dgels
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

# glm's defaults. Where the classes can be separated, they decide which term goes.
MAX_ITERATIONS, TOLERANCE, SUREST_LOG_ODDS = 25, 1e-8, 30


class StepwiseLogistic(ClassifierMixin, BaseEstimator):
    """Start from all columns and their pairwise products, and drop terms while the BIC falls.

    A column stays for as long as one of its products does. `terms_` lists what is left, each term
    as a tuple of columns; the intercept is the empty one.
    """

    def fit(self, X, y):
        X = np.asarray(X, dtype=float)
        self.classes_, y = np.unique(y, return_inverse=True)
        terms = [term for order in (0, 1, 2) for term in combinations(range(X.shape[1]), order)]
        terms = without_aliases(X, terms)
        design = design_matrix(X, terms)
        self.coef_, deviance = fit_logistic(design, y)
        while candidates := droppable(terms):
            fits = {k: fit_logistic(np.delete(design, k, axis=1), y) for k in candidates}
            weakest = min(fits, key=lambda k: fits[k][1])
            if fits[weakest][1] - deviance >= np.log(len(y)):
                break
            self.coef_, deviance = fits[weakest]
            design = np.delete(design, weakest, axis=1)
            del terms[weakest]
        self.terms_, self.deviance_ = terms, deviance
        return self

    def predict(self, X):
        log_odds = design_matrix(np.asarray(X, dtype=float), self.terms_) @ self.coef_
        return self.classes_[(log_odds > 0).astype(int)]


def design_matrix(X, terms):
    return np.array([X[:, list(term)].prod(axis=1) for term in terms]).T


def without_aliases(X, terms):
    """Leave out each term that is a combination of earlier ones, such as an all-zero product."""
    design, kept = design_matrix(X, terms), []
    design /= np.linalg.norm(design, axis=0).clip(min=1e-300)
    for k in range(len(terms)):
        if np.linalg.matrix_rank(design[:, [*kept, k]], tol=1e-9) > len(kept):
            kept.append(k)
    return [terms[k] for k in kept]


def droppable(terms):
    in_products = {column for term in terms if len(term) == 2 for column in term}
    return [
        k
        for k, term in enumerate(terms)
        if len(term) == 2 or (len(term) == 1 and term[0] not in in_products)
    ]


def fit_logistic(design, y):
    """The coefficients and the deviance, by reweighted least squares from glm's start."""
    sign = 2.0 * y - 1
    margin, deviance = np.full(len(y), np.log(3)), 2 * len(y) * np.log(4 / 3)
    right, wrong = expit(margin), expit(-margin)  # the probabilities of the two labels
    for _ in range(MAX_ITERATIONS):
        root_weight = np.sqrt(right * wrong)
        working_response = sign * (margin + 1 / right)
        solution = dgels(design * root_weight[:, None], working_response * root_weight)[1]
        coefficients = solution[: design.shape[1]]
        margin = sign * (design @ coefficients)
        # glm takes a probability beyond its bound for one machine epsilon from 0 or 1.
        is_sure = np.abs(margin) > SUREST_LOG_ODDS
        bounded = np.where(is_sure, np.sign(margin) * -np.log(np.finfo(float).eps), margin)
        right, wrong = expit(bounded), expit(-bounded)
        previous, deviance = deviance, -2 * np.log(right).sum()
        if abs(deviance - previous) < TOLERANCE * (deviance + 0.1):
            break
    return coefficients, deviance
