import numpy as np
import pytest
from sklearn.metrics import log_loss

from pyrtree import PenalizedLDA, PenalizedLDACV
from pyrtree.discriminant.fused import fuse
from tests.helpers import assert_close, gaussian_classes, recorded, signs_towards


def assert_same_fit(model, given, expected):
    signs = signs_towards(model.scalings_, expected["discrim"])
    assert_close(model.scalings_ * signs, expected["discrim"])
    assert ((model.scalings_ == 0) == np.equal(expected["discrim"], 0)).all()
    assert_close(model.transform(given["x"]) * signs, expected["xproj"])
    assert_close(model.transform(given["xte"]) * signs, expected["xteproj"])
    assert_close(model.scale_, expected["wcsd"])
    for k, labels in enumerate(np.transpose(expected["ypred"]), start=1):
        fewer = PenalizedLDA(
            model.alpha_, n_components=k, fused_alpha=model.fused_alpha, blocks=model.blocks
        )
        assert fewer.fit(given["x"], given["y"]).predict(given["xte"]).tolist() == labels.tolist()
    assert model.predict(given["xte"]).tolist() == labels.tolist()


@recorded("penalized-lda/plda_*.json")
def test_recorded_fit(given, expected):
    model = PenalizedLDA(
        given["lambda"],
        n_components=given["K"],
        fused_alpha=given["lambda2"],
        blocks=given["chrom"],
    ).fit(given["x"], given["y"])
    assert_same_fit(model, given, expected)
    assert model.n_iter_.tolist() == expected["n_iter"]
    for ours, theirs in zip(model.objectives_, expected["crits"], strict=True):
        assert_close(ours, theirs)


@recorded("penalized-lda/pldacv_*.json")
def test_recorded_cross_validation(given, expected):
    model = PenalizedLDACV(given["lambdas"], n_components=given["K"], cv=given["fold"])
    model.fit(given["x"], given["y"])
    assert_close(model.cv_errors_, expected["errs"])
    assert_close(model.cv_nonzero_, expected["nnonzero"])
    assert_close(model.alpha_, expected["bestlambda"])
    assert_same_fit(model, given, expected)


@pytest.mark.parametrize("seed", range(20))
def test_fusing_meets_the_optimality_conditions(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=80).cumsum() if seed % 2 else random.integers(3, size=80) * 1.0
    penalties = 10 ** random.uniform(-2, 1.5) * (np.arange(80) % 30 > 0)
    fused = fuse(values, penalties)
    pull, jumps = (fused - values).cumsum(), np.diff(fused)
    assert abs(pull[-1]) < 1e-10
    assert (np.abs(pull[:-1]) <= penalties[1:] + 1e-10).all()
    moves = np.abs(jumps) > 1e-10
    assert_close(pull[:-1][moves], (penalties[1:] * np.sign(jumps))[moves])


@pytest.mark.parametrize("fused_alpha", [None, 0.05])
def test_a_constant_column_is_set_aside(fused_alpha):
    X, y = gaussian_classes(n_columns=8)
    padded = np.insert(X, 3, np.where(X[:, 0] > 0, 0.3, 0.1 + 0.2), axis=1)
    for model in (PenalizedLDA(), PenalizedLDACV(random_state=0)):
        expected = model.set_params(fused_alpha=fused_alpha).fit(X, y).predict_proba(X)
        assert_close(model.fit(padded, y).predict_proba(padded), expected)
        assert not model.scalings_[3].any()


@pytest.mark.parametrize("kind", [PenalizedLDA, PenalizedLDACV])
def test_what_r_refuses(kind):
    X, y = gaussian_classes()
    assert_close(kind().fit(np.ones((150, 2)), y).predict_proba([[1, 1]]), [np.bincount(y) / 150])
    with_copy = np.column_stack([X, y])
    assert kind().fit(with_copy, y).score(with_copy, y) == 1
    assert kind().fit(X[:, :1], y).scalings_.shape == (1, 1)
    unfused = kind(fused_alpha=1, blocks=range(5)).fit(X, y)
    assert_close(
        unfused.scalings_,
        PenalizedLDA(unfused.alpha_, n_components=unfused.n_components_).fit(X, y).scalings_,
    )
    one_row_class = kind().fit(X, [9, *y[1:]])
    assert np.isfinite(one_row_class.predict_proba(X)).all()


