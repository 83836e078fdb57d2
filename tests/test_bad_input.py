"""Every model gives odd data the right result, or an error that names the cause."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import pyrtree
from pyrtree.short_names import SHORT_NAMES
from tests.helpers import assert_close, mixed_frame, quick_model

X, y = mixed_frame(80)
NUMBERS = X.iloc[:, :3]
R_NA = np.array([0x7FF00000000007A2]).view(float)  # a signalling NaN
REFUSED = {
    "X is empty": (X[:0], y[:0]),
    "only one class": (X, ["a"] * 80),
    "infinite values.*'age'": (X.assign(age=X["age"].mask(X.index == 3, np.inf)), y),
    "missing labels": (X, [None, *y[1:]]),
    "several columns named 'a'": (X.set_axis(list("aabcde"), axis=1), y),
    "'day' holds Timestamp": (X.assign(day=pd.date_range("2020", periods=80)), y),
    "dense data is required": (sparse.csr_array(NUMBERS.to_numpy()), y),
    "'age' has only values below": (X.assign(age=1e-170 * X["age"]), y),
    "a label for each": (X, y[:5]),
}
AS_IN_RPART = ("infinite", "missing labels", "'age' has only")  # test_cart.py has these
SAME = {
    "nullable": X.convert_dtypes(),
    "Arrow": X.convert_dtypes(dtype_backend="pyarrow"),
    "Polars": pl.from_pandas(X),
    "sparse columns": X.astype({"age": pd.SparseDtype(float, 0)}),
}
AWKWARD = {
    "two rows": (NUMBERS[:2], ["a", "b"]),
    "a class of one row": (NUMBERS, ["a"] * 79 + ["b"]),
    "fewer rows than folds": (NUMBERS, ["a"] * 78 + ["b"] * 2),
    "constants": (0 * NUMBERS + 3, y),
    "an outlier": (X.assign(age=X["age"].mask(X.index == 3, 1e100)), y),
    "a copy of y": (X.assign(copy=y), y),
    "a level for each row": (X.assign(name=pd.Categorical(X.index)), y),
}
CAUSES = "one row|Too few rows|constant within|A fold has only class"


@pytest.fixture(params=SHORT_NAMES)
def model(request):
    return quick_model(request.param)


def test_bad_data_names_its_cause(model):
    for message, data in REFUSED.items():
        if not (isinstance(model, pyrtree.CARTClassifier) and message.startswith(AS_IN_RPART)):
            with pytest.raises((ValueError, TypeError), match=message):
                model.fit(*data)
    with pytest.raises(ValueError, match="lacks columns that the model was fitted on: 'age'"):
        model.fit(X, y).predict(X.drop(columns="age"))


def test_the_kind_of_frame_does_not_matter(model):
    expected = model.fit(X, y).predict_proba(X)
    for frame in SAME.values():
        assert_close(model.predict_proba(frame), expected)
        assert_close(model.fit(frame, y).predict_proba(frame), expected, 1e-9)


@pytest.mark.filterwarnings("ignore:The columns are collinear")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_probabilities_or_names_its_cause(model, case):
    rows, labels = AWKWARD[case]
    try:
        probabilities = model.fit(rows, labels).predict_proba(rows)
    except ValueError as error:
        assert not model.takes_missing_values  # the trees and CG models take anything
        with pytest.raises(ValueError, match=CAUSES):
            raise error
    else:
        assert_close(probabilities.sum(axis=1), np.ones(len(rows)))


@pytest.mark.parametrize("gap", [np.nan, R_NA[0], None])
def test_a_column_with_no_values_is_ignored_or_named(model, gap):
    gappy = X.assign(nothing=gap)
    if not model.takes_missing_values:
        with pytest.raises(ValueError, match=r"missing values.*'nothing'"):
            model.fit(gappy, y)
        return
    if "groups" in model.get_params():
        model.set_params(groups={"all": list(gappy)})
        model.set_params(**{"size_penalty": None} if "size_penalty" in model.get_params() else {})
    probabilities = model.fit(gappy, y).predict_proba(gappy)
    if "groups" in model.get_params():
        model.set_params(groups={"all": list(X)})
    assert_close(probabilities, model.fit(X, y).predict_proba(X), 1e-9)


@pytest.mark.parametrize(
    ("groups", "message"),
    [({"a": ["height"]}, "lists 'height'"), ({"a": []}, "has no columns"), ({}, "is empty")],
)
@pytest.mark.parametrize("name", ["tree", "tlda", "tplda", "forest", "lasso", "lasso-cv"])
def test_unknown_and_empty_groups(name, groups, message):
    with pytest.raises(ValueError, match=message):
        quick_model(name, groups=groups).fit(X, y)


def test_a_very_deep_tree_needs_no_recursion():
    rows = 1.2 ** np.arange(1500.0)[:, None] / 1e60
    tree = pyrtree.GroupTreeClassifier(splitter=LastRow(), min_class_count=1, pruning=None)
    tree.fit(rows, np.arange(1500) % 2)
    assert tree.get_depth() > 1000
    assert pyrtree.export_text(tree).count("*\n") >= 1000
    assert len(pyrtree.plot.tree(tree, max_depth=3).lines) == 6


class LastRow:
    def fit(self, X, y):
        self.coef_, self.intercept_ = np.array([1 / X.max()]), -0.95


@pytest.mark.parametrize("name", [name for name in SHORT_NAMES if name != "cart"])
def test_a_factor_past_the_limit_is_refused_before_the_memory_is_taken(name):
    data = pd.DataFrame({"id": pd.Categorical(np.arange(40_000)), "y": np.arange(40_000) % 2})
    model = pyrtree.FormulaClassifier("y ~ id", quick_model(name))
    pyrtree.fit("y ~ age", X.assign(y=y), "lda")  # so that no import is counted
    tracemalloc.start()
    with pytest.raises(ValueError, match="levels of 'id'"):
        model.fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="at most 2,500"):
        pyrtree.CGTreeClassifierCV().fit(np.eye(4, 2501), [0, 0, 1, 1])
    data = pd.DataFrame({name: pd.Categorical(np.arange(3000) % 1000) for name in "ab"})
    with pytest.raises(ValueError, match="levels of 'a:b'"):
        pyrtree.fit("y ~ a:b", data.assign(y=0), "lda")
