"""No quantity of any check can be slightly wrong and still agree."""

from dataclasses import replace

import numpy as np
import pytest

import pyrtree
from pyrtree.r.checks.choice import built_in_check
from pyrtree.r.process import R
from pyrtree.r.verdict import find, judge
from tests.helpers import mixed_frame


def needing(package, model):
    return pytest.param(model, marks=pytest.mark.live_r(package), id=type(model).__name__)


@pytest.mark.parametrize(
    "model",
    [
        needing("MASS", pyrtree.LDA()),
        needing("MASS", pyrtree.QDA()),
        needing("MASS", pyrtree.TLDAClassifier(pruning=None)),
        needing("penalizedLDA", pyrtree.PenalizedLDACV(random_state=0)),
        needing("penalizedLDA", pyrtree.TPLDAClassifier(pruning=None, random_state=0)),
        needing("rpart", pyrtree.CARTClassifier(random_state=0)),
        needing("grpreg", pyrtree.GroupLassoClassifierCV(alphas=10, tol=1e-10, random_state=0)),
        needing("bnlearn", pyrtree.CGTreeClassifier("tree", smoothing=0)),
    ],
)
def test_an_error_of_1e_7_in_one_entry_fails(model):
    X, y = mixed_frame()
    check = built_in_check(model.fit(X, y), X, y, X)
    answer = R.call(check.code, check.entry, check.arguments, check.packages)

    def verdict(quantities):
        planted = replace(check, quantities=quantities)
        return judge("", planted, answer, find(planted, answer, lambda: None))

    assert verdict(check.quantities).status == "passed"
    # The group lasso's choice is discrete: test_grpreg.py plants another penalty.
    for quantity in (each for each in check.quantities if each.name != "choice"):
        if np.isnan(answer.values[quantity.name]).all():  # edge weights, without gRapHD
            continue
        wrong = np.array(quantity.ours, dtype=float).ravel()
        place = np.flatnonzero(np.isfinite(answer.values[quantity.name]))[0]
        wrong[place] += 1e-7 * max(np.abs(wrong[np.isfinite(wrong)]).max(), 1)
        planted = replace(quantity, ours=wrong.reshape(np.shape(quantity.ours)))
        assert verdict([planted]).reason == f"R disagrees on: {quantity.name}."