def wide(n_rows, signal, seed):
    random = np.random.default_rng(seed)
    y = np.arange(n_rows) % 2
    return random.normal(size=(n_rows, 1000)) + np.outer(y, np.arange(1000) < 20) * signal, y


@pytest.mark.parametrize(("signal", "worst_loss"), [(0, 0.72), (0.7, 0.55)])
def test_probabilities_are_calibrated_where_the_training_rows_are_separated(signal, worst_loss):
    X, y = wide(100, signal, seed=0)
    X_test, y_test = wide(2000, signal, seed=1)
    model = PenalizedLDA().fit(X, y)
    assert model.score(X, y) == 1
    assert log_loss(y_test, model.predict_proba(X_test)) < worst_loss


@pytest.mark.parametrize("trouble", ["outlier", "nearly a copy of y", "marks one class"])
def test_extreme_scores_do_not_flatten_the_probabilities(trouble):
    y = np.arange(300) % 3
    X = np.random.default_rng(0).normal(size=(300, 5)) + 1.5 * y[:, None]
    extra = {
        "outlier": np.where(np.arange(300) == 0, 999, X[:, 0]),
        "nearly a copy of y": np.where(np.arange(300) == 0, 1, y),
        "marks one class": y == 0,
    }[trouble]
    X = np.column_stack([X, extra])
    assert log_loss(y[1:], PenalizedLDA(0).fit(X, y).predict_proba(X[1:])) < 0.25


def test_the_default_grid_spans_dense_to_sparse_at_any_width():
    for X, y in (wide(100, 1.5, seed=0), gaussian_classes(n_columns=30, n_classes=2)):
        model = PenalizedLDACV(random_state=0).fit(X, y)
        assert model.cv_nonzero_[0] == X.shape[1]
        assert model.cv_nonzero_[-1] < X.shape[1] / 3
        assert PenalizedLDA(model.alphas_[-1]).fit(X, y).scalings_.any()
        assert not PenalizedLDA(model.alphas_[-1] * 1.3).fit(X, y).scalings_.any()


def test_each_number_of_directions_is_scored_as_if_it_were_given():
    X, y = gaussian_classes(n_columns=12, n_classes=4)
    options = {"alphas": [0, 0.1, 0.2, 0.3], "random_state": 0}
    model = PenalizedLDACV(**options).fit(X, y)
    errors = np.array(
        [PenalizedLDACV(n_components=k, **options).fit(X, y).cv_errors_ for k in (1, 2, 3)]
    )
    assert_close(model.cv_results_["errors"], errors.ravel())
    assert model.n_components_ == errors.min(axis=1).argmin() + 1
    assert model.scalings_.shape == (12, model.n_components_)


def test_one_standard_error_rule_uses_the_error_at_the_minimum():
    X, y = gaussian_classes(n_columns=30, n_classes=2, seed=1)
    model = PenalizedLDACV(random_state=0).fit(X, y)
    errors = np.array(
        [
            [(PenalizedLDA(a).fit(X[i], y[i]).predict(X[j]) != y[j]).sum() for a in model.alphas_]
            for i, j in model.cv_splits_
        ]
    )
    best = errors[:, errors.mean(axis=0).argmin()]
    limit = best.mean() + best.std(ddof=1) / np.sqrt(6)
    assert model.alpha_1se_ == model.alphas_[errors.mean(axis=0) <= limit].max()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PenalizedLDA(-1), "alpha"),
        (PenalizedLDA(n_components=3), "at most 2"),
        (PenalizedLDA(blocks=[0] * 5), "needs a fused_alpha"),
        (PenalizedLDA(fused_alpha=1, blocks={"a": [0]}), "exactly one block"),
        (PenalizedLDACV([0, -1]), "non-negative"),
    ],
)
def test_bad_parameters(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*gaussian_classes())
