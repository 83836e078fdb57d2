"""Random forests, with one forest for each mtry serving every number of trees."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier


class TunedForest(ClassifierMixin, BaseEstimator):
    """Two classes; randomForest's ntree and mtry are chosen by the out-of-bag error."""

    def __init__(self, ntrees, mtrys, random_state=None):
        self.ntrees = ntrees
        self.mtrys = mtrys
        self.random_state = random_state

    def fit(self, X, y):
        X = np.ascontiguousarray(X, dtype=np.float32)
        self.classes_, y = np.unique(y, return_inverse=True)
        random, least_error = np.random.RandomState(self.random_state), np.inf
        for mtry in sorted({min(mtry, X.shape[1]) for mtry in self.mtrys}):
            forest = RandomForestClassifier(
                max(self.ntrees), max_features=mtry, random_state=random
            )
            votes = _votes(forest.fit(X, y).estimators_, X)
            for tree, rows_in_bag in enumerate(forest.estimators_samples_):
                votes[tree, rows_in_bag] = 0
            for ntree in self.ntrees:
                error = np.mean((votes[:ntree].sum(axis=0) > 0) != y)
                if error < least_error:
                    least_error, self.mtry_, self.trees_ = error, mtry, forest.estimators_[:ntree]
        return self

    def predict(self, X):
        lead = _votes(self.trees_, np.ascontiguousarray(X, dtype=np.float32)).sum(axis=0)
        return self.classes_[(lead > 0).astype(int)]


def _votes(trees, X):
    """Trees × rows: −1 for the first class, and 1 for the second."""
    return 2 * np.array([tree.predict(X, check_input=False) for tree in trees]) - 1
