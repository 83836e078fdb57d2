"""What changing one default of GroupTreeClassifier does to its test AUC (accuracy, for digits).

    python validation/tree_defaults.py [--runs 100] [--first-seed 0]

Prints a Markdown table: the default's mean, and each change's mean paired difference from it.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from pyrtree import GroupTreeClassifier
from pyrtree.datasets import make_grouped

CHANGES = [
    {"splitter": "lda"},
    {"splitter": "penalized"},
    {"size_penalty": None},
    {"size_penalty": "log"},
    {"size_penalty": "size"},
    {"criterion": "entropy"},
    {"min_class_count": 5},
    {"min_class_count": 10},
    {"purity": 0.05},
    {"pruning": "cost_complexity"},
    {"pruning": None},
    {"cv": 10},
]


REAL_DATA = {  # each measurement of the tumours is a group, and each row of a digit's pixels
    "cancer": (load_breast_cancer(return_X_y=True), np.arange(30) % 10),
    "digits": (load_digits(return_X_y=True), np.arange(64) // 8),
}


def draw(problem, seed):
    """Groups, training rows and test rows."""
    random = np.random.default_rng(seed)
    if problem in REAL_DATA:
        (X, y), groups = REAL_DATA[problem]
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        return groups, (X, y), (X_test, y_test)
    X, y, groups = make_grouped(scenario=problem, random_state=random)
    return groups, (X, y), make_grouped(1000, scenario=problem, random_state=random)[:2]


def performance(model, X, y):
    if len(model.classes_) > 2:
        return model.score(X, y)
    return roc_auc_score(y, model.predict_proba(X)[:, 1])


def trial(problem, seed, changes):
    groups, training, test = draw(problem, seed)
    models = (GroupTreeClassifier(groups, random_state=seed, **change) for change in changes)
    return [performance(model.fit(*training), *test) for model in models]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()

    changes = [{}, *CHANGES]
    problems = [*range(1, 8), *REAL_DATA]
    seeds = range(options.first_seed, options.first_seed + options.runs)
    results = np.array([[trial(problem, seed, changes) for seed in seeds] for problem in problems])
    results[..., 1:] -= results[..., :1]

    table = pd.DataFrame(results.mean(axis=1).T, columns=problems)
    table["mean"] = table.mean(axis=1)
    print(f"| Change | {' | '.join(map(str, table.columns))} |\n|---{'|--:' * table.shape[1]}|")
    for change, row in zip(changes, table.to_numpy(), strict=True):
        name = ", ".join(f"`{key}={value!r}`" for key, value in change.items()) or "none"
        print(f"| {name} | {' | '.join(format(v, '+.3f' if change else '.3f') for v in row)} |")
    standard_errors = results[..., 1:].std(axis=1, ddof=1) / np.sqrt(options.runs)
    print(f"\nThe largest standard error of a difference is {standard_errors.max():.3f}.")


if __name__ == "__main__":
    main()
