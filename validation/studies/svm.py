"""Support vector machines, with one kernel matrix serving every fold and cost."""

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.model_selection import KFold
from sklearn.svm import SVC


class TunedSVM(ClassifierMixin, BaseEstimator):
    """The kernel is (gamma·x'z + offset)^degree. The first of the best grid points wins."""

    def __init__(self, costs, gammas=(1,), degree=1, offset=0, n_folds=10, random_state=None):
        self.costs = costs
        self.gammas = gammas
        self.degree = degree
        self.offset = offset
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X, y):
        y = np.asarray(y)
        folds = list(KFold(self.n_folds, shuffle=True, random_state=self.random_state).split(X))
        errors = {}
        for gamma in self.gammas:
            kernel = polynomial_kernel(X, degree=self.degree, gamma=gamma, coef0=self.offset)
            for cost in self.costs:
                errors[gamma, cost] = sum(_errors(kernel, y, cost, *fold) for fold in folds)
        self.gamma_, self.cost_ = min(errors, key=errors.get)
        self.machine_ = SVC(
            C=self.cost_, kernel="poly", degree=self.degree, gamma=self.gamma_, coef0=self.offset
        ).fit(X, y)
        self.classes_ = self.machine_.classes_
        return self

    def predict(self, X):
        return self.machine_.predict(X)


def _errors(kernel, y, cost, train, held):
    # On a hundred rows, scikit-learn's checks take longer than its solver.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=cost, kernel="precomputed").fit(kernel[train][:, train], y[train])
    scores = kernel[held][:, train[machine.support_]] @ machine.dual_coef_[0] + machine.intercept_
    return (machine.classes_[(scores > 0).astype(int)] != y[held]).sum()
