from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from sklearn.metrics import log_loss

from pyrtree import CGTreeClassifier, CGTreeClassifierCV
from pyrtree.cg.averaging import Average, edge_indicators, edge_probabilities
from pyrtree.cg.forest import parents_first
from pyrtree.datasets import make_conditional_gaussian
from pyrtree.inputs.table import read_table
from tests.helpers import assert_close, gaussian_classes, mixed_frame


def by_enumeration(weights, n_discrete):
    n_nodes, forests, totals = len(weights), [], []
    choices = [range(n_discrete if node < n_discrete else n_nodes) for node in range(1, n_nodes)]
    for parents in product(*choices):
        if len(parents_first(np.array([-1, *parents]))) == n_nodes - 1:
            edges = np.zeros_like(weights)
            edges[parents, np.arange(1, n_nodes)] = np.array(parents) > 0
            forests.append(edges + edges.T)
            totals.append(weights[edges > 0].sum() / 2)
    return np.tensordot(np.exp(totals - logsumexp(totals)), forests, 1)


@pytest.mark.parametrize("n_discrete", [1, 3, 6])
@pytest.mark.parametrize("scale", [2, 40])
def test_edge_probabilities_are_those_of_all_the_forests(n_discrete, scale):
    weights = np.random.default_rng(n_discrete).normal(size=(6, 6)) * scale
    weights = np.minimum(np.triu(weights, 1), 200)
    weights[1, 4] = -np.inf  # forbidden
    weights[2, 3] = weights[2, 5] = weights[3, 5] = 4 * scale  # a tied triangle
    weights += weights.T
    expected = by_enumeration(weights, n_discrete)
    assert_close(edge_probabilities(weights, n_discrete), expected * (expected >= 1e-4), 1e-12)


def test_huge_weights_give_the_heaviest_forest():
    weights = np.zeros((1, 7, 7))
    weights[0][np.triu_indices(7, 1)] = 1000 * 1.5 ** np.random.default_rng(0).permutation(21)
    weights += weights.swapaxes(1, 2).copy()
    weights[0, 0] = weights[0, :, 0] = 0
    assert_close(edge_probabilities(weights, 3), edge_indicators(weights, 3), 1e-3)


def test_an_average_over_one_forest_is_its_log_density():
    X, y = mixed_frame(400)
    plain = CGTreeClassifier("tree").fit(X, y)
    graphs, (rows,) = plain._graphs, plain._model.blocks(read_table(X))
    classes = graphs.smoothed()
    edges = edge_indicators(graphs.weights(classes)[0], graphs.layout.n_discrete)
    terms = Average.estimate(classes[0], edges[:1]).contributions(rows)
    assert_close(terms[0].sum(axis=0), plain.log_densities(X)[:, 0])


def test_it_beats_the_plain_model_on_small_samples():
    gains = []
    for seed in range(15):
        training = make_conditional_gaussian(50, random_state=seed)
        X, y = make_conditional_gaussian(500, random_state=100 + seed)
        tuned = CGTreeClassifierCV(random_state=0).fit(*training)
        gains.append(tuned.score(X, y) - CGTreeClassifier().fit(*training).score(X, y))
    assert np.mean(gains) > 0.005


def test_sharing_is_given_up_where_the_classes_have_different_graphs():
    X, y = np.random.default_rng(0).normal(size=(2000, 3)), np.arange(2000) % 3
    for code in range(3):
        X[y == code, code] += (2 - code / 2) * X[y == code, code - 1]
    X = np.hstack([X, np.random.default_rng(1).normal(size=(2000, 1))])
    model = CGTreeClassifierCV(random_state=0).fit(X, y)
    assert model.sharing_ < 1
    likeliest = model.edge_probabilities().groupby("class").head(1)
    assert likeliest[["column", "other"]].to_numpy().tolist() == [[0, 2], [0, 1], [1, 2]]


