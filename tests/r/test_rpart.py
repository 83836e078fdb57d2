"""CARTClassifier against live rpart. validation/rpart_parity.py has the full sweep."""

import runpy

import numpy as np
import pandas as pd
import pytest

from pyrtree import CARTClassifier, compare_with_r, export_text
from tests.cg.data import tangled
from tests.helpers import ROOT, assert_close, in_r

pytestmark = pytest.mark.live_r("rpart")
SWEEP = runpy.run_path(ROOT / "validation" / "rpart_parity.py")


def unordered(frame):
    return frame.apply(lambda c: c.cat.as_unordered() if c.dtype == "category" else c)


X, y = tangled(300, "cdccdc", missing=0.15)
X = unordered(X)
FOLDS = np.arange(300) % 10


def assert_identical(model, rows=X, labels=y, new_rows=None, weights=None):
    report = compare_with_r(model.fit(rows, labels, weights), rows, labels, new_rows)
    assert report.status == "passed", report
    return report.to_frame().set_index("quantity")


def r_data(package, name, label):
    code = """
        utils::data(list = name, package = package, envir = environment())
        data <- get(name)
        columns <- setdiff(names(data), label)
        list(x = data.matrix(data[columns]), columns = columns, y = as.character(data[[label]]))"""
    data = in_r(code, package, package=package, name=name, label=label)
    return pd.DataFrame(data["x"], columns=data["columns"]), np.array(data["y"])


@pytest.mark.filterwarnings("ignore:Rows with no label")
@pytest.mark.parametrize("seed", range(40))
def test_random_data(seed):
    *case, _ = SWEEP["draw_case"](seed)
    report = compare_with_r(*case)
    assert SWEEP["outcome_of"](report) != SWEEP["UNEXPLAINED"], report


@pytest.mark.live_r("MASS", "mlbench")
@pytest.mark.parametrize("cp", [0.01, 0])
@pytest.mark.parametrize(
    "source",
    [
        ("rpart", "kyphosis", "Kyphosis"),
        ("datasets", "iris", "Species"),
        ("MASS", "Pima.tr2", "type"),
        ("mlbench", "Sonar", "Class"),
    ],
    ids=lambda source: source[1],
)
def test_real_data(source, cp):
    rows, labels = r_data(*source)
    findings = assert_identical(CARTClassifier(cp, cv=np.arange(len(rows)) % 10), rows, labels)
    assert not findings["not_compared"].any()
    assert findings.loc["held_out_errors", "verdict"] == "agrees"


@pytest.mark.live_r("MASS")
def test_the_cp_table_is_rparts_approximation_and_not_the_exact_sequence():
    parts = [r_data("MASS", name, "type") for name in ("Pima.tr", "Pima.te")]
    rows, labels = pd.concat([part[0] for part in parts]), np.concatenate([p[1] for p in parts])
    assert_close(CARTClassifier(cv=0).fit(rows, labels).cp_table_["CP"][4], 0.02071563, 5e-9)


def test_the_text_is_rparts():
    rows, labels = r_data("rpart", "kyphosis", "Kyphosis")
    code = "list(text = utils::capture.output(rpart::rpart(Kyphosis ~ ., rpart::kyphosis)))"
    ours = export_text(CARTClassifier().fit(rows, labels), digits=8).splitlines()
    theirs = in_r(code, "rpart")["text"]
    assert [line.split() for line in ours[5:]] == [line.split() for line in theirs[5:]]
    assert [line.index(")") for line in ours[5:]] == [line.index(")") for line in theirs[5:]]


def test_with_an_asymmetric_loss_xerror_is_right_where_rs_is_not():
    rows, labels = r_data("rpart", "kyphosis", "Kyphosis")
    model = CARTClassifier(loss=[[0, 1], [5, 0]], cv=np.arange(81) % 10)
    assert assert_identical(model, rows, labels).loc["held_out_errors", "verdict"] == "agrees"
    assert_close(model.cp_table_["xerror"][1], 1)
    # The loss decides the labels, and plays no part in the probabilities.
    assert_identical(model.set_params(max_depth=1), rows, labels)
    assert (model.predict(rows) != model.classes_[model.predict_proba(rows).argmax(axis=1)]).any()


