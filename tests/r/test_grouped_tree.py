"""Grouped trees against live R, node by node."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pyrtree import GroupTreeClassifier, TLDAClassifier, TPLDAClassifier, compare_with_r
from pyrtree.datasets import make_grouped
from tests.helpers import assert_close, in_r, mixed_frame

X, y, GROUPS = make_grouped(200, group_sizes=[4, 1, 12, 3], random_state=0)
every_kind = pytest.mark.parametrize(
    "kind",
    [
        pytest.param(GroupTreeClassifier, marks=pytest.mark.live_r()),
        pytest.param(TLDAClassifier, marks=pytest.mark.live_r("MASS")),
        pytest.param(TPLDAClassifier, marks=pytest.mark.live_r("penalizedLDA")),
    ],
)


@every_kind
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pruning": None, "criterion": "entropy", "size_penalty": "log"},
        {"pruning": None, "purity": 0.2, "max_depth": 3, "class_weight": {0: 1.7}},
        {"max_depth": 0},
    ],
    ids=str,
)
def test_options(kind, options):
    report = compare_with_r(kind(GROUPS, random_state=0, **options), X[:150], y[:150], X[150:])
    assert report.status == "passed", report
    assert not report.to_frame()["not_compared"].any()


@every_kind
def test_three_classes_factors_and_missing_values(kind):
    frame, labels = mixed_frame(n_classes=3)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    groups = {"body": ["age", "body mass", "größe"], "life": ["age", "town", "dose", "smokes"]}
    report = compare_with_r(kind(groups, max_depth=3, pruning=None), frame, labels)
    assert report.status == "passed", report
    assert not report.to_frame()["not_compared"].any()


@pytest.mark.live_r("MASS")
def test_a_factor_with_the_same_shares_in_three_classes():
    frame = pd.DataFrame({"even": list("abc" * 30), "number": X[:90, 0] + np.arange(90) // 30})
    report = compare_with_r(TLDAClassifier(pruning=None, max_depth=1), frame, np.arange(90) // 30)
    assert report.status == "passed", report


@pytest.mark.live_r("MASS")
@pytest.mark.parametrize("scenario", [5, 7])
def test_tlda_with_groups_wider_than_the_nodes(scenario):
    wide, labels, groups = make_grouped(60, scenario=scenario, random_state=0)
    assert compare_with_r(TLDAClassifier(groups, pruning=None), wide, labels).status == "passed"


@pytest.mark.live_r("MASS")
@pytest.mark.parametrize(
    ("field", "place", "error", "quantity"),
    [
        ("terms", (0, 0), 1e-8, "scores"),
        ("intercept", 1, 1e-8, "scores"),
        ("intercept", 0, 1, "sides"),
        ("gains", (1, 2), 1e-8, "gains"),
        ("agreement", (0, 3), 0.01, "corrected_importances"),
    ],
)
def test_a_planted_error_fails(field, place, error, quantity):
    model = TLDAClassifier(GROUPS, max_depth=2, pruning=None).fit(X, y)
    getattr(model.tree_.searches, field)[place] += error
    report = compare_with_r(model, X, y)
    assert report.status == "failed"
    assert quantity in report.reason


@pytest.mark.live_r("MASS")
def test_a_tree_grown_by_other_rules_fails():
    for grown, claimed, quantity in [
        ({"criterion": "entropy"}, {"criterion": "gini"}, "gains"),
        ({"min_class_count": 60}, {"min_class_count": 3}, "chosen_groups"),
        ({"min_class_count": 3}, {"min_class_count": 60}, "chosen_groups"),
    ]:
        model = TLDAClassifier(GROUPS, pruning=None, **grown).fit(X, y).set_params(**claimed)
        assert quantity in compare_with_r(model, X, y).reason


@pytest.mark.live_r("MASS")
def test_what_r_cannot_refit_makes_the_report_partial():
    own_rule = GroupTreeClassifier(GROUPS, splitter=LogisticRegression(), max_depth=1, pruning=None)
    for model, columns, cause in [
        (own_rule, X, "no counterpart"),
        (TLDAClassifier(), np.column_stack([X, y]), "constant on each side"),
        (TLDAClassifier(), pd.DataFrame({"f": 2 * y + (X[:, 0] > 0)}, dtype="category"), "factor"),
    ]:
        report = compare_with_r(model, columns, y)
        assert (report.status, bool(report)) == ("partial", False)
        assert cause in report.unchecked[-1]
        assert report.to_frame().set_index("quantity")["verdict"]["scores"] == "not checked"


@pytest.mark.live_r("MASS")
def test_labels_and_class_weights_are_not_taken_on_trust():
    class Contrary(TLDAClassifier):
        def predict(self, X):
            return 1 - super().predict(X)

    assert compare_with_r(Contrary(GROUPS), X, y).reason == "R disagrees on: labels."
    model = TLDAClassifier(GROUPS, class_weight={0: 2}).fit(X, y)
    assert not compare_with_r(model.set_params(class_weight="balanced"), X, y)


@pytest.mark.live_r("MASS")
def test_one_extreme_test_row_hides_no_error():
    model = TLDAClassifier(GROUPS, max_depth=1, pruning=None).fit(X, y)
    model.tree_.searches.intercept[0] += 1e-6
    assert "scores" in compare_with_r(model, X, y, X[:1] * 1e9).reason


@pytest.mark.live_r("penalizedLDA")
def test_tuning_on_binary_columns_where_nodes_differ_in_their_classes():
    random = np.random.default_rng(7)
    labels = random.integers(3, size=200)
    binary = random.random((200, 5)) < 0.3 + 0.15 * labels[:, None]
    report = compare_with_r(TPLDAClassifier(pruning=None, random_state=0), binary, labels)
    assert "differs" not in report.to_frame()["verdict"].values


@pytest.mark.live_r("penalizedLDA")
@pytest.mark.parametrize("seed", range(12))
def test_a_direction_exactly_on_the_threshold_vanishes(seed):
    votes = pd.DataFrame(map(list, ["nyyy", "yynn", "yyny", "nnyy"])).take(
        [0, 1, 2, 1, 1, 3, 1, 1, 1, 3]
    )
    model = TPLDAClassifier([0] * 4, pruning=None, random_state=seed)
    assert compare_with_r(model, votes, [0] * 6 + [1] * 4).status != "failed"


@pytest.mark.live_r("rpart")
@pytest.mark.parametrize(
    ("criterion", "in_rpart", "unit"), [("gini", "gini", 1), ("entropy", "information", np.log(2))]
)
def test_rpart_measures_a_split_by_the_same_gain(criterion, in_rpart, unit):
    stump = GroupTreeClassifier(criterion=criterion, max_depth=1, pruning=None).fit(X, y)
    code = """
        fit <- rpart::rpart(factor(y) ~ side, parms = list(split = split), cp = 0)
        list(improve = fit$splits[1, "improve"])"""
    improve = in_r(code, "rpart", y=y, side=stump.apply(X), split=in_rpart)["improve"]
    assert_close(improve, [stump.nodes()["gain"][0] * unit])
