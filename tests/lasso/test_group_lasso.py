"""The group lasso against its definition. tests/r/test_grpreg.py compares it with grpreg."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import linalg
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale

from pyrtree import GroupLassoClassifier, GroupLassoClassifierCV
from pyrtree.arrays import Segments
from pyrtree.datasets import make_grouped
from pyrtree.lasso.basis import Basis
from tests.helpers import assert_close, gaussian_classes, mixed_frame

X, y, GROUPS = make_grouped(200, group_sizes=[4, 1, 7, 3], within_correlation=0.6, random_state=0)


def path_of(groups, **options):
    return GroupLassoClassifierCV(groups, selection="bic", **options)


def kkt_violations(model, X, y, groups):
    """For each alpha, from the coefficients alone, in a basis of our own choosing."""
    errors = (expit(X @ model.coef_path_ + model.intercept_path_) - y[:, None]) / len(y)
    worst, centred = np.abs(errors.sum(axis=0)), X - X.mean(axis=0)
    for name, weight in zip(model.group_names_, model.group_weights_, strict=True):
        columns = centred[:, groups == name]
        basis = linalg.orth(columns, 1e-10) * np.sqrt(len(y))
        effect = basis.T @ columns @ model.coef_path_[groups == name] / len(y)
        size, penalty = np.linalg.norm(effect, axis=0), model.alphas_ * weight
        slope = model.l1_ratio / np.where(size > 0, size, 1) + (1 - model.l1_ratio) / 4
        gradient = np.linalg.norm(basis.T @ errors + penalty * slope * effect, axis=0)
        worst = np.maximum(worst, gradient - penalty * model.l1_ratio * (size == 0))
    return worst


@pytest.mark.parametrize("tol", [1e-5, 1e-10])
@pytest.mark.parametrize("l1_ratio", [1, 0.4])
@pytest.mark.parametrize(
    ("n_rows", "sizes", "correlation"),
    [
        (300, [5] * 8, 0),
        (60, [20] * 10, 0.8),
        (50, [1] * 300, 0.95),
        (40, [1, 60, 2, 30, 5], 0.5),
        (150, [1, 2, 3] * 12, 0.9),
        (2000, [30] * 10, 0.5),
    ],
)
def test_the_whole_path_meets_the_kkt_conditions(n_rows, sizes, correlation, l1_ratio, tol):
    rows, labels, groups = make_grouped(
        n_rows,
        group_sizes=sizes,
        within_correlation=correlation,
        between_correlation=correlation,
        random_state=0,
    )
    model = path_of(groups, l1_ratio=l1_ratio, tol=tol).fit(rows, labels)
    violations = kkt_violations(model, rows, labels, groups)
    assert len(violations) > 30
    assert violations[1:].max() <= 1.01 * tol
    assert not model.coef_path_[:, 0].any()  # R's first alpha is short of the true one by 1e-6
    assert violations[0] <= max(tol, 2e-6 * model.alphas_[0] * model.group_weights_.max())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("bend", [lambda Z: np.exp(1.5 * Z), lambda Z: 1.0 * (Z > 0.1)])
@pytest.mark.parametrize(("shared", "n_rows"), [(1, 100), (10, 100), (10, 15)])
def test_skewed_and_binary_columns_that_are_correlated_converge(seed, bend, shared, n_rows):
    random = np.random.default_rng(seed)
    normal = random.normal(size=(n_rows, 60)) + shared * random.normal(size=(n_rows, 1))
    labels = random.random(n_rows) < expit(scale(normal[:, 0]))
    rows, groups = bend(normal / np.sqrt(shared)), np.arange(60) // 3
    assert kkt_violations(path_of(groups).fit(rows, labels), rows, labels, groups).max() <= 1e-5


def test_a_fold_that_is_separated_by_unpenalized_columns_is_named():
    x = np.arange(20.0)
    model = GroupLassoClassifierCV(unpenalized=[0], random_state=0)
    with pytest.raises(ValueError, match="In one fold's training rows: The unpenalized"):
        model.fit(np.column_stack([x, np.sin(x)]), (x >= 10) | (x == 0))


def logistic_regression(penalty, **options):
    """scikit-learn's, whose penalty is against the summed loss. Its names vary by version."""
    model = LogisticRegression(tol=1e-12, **options)
    known = model.get_params()
    if known.get("penalty") == "l2" and "l1_ratio" in options:
        model.set_params(penalty="elasticnet")
    return model.set_params(**{"alpha": penalty} if "alpha" in known else {"C": 1 / penalty})