@pytest.mark.parametrize(
    "options",
    [
        {"min_samples_leaf": 4},
        {"min_samples_split": 8},
        {"max_depth": 2},
        {"priors": [0.3, 0.7]},
        {"costs": {"c0": 3, "d1": 0.5}},
        {"surrogate_style": 1},
        {"use_surrogates": 1},
        {"use_surrogates": 0},
        {"max_surrogates": 0},
        {"max_surrogates": 2, "max_competitors": 1},
        {"criterion": "entropy"},
        {"pruning": "min"},
        {"pruning": "1se"},
        {"pruning": "depth"},
    ],
    ids=str,
)
def test_each_option(options):
    plain, model = (
        CARTClassifier(0.002, cv=FOLDS).fit(X, y),
        CARTClassifier(0.002, cv=FOLDS, **options),
    )
    assert_identical(model)
    assert not model.splits().equals(plain.splits())


@pytest.mark.parametrize("cp", [0, 0.011, 0.03, 0.9, "a row of the table"])
def test_prune(cp):
    model = CARTClassifier(0.002, cv=FOLDS).fit(X, y)
    pruned = model.prune(model.cp_table_["CP"][3] if isinstance(cp, str) else cp)
    report = compare_with_r(pruned, X, y)
    assert report.status == "passed", report


@pytest.mark.parametrize("weights", [None, np.ones(300)], ids=["unweighted", "weighted"])
def test_rows_with_no_label_or_no_value(weights):
    rows, labels = X.mask(np.tile(FOLDS[:, None] == 3, 6)), np.where(np.arange(300) % 7, y, np.nan)
    model = CARTClassifier(cv=np.arange(300) % 9)
    with pytest.warns(UserWarning, match="left out"):
        assert_identical(model, rows, labels, weights=weights)
    assert model.nodes()["n"][1] == (231 if weights is None else 257)


def test_infinity_is_missing_when_fitting_and_a_number_when_predicting():
    rows = X.assign(c0=X["c0"].fillna(np.inf), c2=X["c2"].fillna(-np.inf))
    model = CARTClassifier(cv=FOLDS)
    with pytest.warns(UserWarning, match="infinite values in column 'c0', 'c2'"):
        assert_identical(model, rows)
    plain = CARTClassifier(cv=FOLDS).fit(X, y)
    assert model.splits().equals(plain.splits())
    assert (model.apply(rows) != model.apply(X)).any()


def test_zero_weights():
    assert_identical(CARTClassifier(0, cv=FOLDS), weights=np.arange(300) % 3)


def test_ordered_factors_booleans_and_levels_that_do_not_occur():
    rows, labels = tangled(300, "dddc", n_classes=3)
    rows["d1"] = rows["d1"].cat.set_categories(list("p_q-r"))
    rows["d2"] = rows["d2"].cat.as_unordered().cat.add_categories("z")
    rows["c3"] = rows["c3"] > 0
    new_rows = rows.assign(d1=np.resize(list("p_q-r"), 300), d2=np.resize(list("pqrsz"), 300))
    assert_identical(CARTClassifier(0, priors=[0.25, 0.25, 0.5], cv=FOLDS), rows, labels, new_rows)


def test_close_values_are_split_and_a_value_on_the_cut_goes_high():
    rows = (1 + 1e-7 * (np.arange(40) >= 20))[:, None]
    model = CARTClassifier(cv=0).fit(rows, np.arange(40) >= 20)
    cut = model.splits()["cut"][0]
    new_rows = [[np.nextafter(cut, 0)], [cut]]
    assert model.predict(new_rows).tolist() == [False, True]
    assert_identical(model, rows, np.arange(40) >= 20, new_rows)


