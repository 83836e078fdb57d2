"""The rules that every estimator follows."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

import pyrtree
from tests.helpers import assert_close, gaussian_classes, mixed_frame

TUNED = [
    pyrtree.PenalizedLDACV(random_state=0),
    pyrtree.CGTreeClassifierCV(random_state=0),
    pyrtree.TLDAClassifier(random_state=0),
    pyrtree.TPLDAClassifier(random_state=0),
    pyrtree.GroupTreeClassifier(random_state=0),
    pyrtree.CARTClassifier(pruning="depth", random_state=0),
]
TWO_CLASS = [
    pyrtree.GroupLassoClassifier(),
    pyrtree.GroupLassoClassifierCV(cv=3, alphas=20, random_state=0),
]
FORMULA = pyrtree.FormulaClassifier("~ .", pyrtree.LDA())
ESTIMATORS = [
    pyrtree.LDA(),
    pyrtree.QDA(),
    pyrtree.PenalizedLDA(),
    pyrtree.CGTreeClassifier(),
    pyrtree.GroupForestClassifier(n_estimators=20, random_state=0),
    *TUNED,
]


@pytest.fixture(params=ESTIMATORS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


# In scikit-learn 1.6 these give a class no more rows than columns, which MASS refuses too.
SINGULAR_FOR_QDA = ["check_n_features_in_after_fitting", "check_dtype_object"] * (
    sklearn.__version__.startswith("1.6.")
)
CONVENTIONS = [
    pytest.param(estimator, check, id=f"{type(estimator).__name__}-{check.func.__name__}")
    for model in [*ESTIMATORS[:-1], pyrtree.CARTClassifier(), *TWO_CLASS, FORMULA]
    for estimator, check in estimator_checks_generator(model)
    if "array_api" not in check.func.__name__  # opt-in, and for estimators that run on GPU arrays
]


@pytest.mark.parametrize(("estimator", "check"), CONVENTIONS)
def test_scikit_learn_conventions(estimator, check):
    if check.func.__name__ in getattr(estimator, "expected_failed_checks", ()):
        with pytest.raises(AssertionError):
            check(estimator)
    elif isinstance(estimator, pyrtree.QDA) and check.func.__name__ in SINGULAR_FOR_QDA:
        with pytest.raises(ValueError, match="Too few rows for QDA"):
            check(estimator)
    else:
        check(estimator)


def test_mixed_frame_survives_pickling_and_is_not_modified(model):
    X, y = mixed_frame(n_classes=3)
    before = X.copy()
    probabilities = model.fit(X, y).predict_proba(X)
    pd.testing.assert_frame_equal(X, before)
    assert_close(probabilities.sum(axis=1), np.ones(len(X)))
    assert (model.predict(X) == model.classes_[probabilities.argmax(axis=1)]).all()
    assert (pickle.loads(pickle.dumps(model)).predict_proba(X) == probabilities).all()
    assert model.score(X, y) > 0.55


@pytest.mark.parametrize(("shift", "factor"), [(0, 1e-8), (0, 1e8), (1e6, 1)])
def test_units_do_not_matter(model, shift, factor):
    X, y = gaussian_classes()
    moved = X.copy()
    moved[:, ::2] = X[:, ::2] * factor + shift
    expected = clone(model).fit(X, y).predict_proba(X)
    assert_close(model.fit(moved, y).predict_proba(moved), expected, 1e-8)


def test_the_order_of_levels_does_not_matter(model):
    X, y = mixed_frame()
    renamed = X.assign(town=X["town"].map({"Oslo": "a", "Rennes": "b", "Lyngby": "c"}))
    expected = clone(model).fit(X, y).predict_proba(X)
    assert_close(model.fit(renamed, y).predict_proba(renamed), expected, 1e-9)


def test_grid_search_on_a_frame():
    X, y = mixed_frame()
    search = GridSearchCV(
        pyrtree.TLDAClassifier(pruning=None), {"max_depth": [0, 2]}, scoring="roc_auc", cv=3
    )
    assert search.fit(X, y).best_params_ == {"max_depth": 2}


def test_a_failed_fit_leaves_the_model_as_it_was(model):
    X, y = gaussian_classes()
    broken = pd.DataFrame(X).assign(day=pd.Timestamp("2020"))
    with pytest.raises(TypeError, match="Timestamp"):
        model.fit(broken, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    expected = model.fit(X, y).predict(X)
    with pytest.raises(TypeError, match="Timestamp"):
        model.fit(broken, y + 10)
    assert (model.predict(X) == expected).all()


def tuning_results(model):
    return model.cv_results_ if hasattr(model, "cv_results_") else model.pruning_path_


@pytest.mark.parametrize("model", TUNED, ids=lambda model: type(model).__name__)
def test_pipeline_transforms_the_validation_set_on_request(model):
    X, y = gaussian_classes(300)
    X = 100 * X + 50
    expected = clone(model).fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])
    with sklearn.config_context(enable_metadata_routing=True):
        last = clone(model).set_fit_request(X_val=True, y_val=True)
        pipeline = make_pipeline(StandardScaler(), last, transform_input=["X_val"])
        pipeline.fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])
    pd.testing.assert_frame_equal(tuning_results(pipeline[-1]), tuning_results(expected))


def test_predefined_split_tunes_on_its_held_out_rows_and_refits_on_all():
    X, y = gaussian_classes(300)
    alphas, split = [0, 0.3, 0.6, 0.9], PredefinedSplit([-1] * 200 + [0] * 100)
    pipeline = make_pipeline(StandardScaler(), pyrtree.PenalizedLDACV(alphas, cv=split)).fit(X, y)
    validated = pyrtree.PenalizedLDACV(alphas).fit(X[:200], y[:200], X_val=X[200:], y_val=y[200:])
    assert_close(pipeline[-1].cv_errors_, validated.cv_errors_)
    assert pipeline[-1].n_samples_fit_ == 300


def test_half_a_validation_set_is_refused():
    X, y = gaussian_classes()
    with pytest.raises(ValueError, match="both X_val and y_val"):
        pyrtree.TLDAClassifier().fit(X, y, X_val=X)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, pyrtree.cli; print({'numpy', 'pandas', 'rpy2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_exists():
    assert all(getattr(pyrtree, name) for name in pyrtree.__all__)
    assert not hasattr(pyrtree, "Lda")