def test_groups_of_one_are_the_lasso():
    model = GroupLassoClassifier(alpha=0.02, tol=1e-10).fit(X, y)
    lasso = logistic_regression(200 * 0.02, solver="saga", max_iter=10**5, l1_ratio=1)
    lasso.fit(scale(X), y)
    assert_close(model.coef_ * X.std(axis=0), lasso.coef_, 1e-8)
    assert model.selected_groups_ == [f"x{j}" for j in np.flatnonzero(lasso.coef_)]


def test_no_penalty_is_logistic_regression():
    plain = logistic_regression(1e-30, solver="newton-cholesky").fit(X, y)
    for options in ({"alpha": 0}, {"unpenalized": range(15)}):
        model = GroupLassoClassifier(GROUPS, tol=1e-10, **options).fit(X, y)
        assert_close(model.predict_proba(X), plain.predict_proba(X), 1e-8)


def test_only_a_groups_span_matters():
    mixed = X.copy()
    mixed[:, :4] = X[:, :4] @ np.random.default_rng(0).normal(size=(4, 4)) * 1e-8
    mixed = np.column_stack([mixed, X[:, 5] - X[:, 6], np.full(200, 0.1)]) + 1e5 * (
        np.arange(17) > 4
    )
    model = GroupLassoClassifier([*GROUPS, 2, 0], tol=1e-10).fit(mixed, y)
    assert model.group_ranks_.tolist() == [4, 1, 7, 3]
    assert model.coef_[0, -1] == 0
    expected = GroupLassoClassifier(GROUPS, tol=1e-10).fit(X, y).predict_proba(X)
    assert_close(model.predict_proba(mixed), expected, 1e-8)


def test_overlapping_groups_are_copies_and_other_columns_are_zero():
    model = GroupLassoClassifier({"a": [0, 1, 5], "b": [5, 6, 7]}, tol=1e-10).fit(X, y)
    copies = GroupLassoClassifier(list("aaabbb"), tol=1e-10).fit(X[:, [0, 1, 5, 5, 6, 7]], y)
    assert copies.coef_.all()
    assert_close(model.coef_[0], np.bincount([0, 1, 5, 5, 6, 7], copies.coef_[0], 15), 1e-9)
    assert_close(model.decision_function(X), X @ model.coef_[0] + model.intercept_)


def test_duplicated_groups_and_columns_converge():
    twice = np.column_stack([X, X])
    for groups, once in ((None, None), ([*GROUPS, *GROUPS + 4], GROUPS)):
        expected = path_of(once, tol=1e-10).fit(X, y).path()["deviance"]
        assert_close(path_of(groups, tol=1e-10).fit(twice, y).path()["deviance"], expected, 1e-5)


def test_a_factor_is_a_group_and_results_are_named():
    frame, labels = mixed_frame()
    model = GroupLassoClassifier(alpha=0.03, unpenalized=["dose"]).fit(frame, labels)
    assert model.group_names_ == ["age", "body mass", "größe", "town", "smokes"]
    assert model.group_ranks_.tolist() == [1, 1, 1, 2, 1]
    coefficients = model.coefficients()
    assert coefficients[["(Intercept)", "dose[mid]", "dose[hi]"]].all()
    in_use = {name.split("[")[0] for name in coefficients.index[coefficients != 0]}
    assert (
        in_use - {"(Intercept)", "dose"} == set(model.selected_groups_) != set(model.group_names_)
    )
    effect = frame["age"] * coefficients["age"]
    assert_close(model.group_norms()["age"].iloc[-1], effect.std(ddof=0))
    assert_close(pickle.loads(pickle.dumps(model)).predict_proba(frame), model.predict_proba(frame))


def test_separable_data_ends_the_path_and_one_alpha_is_still_solved():
    separable = np.column_stack([X, X[:, 0] / 9 + 2 * y])
    model = GroupLassoClassifierCV([*GROUPS, 9], random_state=0).fit(separable, y)
    deviances = model.path()["deviance"]
    assert 10 < len(deviances) < 100
    assert 0.01 <= deviances.iloc[-1] / deviances[0] < 0.012
    assert GroupLassoClassifier([*GROUPS, 9], alpha=1e-6).fit(separable, y).score(separable, y) == 1
    with pytest.raises(ValueError, match="unpenalized columns alone separate"):
        GroupLassoClassifier(unpenalized=[15]).fit(separable, y)
    with pytest.raises(ValueError, match="saturated at alpha=1e-07"):
        path_of(None, alphas=[1e-7]).fit(separable, y)


