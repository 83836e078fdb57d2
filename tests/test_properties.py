"""What must not change a model's results, over seeded data with factors and missing values."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import pyrtree
from pyrtree.short_names import SHORT_NAMES
from tests.helpers import assert_close, mixed_frame, quick_model

GROUPS = {"a": ["age", "town"], "b": ["body mass", "größe", "smokes"], "c": ["dose", "age"]}
pytestmark = pytest.mark.parametrize("seed", range(3))


@pytest.fixture(params=SHORT_NAMES)
def case(request, seed):
    """A model, its data, and its probabilities there."""
    model = quick_model(
        request.param, groups=GROUPS, tol=1e-10 if "lasso" in request.param else 1e-4
    )
    model.set_params(**{"pruning": None} if "pruning" in model.get_params() else {})
    X, y = mixed_frame(240, 2 if "lasso" in request.param else 2 + seed, seed)
    if model.takes_missing_values and seed:
        X = X.mask(np.random.default_rng(seed).random(X.shape) < [0.1, 0.1, 0, 0.1, 0.1, 0])
    probabilities = model.fit(X, y).predict_proba(X)
    assert probabilities[:, 0].std() > 0.01  # or any model would pass
    return model, X, y, probabilities


def refitted(model, X, y):
    return clone(model).fit(X, y).predict_proba(X)


def test_column_order(case, seed):
    model, X, y, expected = case
    shuffled = X.iloc[:, np.random.default_rng(seed).permutation(X.shape[1])]
    assert_close(model.predict_proba(shuffled), expected, 0)
    assert_close(refitted(model, shuffled, y), expected, 1e-7)


def test_names_and_order_of_levels(case):
    model, X, y, expected = case
    reordered = X.assign(dose=X["dose"].cat.reorder_categories(["hi", "low", "mid"]))
    assert_close(model.predict_proba(reordered), expected, 0)
    renamed = reordered.assign(town=X["town"].map({"Oslo": "c", "Rennes": "a", "Lyngby": "b"}))
    assert_close(refitted(model, renamed, y), expected, 1e-7)


def test_units(case, seed):
    model, X, y, expected = case
    factors = np.roll([1e-8, 1e8, 3.0], seed)
    moved = X.copy()
    moved.iloc[:, :3] = (X.iloc[:, :3] + np.array([5, -1e3, 1e5])) * factors
    assert_close(refitted(model, moved, y), expected, 1e-6)


def test_pickling(case):
    model, X, _, expected = case
    assert_close(pickle.loads(pickle.dumps(model)).predict_proba(X), expected, 0)


@pytest.mark.parametrize(
    "model",
    [
        pyrtree.CARTClassifier(min_samples_split=2, min_samples_leaf=1, cv=0, max_surrogates=0),
        pyrtree.CGTreeClassifier(),
        pyrtree.CGTreeClassifier("tree", selection="backward"),
    ],
    ids=["cart", "cg", "cg-step"],
)
def test_whole_weights_are_repeated_rows(model, seed):
    X, y = mixed_frame(200, 2 + seed, seed)
    weights = np.random.default_rng(seed).integers(1, 4, len(y))
    repeated = clone(model).fit(X.loc[X.index.repeat(weights)], pd.Series(y).repeat(weights))
    weighted = clone(model).fit(X, y, sample_weight=weights)
    assert_close(weighted.predict_proba(X), repeated.predict_proba(X), 1e-9)
