"""The report's CG rule, which has no smoothing."""

import numpy as np

from pyrtree import CGTreeClassifier


class UnsmoothedCG(CGTreeClassifier):
    """A row that every class rules out goes to the first, where `predict` would refuse it."""

    def predict(self, X):
        return self.classes_[(self.log_densities(X) + np.log(self.priors_)).argmax(axis=1)]
