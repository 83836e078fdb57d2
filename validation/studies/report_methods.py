"""The methods of the report's Table 1, with the grids of its Appendix C."""

import numpy as np
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import HalvingRandomSearchCV, StratifiedShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import pyrtree

from .forest import TunedForest
from .lasso_net import TunedLassoNet
from .neighbours import TunedNeighbours
from .stepwise import StepwiseLogistic
from .svm import TunedSVM
from .unsmoothed import UnsmoothedCG

LDA_PENALTIES = (0.001, 0.005, *np.arange(1, 50, 2) / 100)
COSTS = (0.01, 0.1, 1, 10, 100)
GAMMAS = (1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.0667, 0.1, 0.5)


def standardised(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def with_products(model):
    products = PolynomialFeatures(interaction_only=True, include_bias=False)
    return Pipeline([("products", products), ("model", model)])


def without_constants(model):
    """The product of two indicators can be 0 in every row."""
    return Pipeline([("varying", VarianceThreshold()), ("model", model)])


def network_grid(widths, spacing=np.geomspace):
    return {
        "hidden_layer_sizes": [(width,) for width in widths],
        "learning_rate_init": spacing(1e-4, 0.02, 50),
        "alpha": [0, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1],
    }


def network(widths):
    """Successive halving: 27 random networks get 10 epochs, the best 9 get 30, and 3 get 90."""
    return HalvingRandomSearchCV(
        MLPClassifier(batch_size=32),
        network_grid(widths),
        n_candidates=27,
        resource="max_iter",
        min_resources=10,
        max_resources=90,
        cv=StratifiedShuffleSplit(1, test_size=0.2, random_state=0),
        scoring="neg_log_loss",
        return_train_score=False,
    )


def published_methods(on_real_data=False):
    """In the order of Table 1. The networks have other widths on real data."""
    lasso = pyrtree.GroupLassoClassifierCV()  # with each column a group, it is glmnet's lasso
    widths = range(7, 12)
    return {
        "LDA": pyrtree.LDA(),
        "LDA-pen": pyrtree.PenalizedLDACV(LDA_PENALTIES, cv=10),
        "Naive": UnsmoothedCG("empty", smoothing=0),
        "LOG": standardised(LogisticRegression(C=np.inf, solver="newton-cholesky")),
        "LOG-lasso": lasso,
        "SVM-lin": standardised(TunedSVM(COSTS)),
        "CG-tree": UnsmoothedCG("tree", smoothing=0),
        "CG-forest": UnsmoothedCG("forest", smoothing=0),
        "CG-tree-step": UnsmoothedCG("tree", smoothing=0, selection="backward"),
        "CG-forest-step": UnsmoothedCG("forest", smoothing=0, selection="backward"),
        "LOG2-step": StepwiseLogistic(),
        "LOG2-lasso": with_products(lasso),
        "QDA": pyrtree.QDA(),
        "LDA2": with_products(without_constants(pyrtree.LDA())),
        "SVM-poly2": standardised(TunedSVM(COSTS, GAMMAS, degree=2)),
        "k-nn": standardised(TunedNeighbours(20)),
        "Rand-forest": TunedForest(ntrees=(100, 500, 1000), mtrys=range(1, 11)),
        "DNN": standardised(network(widths if on_real_data else range(1, 16))),
        "LassoNet": standardised(
            TunedLassoNet(widths if on_real_data else range(4, 13, 2), (1, 10), (0, 0.2, 0.4))
        ),
        "CG-smoothed": pyrtree.CGTreeClassifier(),  # pyrtree's default; not in the report
    }
