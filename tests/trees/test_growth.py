import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from pyrtree import LDA, GroupTreeClassifier, PenalizedLDA, TLDAClassifier, TPLDAClassifier
from pyrtree.datasets import make_grouped
from pyrtree.inputs.folds import deal_folds, splits_of
from pyrtree.trees.impurity import Impurity
from tests.helpers import assert_close, gaussian_classes, mixed_frame

X, y, GROUPS = make_grouped(200, group_sizes=[4, 1, 7, 3], within_correlation=0.5, random_state=0)
splitters = pytest.mark.parametrize("splitter", ["diagonal", "lda", "penalized"])


def maximal(groups=GROUPS, **options):
    return GroupTreeClassifier(groups, pruning=None, random_state=0, **options)


def gini_gain(labels, says_yes):
    def total(rows):
        return len(rows) - np.square(np.bincount(rows)).sum() / max(len(rows), 1)

    return total(labels) - total(labels[says_yes]) - total(labels[~says_yes])


def rows_by_node(model, X):
    nodes, leaves = model.nodes(), model.apply(X)
    reaches = {node: leaves == node for node in nodes.index}
    for node in nodes.index[:0:-1]:
        reaches[nodes["parent"][node]] |= reaches[node]
    return {node: np.flatnonzero(reaches[node]) for node in nodes.index[nodes["yes"] >= 0]}


@pytest.mark.filterwarnings("ignore:The columns are collinear")
@pytest.mark.parametrize(
    ("options", "estimator"),
    [
        ({"splitter": "lda"}, LDA()),
        ({"splitter": "diagonal"}, PenalizedLDA(0)),
        ({"splitter": "penalized", "alpha": 0.4}, PenalizedLDA(0.4)),
        ({"splitter": LogisticRegression(tol=1e-10)}, LogisticRegression(tol=1e-10)),
    ],
    ids=["lda", "diagonal", "penalized", "user"],
)
def test_each_gain_is_that_of_the_estimator_fitted_alone(options, estimator):
    model = maximal(size_penalty=None, **options).fit(X, y)
    assert model.get_depth() >= 3
    for node, rows in rows_by_node(model, X).items():
        blocks = [X[rows][:, group == GROUPS] for group in range(4)]
        gains = [gini_gain(y[rows], estimator.fit(b, y[rows]).predict(b) == 1) for b in blocks]
        assert_close(model.group_gains().loc[node], gains)


def test_each_node_tunes_alpha_on_pooled_out_of_fold_predictions():
    model = TPLDAClassifier(GROUPS, pruning=None, max_depth=3, random_state=0).fit(X, y)
    grid = np.array([1e-4, 1e-3, 0.01, 0.1, 1, 10])
    for node, rows in rows_by_node(model, X).items():
        splits = splits_of(deal_folds(y[rows], 3, model._dealing_rank()[rows]))
        for group in range(4):
            block, says_yes = X[rows][:, group == GROUPS], np.empty((6, len(rows)), dtype=bool)
            for k, alpha in enumerate(grid):
                for train, test in splits:
                    fitted = PenalizedLDA(alpha).fit(block[train], y[rows][train])
                    says_yes[k, test] = fitted.predict(block[test])
            gains = np.round([gini_gain(y[rows], sides) for sides in says_yes], 10)
            expected = grid[gains == gains.max()].mean() if gains.max() > 0 else 0
            assert_close(model.tree_.searches.alphas[node, group], expected)


@pytest.mark.filterwarnings("ignore:The columns are collinear")
def test_tlda_on_a_group_wider_than_the_node():
    wide, labels, _ = make_grouped(30, group_sizes=[80], random_state=0)
    terms, intercept = TLDAClassifier([0] * 80, pruning=None).fit(wide, labels).split(0)
    probabilities = LDA().fit(wide, labels).predict_proba(wide)
    scores = intercept + (wide - terms["mean"].values) @ terms["coefficient"].values
    assert_close(scores, np.log(probabilities[:, 1] / probabilities[:, 0]))


@pytest.mark.parametrize(
    ("penalty", "divisors"),
    [
        ("size", [4, 2, 7]),
        ("sqrt", np.sqrt([4, 2, 7])),
        ("log", [np.log(4), 1, np.log(7)]),  # R's code would raise the gain of a group of two
    ],
)
def test_size_penalties(penalty, divisors):
    groups = {"a": range(4), "b": [0, 5], "c": range(5, 12)}
    plain = maximal(groups, size_penalty=None).fit(X, y).group_gains().loc[0]
    assert (plain > 0).all()
    assert_close(
        maximal(groups, size_penalty=penalty).fit(X, y).group_gains().loc[0], plain / divisors
    )


