import datetime

import numpy as np
import pandas as pd
import pytest

from pyrtree import LDA, GroupTreeClassifier
from tests.helpers import assert_close, gaussian_classes

X, y = gaussian_classes(n_classes=2)


@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical])
@pytest.mark.parametrize(
    "names",
    [
        ("no", "yes"),
        (False, True),
        (-5, 7),
        (0.5, 1.5),
        (1, "other"),
        (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
    ],
    ids=str,
)
def test_labels_of_any_type_come_back(names, container):
    labels = container([names[code] for code in y])
    model, numbered = LDA().fit(X, labels), LDA().fit(X, y)
    assert model.classes_.tolist() == list(names)
    assert model.predict(X).tolist() == [names[code] for code in numbered.predict(X)]
    assert model.score(X, labels) == numbered.score(X, y)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (y[1:], "each of the 150 rows"),
        (np.where(np.arange(150) == 4, np.nan, y), "missing labels.*4"),
        (["a", "b", np.nan] * 50, "missing labels"),
        (pd.Series(["a", "b", None] * 50, dtype="string"), "missing labels"),
        (["a"] * 150, "only one class, 'a'"),
        (X[:, 0], "continuous"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        LDA().fit(X, labels)


def test_a_validation_label_must_be_a_class():
    with pytest.raises(ValueError, match=r"y_val has labels.*: 2"):
        GroupTreeClassifier().fit(X, y, X_val=X, y_val=y + 1)


def test_priors_follow_names_and_a_list_is_refused_where_r_would_read_it_otherwise():
    labels = pd.Categorical.from_codes(y, ["low", "high"])
    for priors in ({"low": 0.8, "high": 0.2}, pd.Series({"low": 0.8, "high": 0.2})):
        assert_close(LDA(priors=priors).fit(X, labels).priors_, [0.2, 0.8])
    with pytest.raises(ValueError, match="ambiguous"):
        LDA(priors=[0.8, 0.2]).fit(X, labels)
    with pytest.raises(ValueError, match="ambiguous"):
        LDA().fit(X, labels).predict_proba(X, priors=[0.8, 0.2])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LDA(priors=[0.5, 0.6]), "sum to 1"),
        (LDA(priors=[1.5, -0.5]), "non-negative"),
        (LDA(priors=[1.0]), "one value for each class"),
        (LDA(priors={0: 1.0}), "no value for class 1"),
        (GroupTreeClassifier(class_weight={"0": 2}), "names '0'"),
        (GroupTreeClassifier(class_weight={1: 0}), "positive.*class 1"),
    ],
)
def test_bad_numbers_per_class(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
