"""Users' own R code, scikit-learn's models and pipelines."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

from pyrtree import LDA, QDA, Reference, RUnavailableError, compare_with_r
from tests.helpers import assert_close, gaussian_classes, run_script

pytestmark = pytest.mark.live_r("MASS", "rpart")
X, y = gaussian_classes()
PRCOMP = "function(x, y, x_new) { fit <- prcomp(x); list(axes = fit$rotation, sd = fit$sdev) }"


def components(model, *_):
    return {"axes": model.components_.T, "sd": np.sqrt(model.explained_variance_)}


def test_code_as_text_or_file_and_up_to_sign(tmp_path):
    (tmp_path / "pca.R").write_text(f"# größe\npca <- {PRCOMP}\n", "utf-8-sig", newline="\r\n")
    for code in (PRCOMP, tmp_path / "pca.R"):
        assert compare_with_r(PCA(), X, y, reference=Reference(code, components, up_to_sign="axes"))
    model = PCA().fit(X)
    model.components_[0] *= -1
    reports = [
        compare_with_r(each, X, y, reference=Reference(PRCOMP, components))
        for each in (model, PCA())
    ]
    assert "failed" in [report.status for report in reports]


def test_tolerances_are_per_quantity():
    model, reference = PCA().fit(X), Reference(PRCOMP, components, up_to_sign=["axes"])
    model.explained_variance_[2] += 1e-4
    for tolerances, status in [({"axes": 1}, "failed"), ({"sd": 1e-3}, "passed")]:
        report = compare_with_r(model, X, y, reference=reference, tolerances=tolerances)
        assert report.status == status
    for tolerances in ({"sdev": 1}, {"sd": np.nan}, {"sd": np.inf}):
        with pytest.raises(ValueError, match="tolerances"):
            compare_with_r(model, X, y, reference=reference, tolerances=tolerances)


def compare_body(body, **options):
    reference = Reference(f"function(x, y, x_new) {{ {body} }}", lambda *_: {"a": [1, 2]})
    return compare_with_r(None, X, y, reference=reference, **options)


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("stop('oh no')", RUnavailableError, "oh no"),
        ("list(a = ", RUnavailableError, "unexpected"),
        ("1:2", RUnavailableError, "named list"),
        ("list(a = 1:2, 3)", RUnavailableError, "named list"),
        ("list(a = 0, a = 1:2)", RUnavailableError, "named list"),
        ("list(a = 'text')", RUnavailableError, "a is not numeric"),
        ("quit()", RUnavailableError, "stopped in mid-call"),
        ("repeat {}", RUnavailableError, "no answer within"),
        ("list(b = 1:2)", ValueError, "must match"),
    ],
)
def test_faulty_r_code_is_an_error_and_the_next_call_works(body, error, message):
    with pytest.raises(error, match=message):
        compare_body(body, timeout=2)
    assert compare_body("list(a = cbind(1:2))")


def test_no_number_from_r_is_no_agreement():
    assert compare_body("list(a = c(1, NA))").status == "partial"
    assert compare_body("list(a = c(NA, NA))").status == "failed"


def test_names_and_levels_reach_r_as_data(tmp_path):
    texts = ["a b", "`q`", '"); quit(); ("', "年齢😀", "back\\slash\n", "NA", "", "row.names"]
    frame = pd.DataFrame({text: np.arange(9.0) / 7 for text in texts})
    frame["f"] = pd.Categorical([*texts[::-1], None], texts, ordered=True)
    code = """function(x, y, x_new) list(
      names = utf8ToInt(paste(names(x), collapse = "|")),
      levels = utf8ToInt(paste(levels(x_new$f), collapse = "|")),
      codes = c(as.integer(x$f[1:8]), is.na(x$f[9]), is.ordered(x$f), y), sevenths = x[[2]]
    )"""
    ours = {
        "names": [*map(ord, "|".join(frame))],
        "levels": [*map(ord, "|".join(texts))],
        "codes": [*range(8, 0, -1), 1, 1, *[2, 1, 3] * 3],
        "sevenths": np.arange(9) / 7,
    }
    reference = Reference(code, lambda *_: ours)
    report = compare_with_r(None, frame, ["b", "B", "c"] * 3, frame[:2], reference=reference)
    assert report
    for name, values in run_script(report, tmp_path).items():
        assert_close(values, ours[name], 1e-15)


def test_a_pipeline_is_compared_at_its_last_step():
    inner = make_pipeline(PCA(3), make_pipeline(LDA()))
    report = compare_with_r(make_pipeline(StandardScaler(), inner), X, y, X[:5])
    assert (report.model, report.status) == ("LDA", "passed")
    assert report.to_frame().set_index("quantity")["compared"]["means"] == 3 * 3


@pytest.mark.parametrize(
    ("model", "twin"),
    [(LinearDiscriminantAnalysis(solver="lsqr"), LDA), (QuadraticDiscriminantAnalysis(), QDA)],
)
def test_the_cause_given_for_scikit_learn_is_the_true_one(model, twin):
    report = compare_with_r(model, X, y)
    assert report.status == "failed"
    assert "degrees of freedom" in report.reason
    assert_close(model.fit(X, y).predict_proba(X), twin(method="mle").fit(X, y).predict_proba(X))


def test_scikit_learns_tree_agrees_until_it_is_pruned():
    assert compare_with_r(DecisionTreeClassifier(max_depth=2, random_state=0), X, y)
    report = compare_with_r(DecisionTreeClassifier(ccp_alpha=0.02, random_state=0), X, y)
    assert report.status == "failed"
    assert "rpart has nothing like ccp_alpha" in report.reason


def test_scikit_learns_tree_on_one_column_or_on_sparse_ones():
    stump = DecisionTreeClassifier(max_depth=1, random_state=0)
    assert compare_with_r(stump, X[:, :1], y)
    assert compare_with_r(make_pipeline(OneHotEncoder(), stump), X[:, :1] > 0, y)


def test_r_gets_the_rows_that_a_target_encoder_gave_in_training():
    encoded = make_pipeline(TargetEncoder(cv=KFold(3)), LDA())
    assert compare_with_r(encoded, X.round(), y == 1)


@pytest.mark.parametrize("response", [X[:, 1], (10 * X[:, 1]).astype(int)])
def test_a_regressions_response_stays_numbers(response):
    code = "function(x, y, x_new) list(slope = coef(lm(y ~ x))[2])"
    reference = Reference(code, lambda model, *_: {"slope": model.coef_})
    assert compare_with_r(LinearRegression(), X[:, :1], response, reference=reference)
