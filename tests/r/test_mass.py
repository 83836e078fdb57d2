"""LDA and QDA against live MASS."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

from pyrtree import LDA, QDA, compare_with_r
from tests.helpers import assert_close, gaussian_classes, in_r, mixed_frame, signs_towards

pytestmark = [
    pytest.mark.live_r("MASS"),
    pytest.mark.filterwarnings("ignore:The columns are collinear"),
]
X, y = gaussian_classes(300, 6, 4)
PRIORS = np.array([0.1, 0.2, 0.3, 0.4])
both = pytest.mark.parametrize("kind", [LDA, QDA])


def assert_passes_within(report, tolerance):
    assert report.status == "passed", report
    assert report.to_frame()["difference"].max() <= tolerance
    assert not report.to_frame()["not_compared"].any()


@both
@pytest.mark.parametrize("method", ["moment", "mle"])
@pytest.mark.parametrize("priors", [None, PRIORS])
@pytest.mark.parametrize(("offset", "tolerance"), [(0, 1e-10), (1e8, 1e-6)])
def test_options(kind, method, priors, offset, tolerance):
    moved = X + offset
    report = compare_with_r(kind(method=method, priors=priors), moved[:200], y[:200], moved[200:])
    assert_passes_within(report, tolerance)


@both
@pytest.mark.parametrize(
    "data",
    [load_iris(return_X_y=True), load_breast_cancer(return_X_y=True), mixed_frame(n_classes=3)],
    ids=["iris", "breast cancer", "factors"],
)
def test_data_sets(kind, data):
    assert_passes_within(compare_with_r(kind(), *data), 1e-10)


@pytest.mark.parametrize("n_components", [1, 2])
def test_dimen(n_components):
    model = LDA(n_components=n_components).fit(X, y)
    assert_passes_within(compare_with_r(model, X, y), 1e-10)
    assert np.abs(model.predict_proba(X) - LDA().fit(X, y).predict_proba(X)).max() > 0.01


@pytest.mark.parametrize(
    ("kind", "noise", "tolerance"),
    [
        (LDA, 0, 1e-10),
        (LDA, 2e-5, 1e-10),
        (LDA, 1e-3, 1e-10),
        (QDA, 1e-3, 1e-10),
        (QDA, 1e-5, 1e-7),
    ],
)
def test_collinear(kind, noise, tolerance):
    total = X[:, 0] + X[:, 1] + noise * np.random.default_rng(1).normal(size=300)
    assert_passes_within(compare_with_r(kind(), np.column_stack([X, total]), y), tolerance)


def test_wide():
    report = compare_with_r(LDA(), *gaussian_classes(30, 80))
    assert_passes_within(report, 1e-10)
    assert "Leave-one-out" in report.unchecked[0]


@both
def test_priors_given_at_prediction(kind):
    code = f"""
        fit <- MASS::{kind.__name__.lower()}(x, y)
        list(posterior = stats::predict(fit, x, prior = prior)$posterior)"""
    expected = in_r(code, "MASS", x=X, y=y, prior=PRIORS)["posterior"]
    assert_close(kind().fit(X, y).predict_proba(X, priors=PRIORS), expected)


def test_factors_mean_what_they_mean_in_a_formula():
    frame, labels = mixed_frame()
    code = """
        data <- data.frame(y = factor(y), age, dose = factor(dose))
        fit <- MASS::lda(y ~ age + dose, data)
        list(scaling = fit$scaling, trace = proportions(fit$svd^2))"""
    columns = {"age": frame["age"].values, "dose": frame["dose"].cat.codes.values}
    expected = in_r(code, "MASS", y=labels == "well", **columns)
    model = LDA().fit(frame[["age", "dose"]], labels)
    signs = signs_towards(model.scalings_, expected["scaling"])
    assert_close(model.scalings_ * signs, expected["scaling"])
    assert_close(model.explained_variance_ratio_, expected["trace"])


def test_data_that_r_refuses_is_no_agreement():
    report = compare_with_r(LDA(), X * 1e-6, y)
    assert report.status == "skipped"
    assert "constant within groups" in report.reason


@both
@pytest.mark.parametrize("distance", [15, 20, 1000])
def test_leave_one_out_for_a_row_so_far_out_that_cv_true_underflows(kind, distance):
    assert_passes_within(compare_with_r(kind(), np.vstack([X[0] + distance, X[1:]]), y), 1e-10)


def test_a_label_that_r_draws_lots_for_is_counted_apart():
    report = compare_with_r(LDA(), [[1], [2], [4], [5]], [0, 0, 1, 1], [[3], [0], [6]])
    findings = report.to_frame().set_index("quantity")
    assert findings.loc["labels", ["compared", "not_compared"]].tolist() == [2, 1]
    assert "1 more not checked" in str(report)


def test_a_class_of_one_row_and_pandas_output():
    iris, species = load_iris(return_X_y=True)
    report = compare_with_r(LDA().set_output(transform="pandas"), iris[:101], species[:101])
    assert report.status == "passed", report
    assert "one row" in report.unchecked[0]


def test_ill_conditioned_data_never_lets_a_wrong_model_pass():
    nearly = X[:, 0] + 1e-6 * np.random.default_rng(1).normal(size=300)
    awful = np.column_stack([X, nearly]) + 1e8
    model = QDA().fit(awful, y)
    model.log_determinants_ += 0.01
    assert not compare_with_r(model, awful, y)