def test_each_way_to_choose_alpha():
    def chosen(selection, **validation):
        model = GroupLassoClassifierCV(
            GROUPS, alphas=30, selection=selection, random_state=0, tol=1e-9
        )
        return model.fit(X[:150], y[:150], **validation)

    model = chosen("min")
    path, best = model.path(), model.path()["cv_error"].idxmin()
    assert model.alpha_ == path["alpha"][best]
    limit = path["cv_error"][best] + path["cv_standard_error"][best]
    assert chosen("1se").alpha_ == path["alpha"][path["cv_error"] <= limit].max() > model.alpha_
    for name, cost in (("aic", 2), ("bic", np.log(150))):
        assert chosen(name).alpha_ == path["alpha"][(path["deviance"] + cost * path["df"]).idxmin()]
    validated = chosen("min", X_val=X[150:], y_val=y[150:])
    assert_close(
        validated.cv_errors_.min(), 2 * log_loss(y[150:], validated.predict_proba(X[150:]))
    )
    alone = GroupLassoClassifier(GROUPS, alpha=validated.alpha_, tol=1e-9).fit(X[:150], y[:150])
    assert_close(alone.coef_, validated.coef_, 1e-7)


def test_a_large_validation_set_gives_the_mean_and_standard_error_of_its_rows():
    rows, labels, groups = make_grouped(3200, group_sizes=[3] * 4, random_state=0)
    new, truth = rows[200:], labels[200:, None]
    model = GroupLassoClassifierCV(groups).fit(rows[:200], labels[:200], new, labels[200:])
    fitted = expit(new @ model.coef_path_ + model.intercept_path_)
    losses = -2 * np.log(np.where(truth == 1, fitted, 1 - fitted))
    assert_close(model.cv_errors_, losses.mean(axis=0))
    assert_close(model.cv_standard_errors_, losses.std(axis=0, ddof=1) / np.sqrt(3000))


def test_nothing_to_select():
    for model in (GroupLassoClassifier(), GroupLassoClassifierCV()):
        probabilities = model.fit(np.ones((200, 2)), y).predict_proba([[1, 1]])
        assert_close(probabilities[0, 1], y.mean(), 1e-5)
        assert model.selected_groups_ == []


def test_failure_to_converge_warns():
    with pytest.warns(ConvergenceWarning, match="did not reach tol=1e-10"):
        GroupLassoClassifier(GROUPS, tol=1e-10, max_iter=1).fit(X, y)


def test_more_classes_go_through_one_against_the_rest():
    rows, labels = gaussian_classes()
    with pytest.raises(ValueError, match="OneVsRestClassifier"):
        GroupLassoClassifier().fit(rows, labels)
    assert OneVsRestClassifier(GroupLassoClassifier()).fit(rows, labels).score(rows, labels) > 0.6


@pytest.mark.parametrize(("n_rows", "sizes"), [(6000, [10] * 20), (30_000, [5] * 4)])
def test_peak_memory_stays_under_four_times_the_input(n_rows, sizes):
    rows, labels, groups = make_grouped(n_rows, group_sizes=sizes, random_state=0)
    tracemalloc.start()
    GroupLassoClassifierCV(groups, cv=3, alphas=40).fit(pd.DataFrame(rows, copy=False), labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * rows.nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_weights": [1, 2]}, "each of 4 penalized groups"),
        ({"group_weights": {7: 1}}, "names 7"),
        ({"group_weights": {1: 0}}, "unpenalized="),
        ({"group_weights": [1, 2, 3, 4], "groups": 3 - GROUPS}, "ambiguous"),
        ({"unpenalized": ["nose"]}, "unpenalized lists 'nose'"),
        ({"cv": [(y == 1, y == 0)]}, "only class 1"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        GroupLassoClassifierCV(GROUPS).set_params(**options).fit(X, y)


def test_penalties_that_differ_only_by_round_off_give_the_same_fit():
    X, y, groups = make_grouped(200, scenario=2, random_state=0)
    alphas = [0.05, 0.03, np.nextafter(0.03, 0), 0.025, 0.02]
    twice, once = (
        GroupLassoClassifierCV(groups, alphas=each, selection="aic", tol=1e-10).fit(X, y)
        for each in (alphas, [0.05, 0.03, 0.025, 0.02])
    )
    assert_close(twice.coef_path_[:, [0, 1, 3, 4]], once.coef_path_, 1e-8)


@pytest.mark.parametrize(("n_columns", "n_distinct"), [(30, 30), (90, 30), (90, 21)])
def test_a_group_wider_than_the_rows_gets_an_orthonormal_basis(n_columns, n_distinct):
    X = np.random.default_rng(0).normal(5, size=(n_distinct, n_columns))[np.arange(30) % n_distinct]
    basis = Basis.of(X, np.arange(30), np.arange(n_columns), Segments(np.array([n_columns])))
    assert_close(basis.vectors @ basis.vectors.T / 30, np.eye(n_distinct - 1))
    assert_close((X - basis.means) @ basis.transform, basis.vectors.T)
