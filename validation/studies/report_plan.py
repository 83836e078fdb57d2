"""How many runs each of the report's methods gets, and on what grid."""

import numpy as np
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from .report_methods import network_grid
from .report_published import SETTINGS, SIZES

# The runs at each of SIZES, and then the splits of real data.
CHEAP_RUNS = (500, 500, 500, 200)
RUNS = {
    "LDA-pen": (200, 200, 200, 200),
    "LOG-lasso": (100, 100, 100, 50),
    "SVM-lin": (50, 50, 20, 20),
    "LOG2-step": (50, 50, 10, 20),
    "LOG2-lasso": (100, 100, 50, 20),
    "SVM-poly2": (50, 50, 20, 20),
    "k-nn": (200, 200, 200, 200),
    "Rand-forest": (25, 25, 8, 20),
    "DNN": (50, 50, 10, 20),
    "LassoNet": (10, 10, 5, 5),
}
PUBLISHED_RUNS = {"DNN": 50, "LassoNet": 100}  # and 1000 for the others

# What replaces the report's grid: always, and at 1000 rows per class.
SMALLER_GRIDS = {
    "Rand-forest": {"ntrees": (100, 500), "mtrys": (1, 2, 3, 5, 10)},
    "LassoNet": {
        "model__widths": (8,),
        "model__bounds": (10,),
        "model__dropouts": (0.2,),
        "model__start": 1.0,
        "model__step": 1.1,
    },
}
LARGE_SAMPLE_GRIDS = {
    "SVM-lin": {"model__costs": (0.01, 0.1, 1), "model__n_folds": 5},
    "SVM-poly2": {
        "model__costs": (0.1, 1, 10),
        "model__gammas": (0.01, 0.03, 0.1),
        "model__n_folds": 5,
    },
}

# What e1071's formula interface makes of factors: unscaled indicators, both levels of the first.
AS_FACTORS = make_column_transformer(
    (OneHotEncoder(), [0]), ("passthrough", [1, 2, 3]), remainder=StandardScaler()
)
EVEN_RATES = network_grid(range(1, 16), spacing=np.linspace)
# To see how much hangs on a choice that the report leaves open.
VARIATIONS = [
    ("SVM-poly2", "binary columns as factors", {"scale": AS_FACTORS}),
    ("SVM-poly2", "with `coef0 = 1`", {"model__offset": 1}),
    ("DNN", "chosen by accuracy", {"model__scoring": "accuracy"}),
    (
        "DNN",
        "chosen by accuracy, with evenly spaced learning rates",
        {"model__scoring": "accuracy", "model__param_distributions": EVEN_RATES},
    ),
]


def planned(name, model, size, options):
    """The model on its grid, and its number of runs. `size` is None for real data."""
    if options.as_published:
        return model, PUBLISHED_RUNS.get(name, 1000)
    grid = SMALLER_GRIDS.get(name, {}) | (LARGE_SAMPLE_GRIDS.get(name, {}) if size == 1000 else {})
    n_runs = RUNS.get(name, CHEAP_RUNS)[(*SIZES, None).index(size)]
    if options.quick:
        n_runs = _quick_runs(name, size)
        grid |= {"ntrees": (100,)} if name == "Rand-forest" else {}
    return clone(model).set_params(**grid), n_runs


def _quick_runs(name, size):
    """A tuned method is tried at one size only."""
    if name not in RUNS:
        return 20
    return 2 if size == 100 else 0


def simulation_cells(methods, options):
    """The arguments of each trial, with its number of runs."""
    for name, published_model in methods.items():
        for size in SIZES:
            model, n_runs = planned(name, published_model, size, options)
            for setting in SETTINGS:
                yield (name, model, setting, size), n_runs


def variation_cells(name, model, changes, options):
    """The same runs as in the tables, at the smallest size, with one choice made differently."""
    model, n_runs = planned(name, model, SIZES[0], options)
    varied = clone(model).set_params(**changes)
    return [((name, varied, setting, SIZES[0]), n_runs) for setting in SETTINGS]
