import pickle

import numpy as np
import pytest
from sklearn.base import clone

import pyrtree
from pyrtree import RRandom
from pyrtree.inputs.folds import fold_numbers
from tests.helpers import assert_close, gaussian_classes, in_r


def test_the_stream_after_set_seed_1():
    random = RRandom(1)
    assert_close(random.runif(3)[0], 0.2655086631421, 1e-13)
    copy = pickle.loads(pickle.dumps(random))
    for each in (random, copy):
        assert each.sample(10).tolist() == [1, 2, 5, 7, 3, 9, 6, 4, 10, 8]
        assert_close(each.rnorm(3)[0], 0.738324705129217, 1e-14)


def test_what_r_refuses():
    with pytest.raises(ValueError, match="seeds"):
        RRandom(2**31)
    with pytest.raises(ValueError, match="sample of 4 from 3"):
        RRandom(1).sample(3, 4)


@pytest.mark.live_r
@pytest.mark.parametrize("seed", [0, -7, 2**31 - 1])
def test_the_stream_is_live_rs(seed):
    code = """set.seed(seed)
    list(a = stats::runif(700, 2, 5), b = sample(70000), c = sample(c(5, 7, 9), 20, TRUE),
         d = sample(1), e = sample(11e6, 5000), f = stats::rnorm(500, 1, 2), g = sample(50, 3))"""
    random = RRandom(seed)
    ours = [
        random.runif(700, 2, 5),
        random.sample(70000),
        random.sample([5, 7, 9], 20, replace=True),
        random.sample(1),
        random.sample(11_000_000, 5000),
        random.rnorm(500, 1, 2),
        random.sample(50, 3),
    ]
    for mine, theirs in zip(ours, in_r(code, seed=seed).values(), strict=True):
        assert_close(mine, theirs, 1e-14)


@pytest.mark.live_r("rpart")
@pytest.mark.parametrize("seed", range(3))
def test_rparts_folds_even_if_it_drops_rows(seed):
    X, y = gaussian_classes(203, seed=seed)
    X[5:9] = np.nan
    code = """set.seed(seed)
    list(table = rpart::rpart(y ~ ., data.frame(y = factor(y), x))$cptable)"""
    with pytest.warns(UserWarning, match="left out"):
        model = clone(pyrtree.CARTClassifier(random_state=RRandom(seed))).fit(X, y)
    code = f"eval(quote({{ {code} }}), list(x = x, y = y, seed = seed), globalenv())"
    assert_close(model.cp_table_, in_r(code, "rpart", x=X, y=y, seed=seed)["table"])


@pytest.mark.live_r("grpreg")
@pytest.mark.parametrize("seed", range(3))
def test_grpregs_folds(seed):
    X, y = gaussian_classes(103 + seed, n_classes=2, seed=seed)
    model = pyrtree.GroupLassoClassifierCV(alphas=5, random_state=RRandom(seed)).fit(X, y)
    code = "set.seed(seed); list(fold = grpreg::cv.grpreg(x, y, family = 'binomial')$fold)"
    theirs = in_r(code, "grpreg", x=X, y=y, seed=seed)["fold"]
    assert_close(fold_numbers(model.cv_splits_, len(y)), theirs, 0)


@pytest.mark.live_r("penalizedLDA")
@pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (1, 3), (2, 4)])
def test_penalized_ldas_folds(seed, n_classes):
    X, y = gaussian_classes(103, n_classes=n_classes, seed=seed)
    model = pyrtree.PenalizedLDACV(cv=6, random_state=RRandom(seed)).fit(X, y)
    code = """set.seed(seed)
    folds <- penalizedLDA::PenalizedLDA.cv(x, y + 1, lambdas = 0.1, K = 1, nfold = 6)$folds
    list(fold = rep(seq_along(folds), lengths(folds))[order(unlist(folds))])"""
    theirs = in_r(code, "penalizedLDA", x=X, y=y, seed=seed)["fold"]
    assert_close(fold_numbers(model.cv_splits_, len(y)), theirs, 0)
