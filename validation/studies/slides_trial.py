"""One run of one scenario of the slides: five methods on the same three samples."""

from time import process_time

import numpy as np
from sklearn.metrics import roc_auc_score

import pyrtree

N_TEST = 1000
N_TRAINING = {1: 500, 2: 500, 3: 500, 4: 100, 5: 100, 6: 500, 7: 100}  # and as many to validate
FULLY_GROWN = {"cp": 0, "min_samples_split": 2, "max_competitors": 0, "max_surrogates": 0}


def methods(groups, seed):
    return {
        "TLDA": pyrtree.TLDAClassifier(groups),
        "TPLDA": pyrtree.TPLDAClassifier(groups, random_state=seed),
        "CART1": pyrtree.CARTClassifier(pruning="min", **FULLY_GROWN),
        "CART2": pyrtree.CARTClassifier(pruning="depth", **FULLY_GROWN),
        "GL": pyrtree.GroupLassoClassifierCV(groups),
    }


def samples(scenario, run):
    """The groups; and X and y for training, for validation and for testing."""
    n_rows, random = N_TRAINING[scenario], np.random.default_rng([scenario, run])
    X, y, groups = pyrtree.datasets.make_grouped(
        2 * n_rows + N_TEST, scenario=scenario, random_state=random
    )
    cuts = [n_rows, 2 * n_rows]
    return groups, *zip(np.split(X, cuts), np.split(y, cuts), strict=True)


def groups_in_use(model, groups):
    """Numbered from 0. A tree's first is the group of its root."""
    if isinstance(model, pyrtree.GroupLassoClassifierCV):
        return model.selected_groups_
    if isinstance(model, pyrtree.CARTClassifier):
        return [groups[column] for column in model.nodes()["column"].dropna()]
    return model.nodes()["group"].dropna().tolist()


def trial(scenario, run):
    groups, training, (X_val, y_val), (X_test, y_test) = samples(scenario, run)
    for name, model in methods(groups, seed=run).items():
        started = process_time()
        model.fit(*training, X_val=X_val, y_val=y_val)
        yield {
            "scenario": scenario,
            "method": name,
            "auc": roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]),
            "depth": model.get_depth() if hasattr(model, "get_depth") else np.nan,
            "groups": [int(group) for group in groups_in_use(model, groups)],
            "seconds": process_time() - started,
        }
