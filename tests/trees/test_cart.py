"""CARTClassifier against its definitions. tests/r/test_rpart.py compares it with rpart."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr
from sklearn.base import clone

from pyrtree import CARTClassifier, export_text
from pyrtree.trees.cart.screening import SLACK
from tests.cg.data import tangled
from tests.helpers import assert_close, gaussian_classes, mixed_frame

X, y = gaussian_classes(400, 5, 3)
FOLDS = np.arange(400) % 5


def best_improvement(divisions, labels, weights, criterion, fewest):
    def impurity(rows):
        counts = np.bincount(labels[rows], weights[rows])
        shares = counts / counts.sum()
        return counts.sum() * (entr(shares) if criterion != "gini" else shares * (1 - shares)).sum()

    allowed = [rows for rows in divisions if fewest <= rows.sum() <= len(rows) - fewest]
    return impurity(labels >= 0) - min(impurity(rows) + impurity(~rows) for rows in allowed)


@pytest.mark.parametrize("criterion", ["gini", "information"])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("spread", [0, 1, 12], ids=["unweighted", "weighted", "wild weights"])
def test_every_variables_best_split_against_brute_force(criterion, n_classes, spread):
    random = np.random.default_rng(0)
    frame, labels = tangled(150, "cccc", n_classes, missing=0.1)
    frame["c1"] = frame["c1"].round()
    frame["f"] = pd.Categorical((labels + random.integers(4, size=150)) % 6)
    weights = 10 ** (spread * random.random(150))
    model = CARTClassifier(0, criterion=criterion, max_depth=1, min_samples_leaf=3, cv=0)
    splits = model.fit(frame, labels, weights).splits().dropna(subset="improve")
    assert len(splits) == 5
    for name, improve in zip(splits["column"], splits["improve"], strict=True):
        has = frame[name].notna().to_numpy()
        values = frame[name].to_numpy()[has]
        subsets = (np.array(is_in)[values] for is_in in product([False, True], repeat=6))
        divisions = subsets if name == "f" else (values <= cut for cut in values)
        expected = best_improvement(divisions, labels[has], weights[has], criterion, 3)
        assert_close(improve / expected, 1, 1e-9)


def test_a_worked_example_with_a_surrogate():
    frame = pd.DataFrame({"age": [*range(10), np.nan], "size": [0, 1, 2, 3, 9, 4, 5, 6, 7, 8, 1]})
    model = CARTClassifier(min_samples_split=11, min_samples_leaf=2, cv=0).fit(
        frame, list("aaaaabbbbba")
    )
    assert export_text(model, digits=2).splitlines()[5:] == [
        "1) root 11 5 a (0.55 0.45)",
        "  2) age< 4.5 6 0 a (1.00 0.00) *",
        "  3) age>=4.5 5 0 b (0.00 1.00) *",
    ]
    splits = model.splits().set_index("role")
    assert splits.loc["primary", ["count", "improve"]].tolist() == [10, 5]
    assert splits.loc["surrogate", ["left", "count", "agree"]].tolist() == ["size< 3.5", 1, 0.9]
    assert_close(model.variable_importances_, [5, 0.8 * 5])
    assert_close(model.feature_importances_, [5 / 9, 4 / 9])
    assert model.apply([[np.nan, 8], [np.nan, np.nan], [9, 0]]).tolist() == [3, 2, 3]


def test_xerror_is_the_held_out_loss_of_each_folds_pruned_tree():
    loss = np.array([[0, 1, 4], [2, 0, 1], [1, 3, 0]])
    model = CARTClassifier(0.005, loss=loss, cv=FOLDS).fit(X, y)
    values, root_risk = model.cp_table_["CP"].to_numpy(), model.nodes()["risk"][1]
    thresholds, losses = (
        [10 * values[0], *np.sqrt(values[:-1] * values[1:])],
        np.empty((len(values), 400)),
    )
    for held in (k == FOLDS for k in range(5)):
        fold_model = CARTClassifier(loss=loss, max_depth=0, cv=0).fit(X[~held], y[~held])
        rescale = 0.8 * root_risk / fold_model.nodes()["risk"][1]
        fold_model.set_params(cp=0.005 * rescale, max_depth=30).fit(X[~held], y[~held])
        for row, cp in zip(losses, thresholds, strict=True):
            row[held] = loss[y[held], fold_model.prune(cp * rescale).predict(X[held])]
    assert_close(model.cp_table_["xerror"], losses.sum(axis=1) / root_risk)
    assert_close(model.cp_table_["xstd"], losses.std(axis=1) * np.sqrt(400) / root_risk)


def test_each_row_of_the_table_is_the_tree_pruned_at_its_cp():
    model = CARTClassifier(0).fit(X[:300], y[:300], X_val=X[300:], y_val=y[300:])
    root_risk = model.nodes()["risk"][1]
    for _, row in model.cp_table_.iterrows():
        pruned = model.prune(row["CP"])
        assert pruned.get_n_leaves() == row["nsplit"] + 1
        assert_close(300 * (1 - pruned.score(X[:300], y[:300])) / root_risk, row["rel error"])
        assert_close(300 * (1 - pruned.score(X[300:], y[300:])) / root_risk, row["xerror"])
    assert model.get_n_leaves() == row["nsplit"] + 1 > 5


def test_pruning_rules():
    table = CARTClassifier(0, cv=FOLDS).fit(X, y).cp_table_
    least = table.loc[table["xerror"].idxmin()]
    within = table[table["xerror"] <= least["xerror"] + least["xstd"]].iloc[0]
    assert within["nsplit"] < least["nsplit"]
    for rule, row in (("min", least), ("1se", within)):
        model = CARTClassifier(0, cv=FOLDS, pruning=rule).fit(X, y)
        assert model.get_n_leaves() == row["nsplit"] + 1
        assert model.cp_table_.equals(table)

    model = CARTClassifier(0, pruning="depth").fit(X[:300], y[:300], X_val=X[300:], y_val=y[300:])
    errors = model.pruning_path_["error"]
    assert model.get_depth() == errors.argmin()
    assert_close(1 - model.score(X[300:], y[300:]), errors.min())


def test_weights_are_repeated_rows_once_the_size_limits_are_off():
    weights, model = np.arange(400) % 3 + 1, CARTClassifier(0.01, min_samples_split=2, cv=0)
    repeated = np.arange(400).repeat(weights)
    expected = clone(model).fit(X[repeated], y[repeated]).predict_proba(X)
    assert_close(model.fit(X, y, weights).predict_proba(X), expected)


def test_small_blocks_and_little_room_change_nothing(monkeypatch):
    frame, labels = mixed_frame(300, n_classes=3)
    frame = frame.round(1).mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    model = CARTClassifier(0, random_state=0).fit(frame, labels, np.arange(300) % 4 / 3)
    splits, table, leaves = model.splits(), model.cp_table_, model.apply(frame)
    for name in (
        "arrays.BLOCK_ENTRIES",
        "trees.cart.sorting.BLOCK_ENTRIES",
        "trees.cart.growth._OPEN_ENTRIES",
    ):
        monkeypatch.setattr(f"pyrtree.{name}", 200)
    model.fit(frame, labels, np.arange(300) % 4 / 3)
    assert model.splits().equals(splits)
    assert model.cp_table_.equals(table)
    assert (model.apply(frame) == leaves).all()


def test_many_rows_with_ties_need_wide_entries():
    values = np.random.default_rng(0).integers(50_000, size=(70_000, 2)) * 1.0
    model = CARTClassifier().fit(values, (values[:, 0] > 20_000.5) & (values[:, 1] > 9_000.5))
    assert model.get_n_leaves() == 3
    assert model.cp_table_["rel error"].iloc[-1] == 0
    assert model.cp_table_["xerror"].iloc[-1] < 1e-3


def test_neighbouring_doubles_are_split():
    values = np.repeat([1.0, np.nextafter(1, 2)], 20)[:, None]
    assert CARTClassifier().fit(values, values[:, 0] > 1).score(values, values[:, 0] > 1) == 1


def test_a_factor_with_many_levels_gets_the_heuristic():
    level = np.arange(6000) % 200
    labels = np.random.default_rng(0).integers(3, size=200)[level]
    frame = pd.DataFrame({"f": level}, dtype="category")
    model = CARTClassifier().fit(frame, labels)
    assert (model.get_n_leaves(), model.score(frame, labels)) == (3, 1)


def test_an_unseen_level_counts_as_missing():
    frame, labels = mixed_frame()
    model = CARTClassifier().fit(frame, labels)
    with pytest.warns(UserWarning, match="'town' has 'Paris'"):
        assert (
            model.apply(frame.assign(town="Paris")) == model.apply(frame.assign(town=None))
        ).all()


def test_a_labelled_loss_follows_its_labels():
    frame, labels = mixed_frame()
    loss = pd.DataFrame([[0, 5], [1, 0]], index=["well", "ill"], columns=["well", "ill"])
    expected = CARTClassifier(loss=[[0, 1], [5, 0]], cv=0).fit(frame, labels).nodes()
    assert CARTClassifier(loss=loss, cv=0).fit(frame, labels).nodes().equals(expected)


def test_peak_memory_stays_under_four_times_the_input():
    values, labels = gaussian_classes(60_000, 20, 2)
    tracemalloc.start()
    CARTClassifier(cv=3).fit(values, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * values.nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": np.ones((3, 3))}, "0 on its diagonal"),
        ({"loss": [[0, 1], [1, 0]]}, "a row and a column"),
        ({"costs": [1, 2]}, "positive number for each of 5"),
        ({"costs": {"nose": 2}}, "costs lists 'nose'"),
        ({"pruning": "min", "cv": 0}, "needs cv"),
        ({"max_depth": 31}, "max_depth"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier(**options).fit(X, y)


@pytest.mark.parametrize("criterion", ["gini", "information"])
@pytest.mark.parametrize("seed", range(6))
def test_screening_loses_nothing_even_with_rare_classes_and_wild_weights(
    criterion, seed, monkeypatch
):
    random = np.random.default_rng(seed)
    labels = random.choice(3, 3000, p=np.roll([0.99, 0.007, 0.003], seed))
    frame = pd.DataFrame(random.normal(size=(3000, 3)) + 2 * labels[:, None])
    frame[3] = pd.Categorical(frame[0].round() % 7)
    weights = 10 ** (9 * random.random(3000)) if seed % 2 else None
    model = CARTClassifier(criterion=criterion, cv=0)
    screened = model.fit(frame, labels, weights).splits()
    monkeypatch.setitem(SLACK, criterion, 10)
    assert model.fit(frame, labels, weights).splits().equals(screened)


def test_folds_that_cannot_be_used_are_named():
    with pytest.raises(ValueError, match="all have weight 0"):
        CARTClassifier(cv=[(FOLDS > 0, FOLDS == 0)]).fit(X, y, FOLDS > 0)
    with pytest.raises(ValueError, match="repeats training rows"):
        CARTClassifier(cv=[([0, 0, 1], [2])]).fit(X, y)
