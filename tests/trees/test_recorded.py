"""TPLDA against the recorded output of the authors' R code."""

import numpy as np

from pyrtree import TPLDAClassifier
from tests.helpers import assert_close, recorded

PENALTIES = {"No": None, "Size": "size", "Root.size": "sqrt", "Log": "log"}
ROUNDED_BY_R = 1e-4


def fit(given, pruning):
    model = TPLDAClassifier(
        given["groups"],
        alpha=given["lambda"],
        criterion=given["criterion"],
        size_penalty=PENALTIES[given["penalty"]],
        min_class_count=given["case_min"],
        pruning=pruning,
    )
    return model.fit(given["x"], given["y"], X_val=given["xval"], y_val=given["yval"])


def assert_same_results(model, given, expected):
    scores = model.predict_proba(given["xte"])[:, 1]
    is_clear = scores != 0.5  # R gives a tied leaf to class 1
    assert model.apply(given["xte"]).tolist() == expected["test_node"]
    assert_close(scores, expected["test_score"], ROUNDED_BY_R)
    assert (model.predict(given["xte"]) == expected["test_pred"])[is_clear].all()
    assert_close(model.group_importances_, expected["importance"])
    assert_close(model.corrected_group_importances_, expected["importance_cor"], 0.02)


@recorded("tplda/*.json")
def test_maximal_tree(given, expected):
    model, theirs = fit(given, pruning=None), expected["nodes"]
    nodes = model.nodes()
    assert nodes["parent"].tolist() == [-1, *theirs["parent"][1:]]
    assert nodes["group"].tolist() == theirs["group"]
    for our_name, their_name in {"depth": "depth", "n": "n", "n[0]": "n0", "n[1]": "n1"}.items():
        assert nodes[our_name].tolist() == theirs[their_name]
    assert [int(node in nodes["yes"].values) for node in nodes.index[1:]] == theirs["side"][1:]
    assert (nodes["label"] == theirs["label"])[nodes["n[0]"] != nodes["n[1]"]].all()
    assert_close(nodes["n[1]"] / nodes["n"], theirs["prob"], ROUNDED_BY_R)
    for node, action in enumerate(theirs["action"]):
        assert (nodes["yes"][node] >= 0) == (action == 1)
        gains = model.group_gains().loc[node]
        assert_close(gains, theirs["gains"][node] or np.zeros(len(gains)))
        if action == 1:
            agreement = model.tree_.searches.agreement[node]
            assert_close(agreement, theirs["agreement"][node], ROUNDED_BY_R)
            assert (model.split(node)[0]["coefficient"] == 0).sum() == theirs["n_zero"][node]
    assert_same_results(model, given, expected["maximal"])


@recorded("tplda/*.json")
def test_pruned_tree(given, expected):
    model = fit(given, pruning="depth")
    assert model.get_depth() == expected["best_depth"]
    assert_same_results(model, given, expected["pruned"])

    y_val, cut = np.array(given["yval"]), fit(given, pruning=None)
    errors = []
    for depth, error in enumerate(model.pruning_path_["error"]):
        cut.set_params(max_depth=depth).fit(given["x"], given["y"])
        in_tied_leaf = cut.predict_proba(given["xval"])[:, 1] == 0.5
        # R calls those rows class 1, and we call them class 0.
        errors.append(error + (1 - 2 * y_val[in_tied_leaf]).sum() / len(y_val))
    assert_close(errors, expected["val_error"])
