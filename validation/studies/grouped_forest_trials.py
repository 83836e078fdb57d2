"""Runs of the grouped forest and its rivals. No default was tuned on these seeds."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import pyrtree

from .gene_data import read_genes

SEED, N_TEST = 2027, 1000
CASES = (1, 2, 3, 4, 5, 6, 7, "XOR 0.5", "Spread 1.3")
RIVALS = ("Group lasso", "Random forest", "Boosting")


def methods(groups, seed):
    forest = pyrtree.GroupForestClassifier
    return {
        "Grouped forest": forest(groups, random_state=seed),
        "One group a split": forest(groups, combine=False, beyond_means=False, random_state=seed),
        "Group lasso": pyrtree.GroupLassoClassifierCV(groups, random_state=seed),
        "Random forest": RandomForestClassifier(random_state=seed),
        "Boosting": HistGradientBoostingClassifier(random_state=seed),
    }


def simulate(case, n_rows, random):
    if isinstance(case, int):
        return pyrtree.datasets.make_grouped(n_rows, scenario=case, random_state=random)
    X, groups = random.standard_normal((n_rows, 120)), np.arange(120) // 10
    signs = random.choice([-1, 1], (n_rows, 2))
    y = (signs[:, 0] != signs[:, 1]).astype(int)
    if case == "XOR 0.5":
        X[:, :20] += 0.5 * signs.repeat(10, axis=1)
    else:
        X[y == 1, :20] *= 1.3
    return X, y, groups


def _aucs(case, groups, run, X, X_test, y, y_test):
    for name, model in methods(groups, run).items():
        auc = roc_auc_score(y_test, model.fit(X, y).predict_proba(X_test)[:, 1])
        yield {"case": str(case), "method": name, "auc": auc}


def simulated_trial(case, run):
    n_rows = 100 if case in (4, 5, 7) else 500
    random = np.random.default_rng([SEED, CASES.index(case), run])
    X, y, groups = simulate(case, n_rows + N_TEST, random)
    return _aucs(case, groups, run, X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:])


def gene_trial(folder, name, run):
    X, y, groups = read_genes(folder, name)
    parts = train_test_split(np.log(X), y, test_size=1 / 3, stratify=y, random_state=SEED + run)
    return _aucs(name, groups, run, *parts)


def importance_trial(scenario, run):
    X, y, groups = simulate(scenario, None, np.random.default_rng([SEED, 100 + scenario, run]))
    forest = pyrtree.GroupForestClassifier(groups, oob_importance=True, random_state=run).fit(X, y)
    frame = forest.oob_importances_.reset_index()
    return frame.assign(scenario=scenario, is_noise=frame["group"] % 2 == 1).to_dict("records")