def test_stopping_rules_cut_the_same_tree_short():
    full = maximal().fit(X, y).nodes()
    for options, may_split in [
        ({"max_depth": 2}, lambda nodes: nodes["depth"] < 2),
        ({"min_class_count": 12}, lambda nodes: nodes[["n[0]", "n[1]"]].min(axis=1) >= 12),
        ({"purity": 0.25}, lambda nodes: nodes[["n[0]", "n[1]"]].min(axis=1) / nodes["n"] >= 0.25),
    ]:
        kept = [0]
        for node in kept:
            if may_split(full)[node] and full["yes"][node] >= 0:
                kept += [full["yes"][node], full["no"][node]]
        assert 1 < len(kept) < len(full)
        assert maximal(**options).fit(X, y).nodes()["n"].tolist() == full["n"][kept].tolist()


def test_a_tied_gain_goes_to_the_first_group_and_a_tied_leaf_to_the_first_class():
    assert maximal({"z": [0, 1], "a": [1, 0]}).fit(X, y).nodes()["group"].dropna().eq("z").all()
    assert maximal(None).fit(np.ones((8, 1)), list("ba" * 4)).predict([[1]]) == ["a"]


@splitters
def test_a_group_with_no_usable_column_gains_nothing(splitter):
    useless = np.column_stack([X, np.full(200, 0.1), np.full(200, np.nan)])
    model = maximal([*GROUPS, 9, 9], splitter=splitter).fit(useless, y)
    assert (model.apply(useless) == maximal(splitter=splitter).fit(X, y).apply(X)).all()
    assert model.group_importances_[9] == model.corrected_group_importances_[9] == 0


@splitters
@pytest.mark.parametrize(
    "separator",
    [y / 10 + 0.3, np.array([["a", "c"], ["b", "d"]])[y, np.arange(200) % 2]],
    ids=["number", "factor"],
)
def test_a_perfect_separator_wins_even_in_a_large_group(splitter, separator):
    frame = pd.DataFrame(X).add_prefix("x").assign(strong=X[:, 4] + 3 * y, separator=separator)
    groups = {"small": ["strong"], "large": frame.columns.drop("strong")}
    model = maximal(groups, splitter=splitter).fit(frame, y)
    assert model.nodes()["group"].tolist() == ["large", None, None]
    assert model.score(frame, y) == 1


@splitters
def test_a_column_that_is_constant_in_one_class_is_kept(splitter):
    column = (y * np.abs(X[:, 0] + 5))[:, None]
    assert maximal(None, splitter=splitter).fit(column, y).score(column, y) > 0.99


def test_children_with_the_parents_shares_gain_exactly_nothing():
    shares, scales = np.array([[1.0, 2], [3, 7], [5, 1]]).T, np.arange(1.0, 30)
    for criterion in ("gini", "entropy"):
        impurity = Impurity(criterion, np.array([1, 0.3]))
        assert not impurity.gain(shares[..., None] * 31, shares[..., None] * scales).any()


@splitters
def test_a_missing_value_takes_the_nodes_mean(splitter):
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    model = maximal(splitter=splitter, alpha=0.1 if splitter == "penalized" else None).fit(holed, y)
    nodes, stump = model.nodes(), maximal().set_params(**model.get_params() | {"max_depth": 1})
    for node, rows in rows_by_node(model, holed).items():
        filled = pd.DataFrame(holed[rows]).fillna(pd.DataFrame(holed[rows]).mean())
        assert len(rows) == nodes["n"][node]
        assert_close(model.group_gains().loc[node], stump.fit(filled, y[rows]).group_gains().loc[0])


def test_missing_values_do_not_make_a_constant_column_vary():
    column = np.where((y == 1) & (X[:, 0] > 0), np.nan, 0.1)[:, None]
    assert maximal(None).fit(column, y).get_depth() == 0


def test_class_weights_act_as_priors():
    model = TLDAClassifier([0] * 15, pruning=None, max_depth=1, class_weight={1: 3}).fit(X, y)
    weighted = np.bincount(y) * [1, 3]
    says_yes = LDA(priors=weighted / weighted.sum()).fit(X, y).predict(X) == 1
    assert ((model.apply(X) == 1) == says_yes).all()
    repeated = np.arange(200).repeat(1 + 2 * y)
    assert_close(model.nodes()["gain"][0], gini_gain(y[repeated], says_yes[repeated]))
    assert_close(model.predict_proba(X[says_yes][:1])[0, 1], y[repeated][says_yes[repeated]].mean())


