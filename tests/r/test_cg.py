"""CGTreeClassifier against live bnlearn and gRapHD, and on mlbench's data."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_predict

from pyrtree import CGTreeClassifier, compare_with_r
from tests.cg.data import tangled
from tests.helpers import in_r

pytestmark = pytest.mark.live_r("bnlearn")
X, y = tangled(600, "dcdccdc", n_classes=3)


def verdicts(report):
    return report.to_frame().set_index("quantity")["verdict"]


def exact(*structure, **options):
    return CGTreeClassifier(*structure, smoothing=0, **options)


@pytest.mark.parametrize(
    "model",
    [
        exact(),
        exact("tree", homogeneous=True, priors=[0.2, 0.3, 0.5]),
        exact("empty"),
        exact(sharing=0.5, selection="backward"),
    ],
    ids=str,
)
def test_factors_and_posteriors(model):
    report = compare_with_r(model, X, y, X[::7])
    assert report.status == "passed", report
    assert (
        verdicts(report)[["probabilities", "sds", "log_densities", "posteriors"]] == "agrees"
    ).all()


@pytest.mark.parametrize(
    ("kinds", "options"),
    [
        ("ccccc", {}),
        ("ccccc", {"structure": "tree", "forbidden_edges": [(0, 1)]}),
        ("ddddd", {"structure": "tree"}),
        pytest.param("ddddd", {"criterion": "aic"}, marks=pytest.mark.live_r("gRapHD")),
        pytest.param("cdcdcd", {}, marks=pytest.mark.live_r("gRapHD")),
        pytest.param(
            "cdcdcd",
            {"structure": "tree", "homogeneous": True, "forbidden_edges": [(0, 1)]},
            marks=pytest.mark.live_r("gRapHD"),
        ),
    ],
    ids=str,
)
def test_structure(kinds, options):
    report = compare_with_r(exact(**options), *tangled(400, kinds))
    assert report.status == "passed", report
    assert not report.to_frame()["not_compared"].any()
    assert verdicts(report)["forest_weights"] == "agrees"


def test_a_forest_that_is_not_the_heaviest_fails(monkeypatch):
    rows, labels = tangled(400, "ccccc")
    monkeypatch.setattr("pyrtree.cg.model.share", lambda weights, _: 1 / (1 + np.abs(weights)))
    assert compare_with_r(exact("tree"), rows, labels).reason == "R disagrees on: forest_weights."


def test_full_sharing_is_tree_augmented_naive_bayes():
    rows, labels = tangled(400, "dddddd", n_classes=3)
    code = """
        data <- data.frame(lapply(as.data.frame(x), factor), y = factor(y))
        arcs <- bnlearn::arcs(bnlearn::tree.bayes(data, "y"))
        list(edges = matrix(match(arcs[arcs[, 1] != "y", ], names(data)), ncol = 2))"""
    codes = rows.apply(lambda column: column.cat.codes).to_numpy()
    edges = in_r(code, "bnlearn", x=codes, y=labels)["edges"].astype(int) - 1
    model = exact("tree", sharing=1).fit(rows, labels)
    assert set(map(frozenset, model.edges_[0])) == set(
        map(frozenset, rows.columns.to_numpy()[edges])
    )


@pytest.mark.parametrize(
    ("part", "field", "quantity"),
    [
        ("tables", "probabilities", "probabilities"),
        ("normals", "means", "intercepts"),
        ("normals", "slopes", "slopes"),
        ("normals", "sds", "sds"),
    ],
)
def test_a_slightly_wrong_parameter_fails(part, field, quantity):
    model = exact().fit(X, y)
    getattr(getattr(model._model.densities[1].factors, part), field)[:] += 1e-7
    differing = verdicts(compare_with_r(model, X, y))[lambda verdict: verdict == "differs"]
    assert {quantity, "log_densities", "posteriors"} <= set(differing.index)


def test_a_smoothed_model_is_partial_even_where_the_plain_one_is_degenerate():
    awkward = X.assign(copy=X["c1"], rare=["x", *"ab" * 299, "a"])
    report = compare_with_r(CGTreeClassifier("tree"), awkward, y)
    assert (report.status, bool(report)) == ("partial", False)
    assert "smoothing=0" in report.reason
    assert verdicts(report).to_dict() == dict.fromkeys(
        ["probabilities", "intercepts", "slopes", "sds"], "agrees"
    )


def test_a_level_that_one_class_lacks():
    lacking = X.assign(d2=X["d2"].mask((y == 0) & (X["d2"] == "p"), "q"))
    report = compare_with_r(exact("tree"), lacking, y)
    assert report.status == "passed", report


def test_missing_values_are_checked_in_the_fit_but_not_in_predictions():
    holed, labels = tangled(600, missing=0.1)
    report = compare_with_r(exact(), holed, labels, holed.dropna())
    assert report.status == "passed", report
    assert "incomplete rows" in report.unchecked[0]
    assert compare_with_r(exact(), holed, labels).status == "partial"


@pytest.mark.parametrize(
    "column",
    [
        (X["c1"] * 2.54).round(2),
        1e3 * (X["d0"] == "p") + X["c3"].values[::-1],
        X["c3"].values[::-1] * 1e-6,
    ],
    ids=["nearly collinear", "far apart by level", "tiny units"],
)
def test_awkward_columns(column):
    report = compare_with_r(exact(), X.assign(z=column), y)
    assert report.status == "passed", report


def test_a_class_with_no_rows_is_no_disagreement():
    report = compare_with_r(CGTreeClassifier().partial_fit(X, y, classes=[0, 1, 2, 3]), X, y)
    assert report.status in ("partial", "skipped")


@pytest.mark.parametrize("weights", [1 + y, np.arange(600) % 2])
def test_weights_are_beyond_r(weights):
    report = compare_with_r(exact().fit(X, y, sample_weight=weights), X, y)
    assert (report.status, "weights" in report.reason) == ("skipped", True)


@pytest.mark.live_r("mlbench")
@pytest.mark.filterwarnings("ignore:X has levels that the training rows did not")
@pytest.mark.parametrize(
    ("name", "most_errors"), [("Soybean", 0.1), ("HouseVotes84", 0.1), ("BreastCancer", 0.05)]
)
def test_held_out_posteriors_are_finite_on_real_data_with_gaps(name, most_errors):
    code = """
        utils::data(list = name, package = "mlbench", envir = environment())
        data <- get(name)
        list(x = data.matrix(data[setdiff(names(data), c("Id", "Class"))]), y = data$Class)"""
    data = in_r(code, "mlbench", name=name)
    rows, labels = pd.DataFrame(data["x"], dtype="category"), data["y"].astype(int) - 1
    folds = KFold(10, shuffle=True, random_state=0)
    posteriors = cross_val_predict(
        CGTreeClassifier(), rows, labels, cv=folds, method="predict_proba"
    )
    assert rows.isna().any(axis=None)
    assert np.isfinite(posteriors).all()
    assert (posteriors.argmax(axis=1) != labels).mean() < most_errors