def test_calibration_mends_what_heavy_tails_do():
    random = np.random.default_rng(0)
    y = random.integers(2, size=3000)
    X = np.exp(random.normal(size=(3000, 6)) + random.normal(size=(3000, 1)) + y[:, None])
    tuned, plain = (
        log_loss(y[600:], model.fit(X[:600], y[:600]).predict_proba(X[600:]))
        for model in (CGTreeClassifierCV(random_state=0), CGTreeClassifier())
    )
    assert tuned < np.log(2) < plain  # the loss of tossing a coin


def test_skewed_columns_are_scored_as_normal_and_sampled_as_they_are():
    X, y = gaussian_classes(3000, 3)
    skewed = np.column_stack([np.exp(X[:, 0]), X[:, 1:]])
    model, reference = (CGTreeClassifierCV(random_state=0).fit(each, y) for each in (skewed, X))
    assert (model.skewed_, reference.skewed_) == ([0], [])
    assert np.abs(model.predict_proba(skewed) - reference.predict_proba(X)).mean() < 0.02
    quartiles = [
        np.quantile(each[:, 0], [0.25, 0.5, 0.75])
        for each in (skewed, model.sample(5000, random_state=0)[0])
    ]
    assert_close(quartiles[0] / quartiles[1], np.ones(3), 0.1)


def test_copied_columns_do_not_favour_the_larger_class():
    random = np.random.default_rng(0)
    y = random.random(3000) < 0.1
    X = random.normal(size=(3000, 4)) + y[:, None]
    model = CGTreeClassifierCV(random_state=0).fit(X.repeat(2, axis=1)[:1000], y[:1000])
    bayes = softmax(np.column_stack([0 * y, X.sum(axis=1) - 2 + np.log(1 / 9)]), axis=1)
    ours = model.predict_proba(X.repeat(2, axis=1)[1000:])
    assert log_loss(y[1000:], ours) < log_loss(y[1000:], bayes[1000:]) + 0.02


def test_contributions_and_priors_make_up_the_probabilities():
    X, y = mixed_frame(n_classes=3)
    X.loc[::5, "age"], X.loc[::7, "town"], X["constant"] = np.nan, None, 1
    priors = {"ill": 0.1, "well": 0.2, "worse": 0.7}
    model = CGTreeClassifierCV(priors=priors, random_state=0).fit(X, y)
    terms = model.contributions(X)
    scores = np.column_stack([terms[label].sum(axis=1) + np.log(priors[label]) for label in priors])
    assert_close(softmax(scores + model.offsets_, axis=1), model.predict_proba(X))
    assert (terms.loc[::5, pd.IndexSlice[:, "age"]] == 0).all(axis=None)
    assert model.calibration_["constant"] == 0


def test_forbidden_edges_have_no_probability():
    X, y = make_conditional_gaussian(200, random_state=0)
    edges = CGTreeClassifierCV(forbidden_edges=[("y1", "i4")]).fit(X, y).edge_probabilities()
    assert not ((edges["column"] == "i4") & (edges["other"] == "y1")).any()


def test_classes_of_one_row_and_far_values_get_finite_probabilities():
    X, y = gaussian_classes(30)
    for labels in (np.append(y[1:], 7), np.arange(30)):
        probabilities = CGTreeClassifierCV().fit(X, labels).predict_proba(X * 1e140)
        assert_close(probabilities.sum(axis=1), np.ones(30))
    with pytest.raises(ValueError, match="sharings must"):
        CGTreeClassifierCV(sharings=[2]).fit(X, y)


def test_the_validation_sets_class_shares_do_not_replace_the_priors():
    X, y = gaussian_classes(4000)
    training, test = (X[:1000], y[:1000]), (X[2000:], y[2000:])
    rows = np.arange(1000, 2000)
    losses = [
        log_loss(
            test[1], CGTreeClassifierCV().fit(*training, X[own], y[own]).predict_proba(test[0])
        )
        for own in (rows, rows[y[rows] != 1], rows[(y[rows] != 0) | (rows % 10 == 0)])
    ]
    assert np.ptp(losses) < 0.02
    with pytest.raises(ValueError, match="y_val has only one class"):
        CGTreeClassifierCV().fit(*training, X[y == 0], y[y == 0])
