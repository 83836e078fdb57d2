"""The CG rows of Tables 6 and 7 of Eslava-Gómez and Pérez de la Cruz (2024).

    python validation/cg_tables.py [--runs 200]

Prints a Markdown table of error rates in %, and exits with status 1 if a cell is out of tolerance.
"""

import argparse
import sys

import numpy as np

from pyrtree import CGTreeClassifier
from pyrtree.datasets import conditional_gaussian_log_densities, make_conditional_gaussian

SIZES = (50, 100, 1000)  # training rows per class
TOLERANCES = (1.2, 0.9, 0.35, 0.7, 0.5, 0.35)  # for 200 runs: training, then test
METHODS = {
    "CG-forest": {"smoothing": 0},
    "CG-forest-step": {"smoothing": 0, "selection": "backward"},
    "Naive": {"smoothing": 0, "structure": "empty"},
    "CG-forest, smoothed": {},
}
PUBLISHED = {
    (1, "CG-forest"): (16.6, 18.7, 19.8, 27.6, 24.1, 20.2),
    (1, "CG-forest-step"): (16.2, 18.6, 19.8, 27.6, 24.1, 20.2),
    (1, "Naive"): (34.7, 39.3, 46.7, 49.9, 49.9, 50.0),
    (2, "CG-forest"): (16.6, 18.7, 19.9, 28.1, 24.6, 20.3),
    (2, "CG-forest-step"): (16.4, 18.7, 19.9, 28.1, 24.6, 20.3),
    (2, "Naive"): (25.0, 26.7, 28.1, 33.6, 31.5, 28.7),
}


def error_rate(model, X, y):
    """The classes are equally likely. A row that every class rules out goes to the first."""
    return 100 * (model.classes_[model.log_densities(X).argmax(axis=1)] != y).mean()


def one_run(setting, size, run):
    """Methods × (training error, test error)."""
    random = np.random.default_rng([setting, size, run])
    training = make_conditional_gaussian(size, setting=setting, random_state=random)
    test = make_conditional_gaussian(1000, setting=setting, random_state=random)
    models = [CGTreeClassifier(**options).fit(*training) for options in METHODS.values()]
    return [(error_rate(model, *training), error_rate(model, *test)) for model in models]


def bayes_error(setting):
    X, y = make_conditional_gaussian(1_000_000, setting=setting, random_state=setting)
    predicted = 1 + conditional_gaussian_log_densities(X, setting=setting).argmax(axis=1)
    return 100 * (predicted != y).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    runs = range(parser.parse_args().runs)
    heads = [f"{rows}, {size}" for rows in ("Training", "Test") for size in SIZES]
    print(f"| Setting | Method | {' | '.join(heads)} |\n|---|---{'|--:' * 6}|")
    n_missed = 0
    for setting in (1, 2):
        errors = np.mean([[one_run(setting, size, run) for size in SIZES] for run in runs], axis=0)
        for method, ours in zip(METHODS, errors.transpose(1, 2, 0).reshape(-1, 6), strict=True):
            cells = [f"{value:.1f}" for value in ours]
            for k, published in enumerate(PUBLISHED.get((setting, method), ())):
                is_missed = abs(ours[k] - published) > TOLERANCES[k]
                cells[k] += f" ({published}){' missed' * int(is_missed)}"
                n_missed += is_missed
            print(f"| {setting} | {method} | {' | '.join(cells)} |")
    print(f"| | Tolerance | {' | '.join(map(str, TOLERANCES))} |")
    print(
        f"\nThe Bayes errors are {bayes_error(1):.2f}% and {bayes_error(2):.2f}%, from 2·10⁶ rows."
    )
    return bool(n_missed)


if __name__ == "__main__":
    sys.exit(main())
