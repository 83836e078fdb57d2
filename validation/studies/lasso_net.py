"""LassoNet, from the lassonet package, with its network chosen by cross-validation too."""

from itertools import product

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class TunedLassoNet(ClassifierMixin, BaseEstimator):
    """`bounds` are the values of M. The path of penalties has a `start`, and grows by `step`."""

    libraries = ("lassonet", "torch")  # their versions are part of the cache's key

    def __init__(self, widths, bounds, dropouts, start="auto", step=1.02, random_state=None):
        self.widths = widths
        self.bounds = bounds
        self.dropouts = dropouts
        self.start = start
        self.step = step
        self.random_state = random_state

    def fit(self, X, y):
        from lassonet import LassoNetClassifierCV  # optional, and slow to import

        self.classes_, y = np.unique(y, return_inverse=True)
        networks = (
            LassoNetClassifierCV(
                hidden_dims=(width,),
                M=bound,
                dropout=dropout,
                lambda_start=self.start,
                path_multiplier=self.step,
                device="cpu",
                verbose=0,
                random_state=self.random_state,
                torch_seed=self.random_state,
            ).fit(X, y)
            for width, bound, dropout in product(self.widths, self.bounds, self.dropouts)
        )
        self.network_ = max(networks, key=lambda network: network.best_cv_score_)
        return self

    def predict(self, X):
        return self.classes_[self.network_.predict(X)]
