import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV

import pyrtree
from pyrtree.short_names import SHORT_NAMES, model_named
from tests.helpers import assert_close, mixed_frame

FORMULA = "y ~ poly(age, 3) + bs(`body mass`, df = 4) + town + smokes"


@pytest.fixture
def data():
    X, y = mixed_frame()
    return X.assign(y=y)


@pytest.mark.parametrize("name", SHORT_NAMES)
def test_every_model_fits_predicts_from_a_raw_frame_and_pickles(name, data):
    model = pyrtree.fit(FORMULA, data, name)
    new = data.drop(columns=["y", "dose"]).iloc[:, ::-1]
    expected = model.predict_proba(data)
    assert_close(pickle.loads(pickle.dumps(model)).predict_proba(new), expected)
    assert_close(model.predict_proba(pl.from_pandas(new)), expected)
    assert model.score(data) == (model.classes_[expected.argmax(axis=1)] == data["y"]).mean() > 0.5
    terms = ["poly(age, 3)", "bs(`body mass`, df = 4)", "town", "smokes"]
    assert getattr(model, "group_names_", terms) == terms


@pytest.mark.parametrize("name", SHORT_NAMES)
def test_a_dot_is_the_model_on_the_other_columns(name, data):
    plain = model_named(name).fit(data.drop(columns="y"), data["y"])
    assert_close(pyrtree.fit("y ~ .", data, name).predict_proba(data), plain.predict_proba(data))


@pytest.mark.live_r("MASS", "rpart", "grpreg")
@pytest.mark.parametrize("name", ["lda", "cart", "tlda", "lasso"])
def test_it_goes_to_compare_with_r_and_replays(name, data, tmp_path):
    model, path = pyrtree.fit(FORMULA, data, name), tmp_path / "r.json"
    assert pyrtree.compare_with_r(model, data, recording=path).status == "passed"
    assert pyrtree.compare_with_r(model, data, recording=path).replayed
    with pytest.raises(pyrtree.RecordingError, match="formula"):
        pyrtree.compare_with_r(pyrtree.fit("y ~ age", data, name), data, recording=path)


def test_a_model_that_r_lacks_is_skipped(data):
    report = pyrtree.compare_with_r(pyrtree.fit(FORMULA, data, "forest"), data)
    assert (report.status, "no counterpart" in report.reason) == ("skipped", True)


def test_own_groups_list_terms_or_the_columns_behind_them(data):
    tree = pyrtree.TLDAClassifier({"body": ["age", "log(abs(größe))"], "place": "town"})
    search = GridSearchCV(tree, {"max_depth": [1, 2]}, cv=2)
    model = pyrtree.fit("y ~ poly(age, 2) + log(abs(größe)) + town + dose", data, search)
    expected = {"body": ["poly(age, 2)1", "poly(age, 2)2", "log(abs(größe))"], "place": ["town"]}
    assert model.groups_ == model.model_.best_estimator_.groups == expected
    assert pyrtree.group_permutation_importance(model, data)["size"].tolist() == [2, 1]


def test_a_validation_frame_goes_through_the_formula(data):
    model = pyrtree.fit("y ~ I(2 * age)", data[:120], "tlda", X_val=data[120:])
    X, y = data[["age"]], data["y"]
    plain = pyrtree.TLDAClassifier().fit(X[:120], y[:120], X_val=X[120:], y_val=y[120:])
    pd.testing.assert_frame_equal(model.pruning_path_, plain.pruning_path_)


def test_no_row_is_dropped_and_no_level_becomes_the_baseline(data):
    gappy = data.assign(age=data["age"].mask(data.index < 5))
    assert pyrtree.fit(FORMULA, gappy, "tree").n_samples_fit_ == len(data)
    with pytest.raises(ValueError, match=r"missing values.*poly\(age, 3\)1"):
        pyrtree.fit(FORMULA, gappy, "lda")
    with pytest.raises(ValueError, match="missing labels"):
        pyrtree.fit(FORMULA, data.assign(y=data["y"].mask(data.index < 5)), "cart")
    for formula in (
        "y ~ town",
        "y ~ factor(town)",
        "y ~ age:town",
        "y ~ as.numeric(factor(town))",
        "y ~ relevel(factor(town), 2)",
    ):
        model = pyrtree.fit(formula, data, "lda")
        with pytest.raises(ValueError, match="Paris"):
            model.predict(data.assign(town="Paris"))
        with pytest.raises(ValueError, match="missing values"):
            model.predict(data.assign(town=None))


def test_a_column_called_like_one_of_rs_constants_is_still_needed(data):
    model = pyrtree.fit("y ~ I(age * T) + I(pi * größe)", data.assign(T=data["age"]), "lda")
    with pytest.raises(ValueError, match="uses 'T', which the data lacks"):
        model.predict(data)


def test_few_new_rows_of_many_levels_are_no_identifier(data):
    data["state"] = [f"state {k % 40}" for k in range(len(data))]
    model = pyrtree.fit("y ~ age:state", data, "plda")
    assert_close(model.predict_proba(data[:30]), model.predict_proba(data)[:30])


def test_a_long_sum_needs_no_recursion():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 1500))).add_prefix("x")
    model = pyrtree.fit(f"I(x0 > 0) ~ {' + '.join(data.columns[1:])}", data, "plda")
    assert len(model.groups_) == 1499


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y + age", "has no ~"),
        ("y ~ agee", "Did you mean 'age'"),
        ("y ~ body mass", "needs backticks"),
        ("y ~ log(age", "ends too soon"),
        ("y ~ age - 1", "intercept"),
        ("y ~ 0 + age", "intercept"),
        ("y ~ 1", "no predictors"),
        ("y ~ age * 2", r"inside I\(\)"),
        ("y ~ age | town", r"cannot have \|"),
        ("y ~ log(age)", r"log\(age\): it is undefined at position"),
        ("y ~ sqrt(town)", "needs numbers"),
        ("y ~ I(age - mean(age))", "cannot call mean"),
        ("y ~ system('ls')", "cannot call system"),
        ("y ~ __import__('os')", "cannot be read"),
        ("y ~ poly(age, größe, degree = 2)", r"only the arguments \(x, degree, raw\)"),
        ("y ~ poly(smokes, 2)", "distinct values"),
        ("y ~ bs(age, foo = 1)", "supports only the arguments"),
        ("y ~ bs(smokes, df = 5)", "knots must lie inside"),
        ("y ~ cut(age, 3)", "give the breaks"),
        ("y ~ I(town > 'Oslo')", "ordered factor"),
        ("y ~ I(age + c(1, 2))", "differ in shape"),
        ("round(1000 * age) ~ town", r"put the response in factor\(\)"),
        ("y ~ I(age == c(1, 2))", "use %in%"),
        ("y ~ cut(age, c(-9, 0, 9), labels = FALSE)", "one label for each interval"),
        ("y ~ as.numeric(town)", "it got text"),
        ("y ~ I(1)", "one value for each row"),
    ],
)
def test_what_is_not_supported_names_its_cause(formula, message, data):
    with pytest.raises(ValueError, match=message):
        pyrtree.fit(formula, data, "lda")
