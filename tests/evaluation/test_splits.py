import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import ExtraTreeClassifier

from pyrtree import LDA, QDA, CARTClassifier, CGTreeClassifier, evaluate
from tests.helpers import assert_close, gaussian_classes, mixed_frame

X, y = gaussian_classes(120, 3)  # classes of 60, 30 and 30 rows


class Spy(ClassifierMixin, BaseEstimator):
    """Notes what each fit is given, and fails once there have been `limit` fits."""

    fits = None
    limit = None

    def __init__(self, variant=0):
        self.variant = variant

    def fit(self, X, y):
        if len(Spy.fits) == Spy.limit:
            raise RuntimeError("interrupted")
        Spy.fits.append((X, y))
        self.label_ = np.asarray(y)[0]
        return self

    def predict(self, X):
        return np.full(len(X), self.label_)


@pytest.fixture
def fits(monkeypatch):
    monkeypatch.setattr(Spy, "fits", [])
    return Spy.fits


def overall_test_error(frame):
    return frame.query("part == 'test' and scope == 'overall'")["error"].to_numpy()


def test_the_majority_rule_by_hand():
    found = evaluate({"majority": DummyClassifier()}, X, y, n_splits=3)
    expected = {
        "model": "majority",
        "part": np.repeat(["training", "test"], 4),
        "scope": ["overall", "class 0", "class 1", "class 2"] * 2,
        "error": [0.5, 0, 1, 1] * 2,
        "standard_error": 0.0,
    }
    assert_frame_equal(found, pd.DataFrame(expected))


def test_errors_are_those_of_scikit_learn():
    cv = StratifiedKFold(4)
    found = evaluate(LDA(), X, y, cv=cv, per_split=True).query("scope == 'overall'")
    scores = cross_validate(LDA(), X, y, cv=cv, return_train_score=True)
    assert_close(found.query("part == 'test'")["error"], 1 - scores["test_score"])
    assert_close(found.query("part == 'training'")["error"], 1 - scores["train_score"])


def test_the_summary_is_the_mean_and_its_standard_error():
    models = [LDA(), QDA()]
    by_split = evaluate(models, X, y, n_splits=8, per_split=True)
    expected = by_split.groupby(["model", "part", "scope"], sort=False)["error"].agg(
        ["mean", "sem"]
    )
    assert_close(evaluate(models, X, y, n_splits=8)[["error", "standard_error"]], expected)
    assert evaluate(models, X, y, n_splits=1)["standard_error"].isna().all()


@pytest.mark.parametrize("cv", [LeaveOneOut(), KFold(7)])
def test_folds_that_are_unequal_or_lack_a_class_are_pooled(cv):
    is_wrong = cross_val_predict(LDA(), X, y, cv=cv) != y
    expected = [is_wrong.mean(), *(is_wrong[y == label].mean() for label in range(3))]
    assert_close(evaluate(LDA(), X, y, cv=cv).query("part == 'test'")["error"], expected)


def test_every_form_of_cv():
    fold = np.repeat(["a", "b", "c"], 40)
    expected = evaluate(LDA(), X, y, cv=KFold(3))
    for cv in (fold, list(KFold(3).split(X)), KFold(3).split(X)):
        assert_frame_equal(evaluate(LDA(), X, y, cv=cv), expected)
    held = evaluate(LDA(), X, y, cv=5, per_split=True).query("part == 'test'")
    assert held["n_rows"].tolist() == [24, 12, 6, 6] * 5


@pytest.mark.parametrize(("test_size", "held"), [(0.1, [10, 9, 1]), (0.9, [89, 78, 1])])
def test_each_class_is_split_in_proportion(test_size, held):
    labels = np.repeat([0, 1, 2], [99, 87, 2])
    found = evaluate(
        DummyClassifier(), labels[:, None], labels, n_splits=2, test_size=test_size, per_split=True
    )
    assert found.query("part == 'test'")["n_rows"].tolist() == [sum(held), *held] * 2
    assert found.groupby(["split", "scope"])["n_rows"].sum()[0, "overall"] == len(labels)


def test_models_share_the_splits_and_the_splits_differ(fits):
    evaluate([Spy(), Spy(1)], X, y, n_splits=3)
    training = [rows.tobytes() for rows, _ in fits]
    assert training[:3] == training[3:]
    assert len(set(training)) == 3


@pytest.mark.parametrize(
    "model",
    [
        ExtraTreeClassifier(),
        make_pipeline(StandardScaler(), ExtraTreeClassifier()),
        GridSearchCV(CARTClassifier(cv=0), {"max_depth": [1, 2, 3]}, cv=KFold(2, shuffle=True)),
        GridSearchCV(Pipeline([("last", LDA())]), {"last": [ExtraTreeClassifier()]}, cv=2),
    ],
)
def test_unseeded_models_repeat_and_are_not_changed(model):
    before = repr(model)
    first, second = (evaluate(model, X, y, n_splits=6, per_split=True) for _ in range(2))
    assert_frame_equal(first, second)
    assert repr(model) == before
    assert not hasattr(model, "classes_")


def test_an_unseeded_splitter_repeats():
    cv = KFold(3, shuffle=True)
    assert_frame_equal(evaluate(LDA(), X, y, cv=cv), evaluate(LDA(), X, y, cv=cv))
    assert cv.random_state is None


def test_a_models_own_seed_is_kept():
    model, cv = ExtraTreeClassifier(random_state=5), KFold(3)
    found = evaluate(model, X, y, cv=cv, per_split=True)
    assert_close(overall_test_error(found), 1 - cross_validate(model, X, y, cv=cv)["test_score"])


