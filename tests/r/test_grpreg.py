"""The group lasso against live grpreg. validation/grpreg_parity.py has the full sweep."""

import runpy

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from pyrtree import GroupLassoClassifier, GroupLassoClassifierCV, compare_with_r
from pyrtree.datasets import make_grouped
from tests.helpers import ROOT, assert_close, in_r, mixed_frame

pytestmark = pytest.mark.live_r("grpreg")
SWEEP = runpy.run_path(ROOT / "validation" / "grpreg_parity.py")
X, y, GROUPS = make_grouped(200, group_sizes=[4, 1, 7, 3], within_correlation=0.6, random_state=0)


@pytest.mark.parametrize("unpenalized", [None, [8]])
def test_birthwt(unpenalized):
    code = """
        utils::data("Birthwt", package = "grpreg", envir = environment())
        group <- replace(as.integer(Birthwt$group), free + 1, 0)
        tuned <- grpreg::cv.grpreg(
          Birthwt$X, Birthwt$low, group, family = "binomial", fold = folds, eps = 1e-12,
          lambda.min = 0.02, max.iter = 1e7
        )
        c(list(x = Birthwt$X, y = Birthwt$low, group = group, aic = stats::AIC(tuned$fit)),
          tuned["lambda.min"], tuned$fit[c("lambda", "beta", "df", "deviance")])"""
    folds = np.arange(189) % 10 + 1
    r = in_r(code, "grpreg", folds=folds, free=np.array(unpenalized or []))
    model = GroupLassoClassifierCV(
        r["group"], unpenalized=unpenalized, alpha_min_ratio=0.02, cv=folds, tol=1e-10
    )
    path = model.fit(r["x"], r["y"]).path()
    assert_close(model.alphas_, r["lambda"], 1e-12)
    # Beyond log-odds of 10 R rounds its probabilities, and the folds get there sooner.
    largest = np.abs(r["x"] @ model.coef_path_ + model.intercept_path_).max(axis=0)
    is_exact = largest < 10
    assert is_exact.sum() > 50
    coefficients = np.vstack([model.intercept_path_, model.coef_path_])
    assert_close(coefficients[:, is_exact], r["beta"][:, is_exact], 1e-7)
    assert_close([model.alpha_], r["lambda.min"], 1e-12)
    is_exact[0] = bool(unpenalized)  # else R counts no intercept in the first df
    for name in ("df", "deviance", "aic"):
        assert_close(path[name][is_exact], r[name][is_exact], 1e-7)

    errors = compare_with_r(model, r["x"], r["y"]).to_frame().set_index("quantity").loc["cv_errors"]
    assert errors["compared"] >= 100
    assert errors["largest"] <= 1e-8


@pytest.mark.parametrize("seed", range(15))
def test_random_data(seed):
    report = compare_with_r(*SWEEP["draw_case"](seed))
    assert report.status == "passed", report
    largest = report.to_frame().set_index("quantity")["largest"]
    assert all(largest[name] <= target for name, target in SWEEP["TARGETS"].items())


@pytest.mark.parametrize(
    "model",
    [
        GroupLassoClassifier(GROUPS),
        GroupLassoClassifier(GROUPS, alpha=5),
        GroupLassoClassifier(GROUPS, alpha=0.02, unpenalized=[4, 5], l1_ratio=0.5),
        GroupLassoClassifier({"a": [0, 1, 5], "b": [5, 6, 7]}, group_weights={"a": 0.5}),
        GroupLassoClassifierCV(GROUPS, random_state=0),
        GroupLassoClassifierCV(GROUPS, alphas=[0.01, 0.1, 0.03], unpenalized=[4], selection="1se"),
        GroupLassoClassifierCV(selection="bic"),
    ],
    ids=range(7),
)
def test_options_at_the_default_tolerance(model):
    report = compare_with_r(model, X[:150], y[:150], X[150:])
    assert report.status == "passed", report


def test_factors_and_data_on_which_r_rounds_its_probabilities():
    assert compare_with_r(GroupLassoClassifier(), *mixed_frame())
    rows, labels = load_breast_cancer(return_X_y=True)
    assert compare_with_r(GroupLassoClassifier(np.arange(30) % 10, alpha=0.01), rows, labels)


@pytest.mark.parametrize(("tol", "error"), [(1e-10, 1e-7), (1e-5, 1e-2)])
def test_an_error_beyond_what_tol_allows_fails(tol, error):
    model = GroupLassoClassifierCV(GROUPS, alphas=20, tol=tol, random_state=0).fit(X, y)
    model.coef_[0, 0] += error
    model.cv_errors_[3] += error
    model.alphas_[1] *= 1 + 1e-8
    reason = compare_with_r(model, X, y).reason
    assert reason.startswith(
        "R disagrees on: grid, coefficients, mean_log_odds, probabilities, cv_errors."
    )


@pytest.mark.parametrize("selection", ["min", "1se"])
@pytest.mark.parametrize("shift", [-2, 2])
def test_another_penalty_than_rs_fails(selection, shift):
    X, y, groups = make_grouped(200, group_sizes=[3] * 4, random_state=0)
    model = GroupLassoClassifierCV(groups, alphas=30, selection=selection, random_state=0).fit(X, y)
    assert compare_with_r(model, X, y)
    model._choose(model._best() + shift)
    assert compare_with_r(model, X, y).reason.startswith("R disagrees on: choice.")


def test_a_wrong_alpha_or_intercept_on_the_path_fails():
    X, y, groups = make_grouped(200, group_sizes=[3] * 4, random_state=0)
    empty = GroupLassoClassifier(groups, alpha=1).fit(X, y)
    empty.alpha_ = 0.001
    assert compare_with_r(empty, X, y).status == "failed"
    model = GroupLassoClassifier(groups).fit(X, y)
    model.intercept_path_[1] += 0.01
    assert compare_with_r(model, X, y).reason.startswith("R disagrees on: mean_log_odds.")


def test_a_column_in_tiny_units_is_compared():
    X, y, groups = make_grouped(200, group_sizes=[3] * 4, random_state=0)
    assert compare_with_r(GroupLassoClassifier(groups), X * np.geomspace(1e-9, 1, 12), y)
