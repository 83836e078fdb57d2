import numpy as np
import pytest
from sklearn.base import clone

from pyrtree import GroupTreeClassifier
from pyrtree.datasets import make_grouped
from tests.helpers import assert_close, gaussian_classes

X, y, GROUPS = make_grouped(400, scenario=2, random_state=0)
FOLD = np.arange(400) % 4


def cheapest_leaves(nodes, penalty, node=0):
    """By recursion: the cost and the leaves of the smallest subtree of least cost-complexity."""
    row = nodes.loc[node]
    as_leaf = (row["n"] - row.filter(like="n[").max()) / nodes["n"][0] + penalty
    if row["yes"] < 0:
        return as_leaf, [node]
    (yes, first), (no, second) = (cheapest_leaves(nodes, penalty, row[s]) for s in ("yes", "no"))
    return (as_leaf, [node]) if as_leaf <= yes + no + 1e-11 else (yes + no, first + second)


def n_errors(maximal, penalty, X_held, y_held):
    nodes = maximal.nodes()
    leaves, reached = cheapest_leaves(nodes, penalty)[1], maximal.apply(X_held)
    while (is_below := ~np.isin(reached, leaves)).any():
        reached[is_below] = nodes["parent"].values[reached[is_below]]
    return (nodes["label"].values[reached] != y_held).sum()


@pytest.mark.parametrize("class_weight", [None, {0: 1.0, 1: 2.5}])
def test_depth_by_cross_validation_equals_refitting_at_each_depth(class_weight):
    model = GroupTreeClassifier(GROUPS, cv=FOLD, class_weight=class_weight).fit(X, y)
    errors = []
    for depth in model.pruning_path_["depth"]:
        cut, is_wrong = clone(model).set_params(pruning=None, max_depth=depth), np.empty(400)
        for held in (k == FOLD for k in range(4)):
            is_wrong[held] = cut.fit(X[~held], y[~held]).predict(X[held]) != y[held]
        errors.append(np.average(is_wrong, weights=model.class_weights_[y]))
    assert_close(model.pruning_path_["error"], errors)
    assert model.get_depth() == np.argmin(errors)
    expected = cut.set_params(max_depth=model.get_depth()).fit(X, y)
    assert_close(model.predict_proba(X), expected.predict_proba(X))
    assert_close(model.group_importances_, expected.group_importances_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_cost_complexity_on_a_validation_set_is_the_exact_sequence(n_classes):
    values, labels = gaussian_classes(700, 6, n_classes)
    training, held = (values[:400], labels[:400]), (values[400:], labels[400:])
    maximal = GroupTreeClassifier(pruning=None).fit(*training)
    model = GroupTreeClassifier(pruning="cost_complexity").fit(*training, *held)
    path, nodes = model.pruning_path_, maximal.nodes()
    assert len(path) > 4
    assert path["n_leaves"].tolist() == [
        len(cheapest_leaves(nodes, c)[1]) for c in path["complexity"]
    ]
    just_below = [len(cheapest_leaves(nodes, c - 1e-8)[1]) for c in path["complexity"][:-1]]
    assert just_below == path["n_leaves"][1:].tolist()
    assert_close(path["error"], [n_errors(maximal, c, *held) / 300 for c in path["complexity"]])
    assert model.get_n_leaves() == path["n_leaves"][path["error"].argmin()]
    assert_close(1 - model.score(*held), path["error"].min())


def test_cost_complexity_by_cross_validation_prunes_each_fold_at_the_geometric_means():
    path = GroupTreeClassifier(GROUPS, pruning="cost_complexity", cv=FOLD).fit(X, y).pruning_path_
    values = path["complexity"].to_numpy()
    penalties, errors = [1, *np.sqrt(values[:-1] * values[1:])], np.zeros(len(path))
    for held in (k == FOLD for k in range(4)):
        maximal = GroupTreeClassifier(GROUPS, pruning=None).fit(X[~held], y[~held])
        errors += [n_errors(maximal, penalty, X[held], y[held]) for penalty in penalties]
    assert_close(path["error"], errors / 400)


@pytest.mark.parametrize("pruning", ["depth", "cost_complexity"])
def test_a_tree_may_be_pruned_to_its_root_or_never_grow(pruning):
    misled = GroupTreeClassifier(GROUPS, pruning=pruning).fit(X, y, X_val=X, y_val=1 - y)
    too_small = GroupTreeClassifier(GROUPS, pruning=pruning).fit(X[:3], [0, 1, 1])
    for model in (misled, too_small):
        assert (model.get_depth(), model.get_n_leaves()) == (0, 1)
        assert not model.group_importances_.any()
    assert_close(too_small.predict_proba(X[:1]), [[1 / 3, 2 / 3]])