def test_results_depend_on_the_seed_and_not_on_jobs_or_other_models():
    def errors(models, **options):
        return overall_test_error(evaluate(models, X, y, n_splits=6, per_split=True, **options))

    alone = errors(ExtraTreeClassifier())
    assert_close(errors([LDA(), ExtraTreeClassifier()], n_jobs=2)[6:], alone, 0)
    assert (errors(ExtraTreeClassifier(), random_state=np.random.default_rng(1)) != alone).any()


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_reach_the_models_as_they_are(convert, fits):
    frame, labels = mixed_frame(80)
    given = convert(frame.to_dict("list"))
    found = evaluate([Spy(), CGTreeClassifier()], given, labels, n_splits=2)
    assert type(fits[0][0]) is type(given)
    assert fits[0][0].shape == (72, 6)
    expected = evaluate(
        [Spy(), CGTreeClassifier()], frame.astype({"dose": str}), labels, n_splits=2
    )
    assert_frame_equal(found, expected)


def test_factors_keep_their_levels_and_an_index_plays_no_part(fits):
    frame, labels = mixed_frame(80)
    frame.index = frame.index[::-1]
    factor = pd.Series(pd.Categorical(labels, ["well", "ill"]), frame.index)
    evaluate(Spy(), frame, factor, cv=KFold(2))
    assert_frame_equal(fits[0][0], frame.iloc[40:])
    pd.testing.assert_series_equal(fits[0][1], factor.iloc[40:])


@pytest.mark.parametrize("convert", [np.ndarray.tolist, sparse.coo_matrix])
def test_lists_and_sparse_matrices(convert):
    found, expected = (evaluate(LogisticRegression(), Z, y, n_splits=2) for Z in (convert(X), X))
    assert_frame_equal(found, expected)


def test_no_class_is_mistaken_for_the_overall_error():
    labels = np.array(["all", "class all", "overall"])[y]
    found = evaluate(LDA(), X, labels, n_splits=2)
    assert not found.duplicated(["part", "scope"]).any()
    assert_close(overall_test_error(found), overall_test_error(evaluate(LDA(), X, y, n_splits=2)))


def test_models_without_names():
    found = evaluate([LDA(), QDA(), LDA(priors=[0.2, 0.4, 0.4])], X, y, n_splits=1)
    assert found["model"].unique().tolist() == ["LDA 1", "QDA", "LDA 3"]


def test_an_interrupted_call_resumes(fits, tmp_path, monkeypatch):
    monkeypatch.setattr(Spy, "limit", 3)
    with pytest.raises(RuntimeError, match="Model 'Spy' failed on split 3"):
        evaluate(Spy(), X, y, n_splits=4, cache=tmp_path)
    monkeypatch.setattr(Spy, "limit", None)
    resumed = evaluate(Spy(), X, y, n_splits=5, cache=tmp_path)
    assert len(fits) == 5
    assert_frame_equal(resumed, evaluate(Spy(), X, y, n_splits=5))


@pytest.mark.parametrize(
    "change",
    [{"models": Spy(1)}, {"X": X + 1}, {"y": y + 1}, {"random_state": 1}, {"test_size": 0.2}],
    ids=lambda change: next(iter(change)),
)
def test_the_cache_is_not_used_after_a_change(change, fits, tmp_path):
    call = {"models": Spy(), "X": X, "y": y, "n_splits": 1, "cache": tmp_path}
    evaluate(**call)
    evaluate(**call | change)
    assert len(fits) == 2


def test_a_model_that_cannot_be_cached_is_named(tmp_path):
    model = make_pipeline(FunctionTransformer(lambda X: X), LDA())
    with pytest.raises(ValueError, match="'mine' cannot be pickled"):
        evaluate({"mine": model}, X, y, cache=tmp_path)


def test_progress_is_shown_on_request(capsys):
    evaluate(LDA(), X, y, n_splits=2)
    assert capsys.readouterr().err == ""
    evaluate([LDA(), QDA()], X, y, n_splits=2, progress=True)
    assert "4/4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"models": {}}, ValueError, "models is empty"),
        ({"models": LDA}, TypeError, r"such as LDA\(\)"),
        ({"models": "LDA"}, TypeError, "'LDA' is not a scikit-learn classifier"),
        ({"models": [("mine", LDA())]}, TypeError, "a dict of them by name"),
        ({"models": LinearRegression()}, TypeError, "LinearRegression.. is not a"),
        ({"X": {"a": y}}, TypeError, "X is a dict"),
        ({"X": pl.LazyFrame(X)}, TypeError, "X is a LazyFrame"),
        ({"X": np.where(X > 2, np.nan, X)}, ValueError, "Model 'LDA' failed on split 0.*missing"),
        ({"y": y[1:]}, ValueError, "each of the 120 rows"),
        ({"y": 0 * y}, ValueError, r"two classes, and has \[0\]"),
        ({"y": X[:, 0]}, ValueError, "continuous"),
        ({"y": np.append(y[1:], np.nan)}, ValueError, "missing labels"),
        ({"y": np.append(y[1:], 7)}, ValueError, "Class 7 has only one row"),
        ({"n_splits": 0}, ValueError, "n_splits must be"),
        ({"n_splits": 2.5}, ValueError, "n_splits must be"),
        ({"test_size": 10}, ValueError, "test_size must be"),
        ({"cv": 1}, ValueError, "at least 2 folds"),
    ],
)
def test_bad_input_is_named(change, error, message):
    with pytest.raises(error, match=message):
        evaluate(**{"models": LDA(), "X": X, "y": y} | change)
