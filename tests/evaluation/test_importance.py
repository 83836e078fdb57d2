import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from pyrtree import LDA, GroupTreeClassifier, group_permutation_importance
from pyrtree.evaluation.importance import _auc
from tests.helpers import assert_close, gaussian_classes, mixed_frame


def test_a_regression_has_the_importance_that_theory_gives():
    """Permuting a group adds twice the variance of its part of the prediction."""
    X = np.random.default_rng(0).normal(size=(4000, 4))
    X[:, 1] = X[:, 0]
    y = X @ [1, 1, 0.5, 0]
    frame = group_permutation_importance(LinearRegression().fit(X, y), X, y, list("aabc"))
    assert (np.abs(frame["importance"] - [8, 0.5, 0]) <= 4 * frame["se"] + 1e-12).all()
    assert frame["se"]["a"] < 0.2
    assert_close(frame["importance_per_column"], frame["importance"] / [2, 1, 1])


def test_the_standard_error_is_the_spread_between_test_sets():
    X, y = gaussian_classes(200 * 61, n_classes=2)
    model = LDA().fit(X[:200], y[:200])
    frames = [
        group_permutation_importance(model, X_test, y_test, [0, 0, 0, 1, 1], n_repeats=3)
        for X_test, y_test in zip(np.split(X[200:], 60), np.split(y[200:], 60), strict=True)
    ]
    by_group = pd.concat(frames).groupby("group")
    assert_close(by_group["importance"].std() / by_group["se"].mean(), [1, 1], 0.3)


@pytest.mark.parametrize("loss", ["brier", "log", "error", "auc"])
def test_frames_keep_their_types_and_are_not_changed(loss):
    X, y = mixed_frame()
    X.index = X.index[::-1]
    groups = {"body": ["age", "body mass"], "place": ["town", "dose", "smokes"]}
    model, before = GroupTreeClassifier(groups, pruning=None).fit(X, y), X.copy()
    frame = group_permutation_importance(model, X, y, loss=loss)
    pd.testing.assert_frame_equal(X, before)
    assert frame.index.tolist() == list(groups)
    assert (frame["importance"] > 0).all()
    as_polars = group_permutation_importance(model, pl.from_pandas(X), y, loss=loss)
    pd.testing.assert_frame_equal(as_polars, frame)


def test_the_auc_loss_averages_to_the_complement_of_the_auc():
    X, y = gaussian_classes(n_classes=2)
    model = LinearSVC().fit(X.round(), y)
    expected = 1 - roc_auc_score(y, model.decision_function(X.round()))
    assert _auc(model, X.round(), y).mean() == pytest.approx(expected)


def test_bad_requests_name_their_cause():
    X, y = gaussian_classes()
    model = LinearSVC().fit(X, y)
    for options, message in [
        ({"loss": "brier"}, "needs probabilities"),
        ({"loss": "auc"}, "two classes"),
        ({"loss": "accuracy"}, "loss must be"),
        ({"loss": lambda *_: 0.5}, "one number for each row"),
        ({"n_repeats": 0}, "n_repeats"),
    ]:
        with pytest.raises(ValueError, match=message):
            group_permutation_importance(model, X, y, **options)
    with pytest.raises(NotFittedError):
        group_permutation_importance(LDA(), X, y)


def test_the_models_groups_follow_their_columns():
    X, y = mixed_frame()
    tree = GroupTreeClassifier(list("aaabbb"), pruning=None)
    expected = group_permutation_importance(tree.fit(X, y), X, y)
    search = GridSearchCV(tree, {"pruning": [None]}, cv=2).fit(X, y)
    pd.testing.assert_frame_equal(
        group_permutation_importance(search, X.iloc[:, ::-1], y), expected
    )
    with pytest.raises(ValueError, match="Give groups"):
        group_permutation_importance(make_pipeline(tree).fit(X, y), X, y)
