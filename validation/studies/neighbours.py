"""k-nn, with one neighbour search in each fold serving every k."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors


class TunedNeighbours(ClassifierMixin, BaseEstimator):
    """Two classes; k by tenfold cross-validation. A coin decides a tied vote, as in R's knn."""

    def __init__(self, largest_k=20, random_state=None):
        self.largest_k = largest_k
        self.random_state = random_state

    def fit(self, X, y):
        self.classes_, y = np.unique(y, return_inverse=True)
        errors = 0
        for train, held in KFold(10, shuffle=True, random_state=self.random_state).split(X):
            errors += (self._votes(X[train], y[train], X[held]) != y[held, None]).sum(axis=0)
        self.k_, self._training = errors.argmin() + 1, (X, y)
        return self

    def predict(self, X):
        return self.classes_[self._votes(*self._training, X)[:, self.k_ - 1]]

    def _votes(self, X, y, X_new):
        """New rows × k: the class that wins."""
        search = NearestNeighbors(n_neighbors=min(self.largest_k, len(X)), algorithm="brute")
        nearest = search.fit(X).kneighbors(X_new, return_distance=False)
        lead = (2 * y[nearest] - 1).cumsum(axis=1)
        coin = np.random.default_rng(self.random_state).uniform(-0.5, 0.5, lead.shape)
        return (lead + coin > 0).astype(int)