@splitters
def test_each_group_separates_the_classes_that_it_can(splitter):
    random = np.random.default_rng(0)
    labels = np.arange(400) % 4
    values = random.normal(size=(400, 4)) + 8 * np.repeat([labels % 2, labels // 2], 2, axis=0).T
    model = maximal(["odd", "odd", "high", "high"], splitter=splitter).fit(values, labels)
    assert model.nodes()["group"].tolist() == ["odd", "high", "high", None, None, None, None]
    assert_close(model.group_gains().loc[0], [gini_gain(labels, labels < 2)] * 2 / np.sqrt(2))
    assert model.score(values, labels) == 1


def test_setting_one_tiny_class_apart_does_not_beat_a_larger_gain():
    labels = np.array([*np.arange(200) % 2, 2])
    values = np.column_stack([labels == 2, np.append(X[:, 4], 0) + 4 * (labels == 1)])
    assert maximal(None).fit(values, labels).nodes()["group"][0] == "x1"


@pytest.mark.parametrize("counts", [(3, 22), (29, 31)])
def test_round_off_in_class_weights_breaks_no_tie(counts):
    labels = np.repeat([0, 1], counts)
    model = maximal(None, class_weight="balanced", purity=0.5)
    assert model.fit(np.zeros((len(labels), 1)), labels).predict([[0]]) == [0]
    assert model.fit(labels[:, None], labels).get_depth() == 1


def test_a_weak_signal_still_splits_three_classes():
    labels = np.arange(3000) % 3
    values = np.random.default_rng(0).normal(size=(3000, 1)) + 0.15 * (labels == 2)[:, None]
    assert maximal(None, max_depth=1).fit(values, labels).nodes()["n"].min() > 1000


def test_ten_classes():
    pixels, digits = load_digits(return_X_y=True)
    model = GroupTreeClassifier(np.arange(64) // 8, random_state=0).fit(pixels[::2], digits[::2])
    assert model.score(pixels[1::2], digits[1::2]) > 0.8


def test_overlapping_groups_equal_copied_columns():
    groups = {"all": range(15), "one": [5], "some": [0, 5, 6]}
    copied = X[:, [*range(15), 5, 0, 5, 6]]
    expected = maximal(["all"] * 15 + ["one"] + ["some"] * 3).fit(copied, y).nodes()
    pd.testing.assert_frame_equal(maximal(groups).fit(X, y).nodes(), expected)


def test_a_factors_dummies_belong_to_its_group():
    frame, labels = mixed_frame()
    model = maximal({"place": ["town", "smokes"], "dose": ["dose"]}).fit(frame, labels)
    assert model.group_sizes_.tolist() == [3, 2]
    dummies = ["town[Lyngby]", "town[Oslo]", "town[Rennes]", "smokes[True]"]
    assert model.split(0)[0].index.tolist() == dummies


@splitters
@pytest.mark.parametrize("n_classes", [2, 4])
def test_batching_does_not_change_the_tree(splitter, n_classes, monkeypatch):
    values, labels = gaussian_classes(200, 15, n_classes)
    values = np.sign(values)  # so that some nodes have equal class means
    values[::7, ::2] = np.nan
    model = GroupTreeClassifier(GROUPS, splitter=splitter, random_state=0)
    nodes, path = model.fit(values, labels).nodes(), model.pruning_path_
    unpruned = maximal(None, splitter=splitter)
    alphas = unpruned.fit(values, labels).tree_.searches.alphas
    monkeypatch.setattr("pyrtree.trees.growth._BATCH_ENTRIES", 1)
    monkeypatch.setattr("pyrtree.arrays.BLOCK_ENTRIES", 100)
    pd.testing.assert_frame_equal(model.fit(values, labels).nodes(), nodes)
    pd.testing.assert_frame_equal(model.pruning_path_, path)
    np.testing.assert_allclose(unpruned.fit(values, labels).tree_.searches.alphas, alphas)


@splitters
def test_training_rows_are_predicted_into_the_leaves_they_were_grown_in(splitter):
    random = np.random.default_rng(0)
    whole_numbers, labels = random.integers(3, size=(600, 6)), random.integers(3, size=600)
    model = maximal([0, 0, 1, 1, 1, 2], splitter=splitter, min_class_count=1)
    nodes = model.fit(whole_numbers, labels).nodes()
    arrivals = np.bincount(model.apply(whole_numbers), minlength=len(nodes))
    assert model.get_depth() > 5
    assert (arrivals == nodes["n"] * (nodes["yes"] < 0)).all()


def test_a_plain_object_can_be_a_splitter():
    class FirstColumnAtItsMean:
        def fit(self, X, y):
            self.coef_, self.intercept_ = np.eye(X.shape[1])[0], 0.0

    model = maximal([0] * 15, splitter=FirstColumnAtItsMean(), max_depth=1).fit(X, y)
    assert ((model.apply(X) == 1) == (X[:, 0] > X[:, 0].mean())).all()


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="KNeighborsClassifier must set coef_"):
        maximal(splitter=KNeighborsClassifier()).fit(X, y)
    with pytest.raises(ValueError, match="alpha is the penalty"):
        maximal(alpha=0.1).fit(X, y)
    with pytest.raises(ValueError, match="Node 1 is not a split"):
        maximal(max_depth=1).fit(X, y).split(1)
