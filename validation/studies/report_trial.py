"""One run of one method in the report's simulation. A run has the same data for every method."""

import warnings
from time import process_time

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from pyrtree.datasets import make_conditional_gaussian

N_TEST = 1000  # for each class


def samples(setting, size, run):
    """X and y for training, with `size` rows in each class, and for testing."""
    random = np.random.default_rng([setting, size, run])
    for n_per_class in (size, N_TEST):
        X, y = make_conditional_gaussian(n_per_class, setting=setting, random_state=random)
        yield X.to_numpy(dtype=float), y


def trial(method, model, setting, size, run):
    training, test = samples(setting, size, run)
    seeds = {name: run for name in model.get_params() if name.endswith("random_state")}
    started = process_time()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = clone(model).set_params(**seeds).fit(*training)  # a network stops by its epochs
    errors = [100 * np.mean(model.predict(X) != y) for X, y in (training, test)]
    for rows, error in zip(("training", "test"), errors, strict=True):
        yield {
            "method": method,
            "setting": setting,
            "size": size,
            "rows": rows,
            "error": error,
            "seconds": process_time() - started,
        }