def test_a_tree_with_no_split():
    noise = np.random.default_rng(0).normal(size=(300, 2))
    for model in (CARTClassifier(0.2, cv=FOLDS), CARTClassifier(min_samples_split=999, cv=FOLDS)):
        assert_identical(model, noise)
        assert model.get_depth() == 0


def test_information_with_fractional_weights_finds_the_cuts_that_r_passes_over():
    rows, labels = tangled(200, "cc")
    weights = np.random.default_rng(0).uniform(0.2, 2, 200)
    model = CARTClassifier(0, criterion="information", cv=FOLDS[:200]).fit(rows, labels, weights)
    report = compare_with_r(model, rows, labels)
    assert (report.status, "last bits" in report.unchecked[0]) == ("passed", True)


@pytest.mark.parametrize(
    ("rules", "field", "quantity"),
    [
        ("primaries", "cut", "cuts"),
        ("primaries", "merit", "improvements"),
        ("surrogates", "adjusted", "agreements"),
    ],
)
@pytest.mark.parametrize("priors", [None, [0.3, 0.7]], ids=["exact", "may be unstable in R"])
def test_a_slightly_wrong_rule_fails(rules, field, quantity, priors):
    model = CARTClassifier(0.005, priors=priors, cv=FOLDS).fit(X.round(2), y)
    getattr(getattr(model.tree_, rules), field)[:] += 1e-7
    report = compare_with_r(model, X.round(2), y)
    assert (report.status, quantity in report.reason) == ("failed", True)


def test_what_r_cannot_repeat_is_named():
    validated = CARTClassifier().fit(X, y, X_val=X[:50], y_val=y[:50])
    assert "xerror" in compare_with_r(validated, X, y).unchecked[0]
    many = pd.DataFrame({"f": np.arange(300) % 40}, dtype="category")
    assert "40 levels of 'f'" in compare_with_r(CARTClassifier(), many, np.arange(300) % 3).reason


def test_a_rare_class_by_information():
    labels = np.arange(50_000) < 10
    rows = np.random.default_rng(8).normal(size=(50_000, 3)) + 4 * labels[:, None]
    assert_identical(CARTClassifier(criterion="information", cv=0), rows, labels)


@pytest.mark.parametrize(
    "weights",
    [0.1 * (1 + np.arange(300) % 3), np.full(300, 1 / 300), 150 / np.bincount(y)[y]],
    ids=["tenths", "summing to 1", "balanced"],
)
def test_fractional_weights_that_repeat(weights):
    assert_identical(CARTClassifier(cv=FOLDS), X.assign(c0=np.arange(300.0)), weights=weights)


def test_the_classes_are_numbered_as_y_declares_them():
    labels = pd.Categorical.from_codes(y, ["yes", "no"])
    model, plain = CARTClassifier(cv=FOLDS), CARTClassifier(cv=FOLDS).fit(X, y)
    assert_identical(model, labels=labels)
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.splits().equals(plain.splits())
    assert_close(model.predict_proba(X), plain.predict_proba(X)[:, ::-1])
    assert ((model.predict(X) == "no") == plain.predict(X)).all()


@pytest.mark.live_r("mlbench")
def test_a_tie_that_r_cannot_repeat_excuses_nothing_else():
    rows, labels = r_data("mlbench", "Vehicle", "Class")
    model = CARTClassifier(cv=0).fit(rows, labels)
    assert compare_with_r(model, rows, labels).status != "failed"
    model.tree_.surrogates.cut[:] += 1000
    assert compare_with_r(model, rows, labels).status == "failed"


def test_a_missing_xerror_fails():
    model = CARTClassifier(cv=FOLDS).fit(X, y)
    model.cp_table_[["xerror", "xstd"]] = np.nan
    assert "held_out_errors" in compare_with_r(model, X, y).reason
