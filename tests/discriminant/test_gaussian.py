"""LDA and QDA against their definitions. tests/r/test_mass.py compares them with MASS."""

import numpy as np
import pytest
from scipy import special, stats

from pyrtree import LDA, QDA
from tests.helpers import assert_close, gaussian_classes

X, y = gaussian_classes()
PRIORS = np.array([0.2, 0.3, 0.5])
both = pytest.mark.parametrize("kind", [LDA, QDA])
methods = pytest.mark.parametrize("method", ["moment", "mle"])


@both
@methods
def test_posteriors_are_bayes_rule_on_normal_densities(kind, method):
    lost = int(method == "moment")
    classes = [X[y == code] for code in range(3)]
    covariances = [np.cov(rows.T, ddof=lost) for rows in classes]
    if kind is LDA:
        freedom = np.bincount(y) - lost
        covariances = [np.average(covariances, axis=0, weights=freedom)] * 3
    densities = [
        stats.multivariate_normal(rows.mean(axis=0), covariance).logpdf(X)
        for rows, covariance in zip(classes, covariances, strict=True)
    ]
    expected = special.softmax(np.transpose(densities) + np.log(PRIORS), axis=1)
    assert_close(kind(priors=PRIORS, method=method).fit(X, y).predict_proba(X), expected)
    assert_close(kind(method=method).fit(X, y).predict_proba(X, priors=PRIORS), expected)


@both
@methods
def test_leave_one_out_is_a_refit_with_the_priors_held(kind, method):
    far = X[:60].copy()
    far[0] += 300  # R gives NaN for such a row
    model = kind(priors=np.bincount(y[:60]) / 60, method=method)
    expected = [
        model.fit(np.delete(far, row, 0), np.delete(y[:60], row)).predict_proba(far[[row]])[0]
        for row in range(60)
    ]
    assert_close(kind(method=method).loo_proba(far, y[:60]), expected)


@pytest.mark.filterwarnings("ignore:The columns are collinear")
def test_leave_one_out_on_wide_data_refits():
    wide, labels = gaussian_classes(12, 20, 2)
    model = LDA(priors=[0.5, 0.5])
    expected = [
        model.fit(np.delete(wide, row, 0), np.delete(labels, row)).predict_proba(wide[[row]])[0]
        for row in range(12)
    ]
    assert_close(model.loo_proba(wide, labels), expected)


def test_leave_one_out_names_what_cannot_be_left_out():
    with pytest.raises(ValueError, match="Class 9 has one row"):
        LDA().loo_proba(X, [9, *y[1:]])
    with pytest.raises(ValueError, match=r"position 7.*'x5'.* is constant"):
        LDA().loo_proba(np.column_stack([X, np.arange(150) == 7]), y)


def test_scores_are_white_within_classes_and_signed_by_the_first_class():
    scores = LDA().fit(X, y).transform(X)
    means = np.array([scores[y == code].mean(axis=0) for code in range(3)])
    residuals = scores - means[y]
    assert_close(residuals.T @ residuals / (150 - 3), np.eye(2))
    assert (means[0] < 0).all()


def test_a_redundant_column_changes_nothing_in_lda_and_is_named_by_qda():
    redundant = np.column_stack([X, X[:, 0] - 2 * X[:, 1]])
    with pytest.warns(UserWarning, match="6 columns span 5"):
        model = LDA().fit(redundant, y)
    assert_close(model.predict_proba(redundant), LDA().fit(X, y).predict_proba(X))
    with pytest.raises(ValueError, match="'x5' is a combination"):
        QDA().fit(redundant, y)


@both
@pytest.mark.parametrize(
    "column", [np.full(150, 0.1), y / 3, np.where(X[:, 0] > 0, 0.3, 0.1 + 0.2)]
)
def test_a_constant_column_is_named_despite_round_off(kind, column):
    with pytest.raises(ValueError, match=r"'x5'.* is constant"):
        kind().fit(np.column_stack([X, column]), y)


def test_equal_means_give_the_priors():
    model = LDA().fit([[-1], [1], [-2], [2], [0]], [0, 0, 1, 1, 1])
    assert_close(model.predict_proba([[5]]), [[0.4, 0.6]])


@both
def test_a_zero_prior_rules_a_class_out(kind):
    assert (kind(priors=[0, 0.5, 0.5]).fit(X, y).predict_proba(X)[:, 0] == 0).all()


def test_a_row_whose_distance_overflows_is_named():
    with pytest.raises(ValueError, match="position 1 is too far"):
        QDA().fit(X * 1e-6, y).predict_proba([[0] * 5, [1e149] * 5])


def test_limits_are_explained():
    with pytest.raises(ValueError, match="at most 2"):
        LDA(n_components=3).fit(X, y)
    with pytest.raises(ValueError, match="Too few rows for QDA in class 9"):
        QDA().fit(X, [9] * 5 + [*y[5:]])


@both
def test_blocks_of_rows_add_up(kind, monkeypatch):
    expected = kind().fit(X, y).predict_proba(X)
    monkeypatch.setattr("pyrtree.arrays.BLOCK_ENTRIES", 16)
    assert_close(kind().fit(X, y).predict_proba(X), expected)
