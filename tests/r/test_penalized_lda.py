"""Penalized LDA against live penalizedLDA."""

import numpy as np
import pytest

from pyrtree import PenalizedLDA, PenalizedLDACV, compare_with_r
from tests.helpers import gaussian_classes, mixed_frame

pytestmark = pytest.mark.live_r("penalizedLDA")
X, y = gaussian_classes(90, 20, 4)


@pytest.mark.parametrize(
    "model",
    [
        PenalizedLDA(),
        PenalizedLDA(0.1, n_components=2),
        PenalizedLDA(5),
        PenalizedLDA(0.05, fused_alpha=0.05),
        PenalizedLDA(0.05, fused_alpha=0.05, blocks=np.arange(20) % 3),
        PenalizedLDACV(random_state=0),
        PenalizedLDACV([0.02, 0.1], n_components=2, fused_alpha=0.02, cv=3, random_state=0),
    ],
    ids=str,
)
def test_options(model):
    report = compare_with_r(model, X[:60], y[:60], X[60:])
    assert report.status == "passed", report
    assert not report.to_frame().query("quantity != 'cv_nonzero'")["not_compared"].any()
    assert "probabilities" in report.unchecked[0]


def test_factors_constant_columns_and_one_test_row():
    frame, labels = mixed_frame()
    frame["site"] = 0.1
    report = compare_with_r(PenalizedLDA(), frame, labels, frame[:1])
    assert report.status == "passed", report
    assert "'site'" in report.unchecked[1]


def test_tuning_that_r_cannot_repeat_is_named():
    validated = PenalizedLDACV().fit(X[:60], y[:60], X_val=X[60:], y_val=y[60:])
    one_column = PenalizedLDACV(random_state=0).fit(X[:60, :1], y[:60])
    for model, columns in ((validated, X[:60]), (one_column, X[:60, :1])):
        report = compare_with_r(model, columns, y[:60])
        assert "The tuning" in report.unchecked[-1]
        assert "alpha" not in report.to_frame().query("verdict == 'agrees'")["quantity"].values


def test_a_slightly_wrong_coefficient_or_error_count_fails():
    model = PenalizedLDACV(random_state=0).fit(X, y)
    model.scalings_[3, 0] += 1e-8
    model.cv_errors_[2] += 1 / 6
    assert compare_with_r(model, X, y).reason.startswith(
        "R disagrees on: cv_errors, scalings, scores."
    )


def test_round_off_in_r_is_not_held_against_us():
    labels = np.arange(60) % 3
    counts = np.random.default_rng(0).binomial(2, 0.3 + 0.1 * (labels[:, None] % 2), (60, 20))
    assert compare_with_r(PenalizedLDACV(random_state=0), counts, labels % 2)
    celsius = X[:60, 0] + labels
    assert compare_with_r(PenalizedLDA(0.1), np.column_stack([celsius, 1.8 * celsius + 32]), labels)
