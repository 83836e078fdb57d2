from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

from pyrtree import CGTreeClassifier
from pyrtree.datasets import make_conditional_gaussian
from tests.cg.data import tangled
from tests.helpers import assert_close


def components(edges, names):
    linked = pd.DataFrame(0, names, names)
    for one, other in edges:
        linked.loc[one, other] = 1
    return pd.Series(connected_components(linked.to_numpy(), directed=False)[1], names)


def is_admissible(edges, names):
    """No cycle, and discrete columns that are connected at all are so through discrete ones."""
    whole = components(edges, names)
    discrete = [name for name in names if name[0] == "d"]
    among = components([edge for edge in edges if set(edge) <= set(discrete)], discrete)
    return (
        len(edges) == len(names) - whole.nunique() and among.nunique() == whole[discrete].nunique()
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{"structure": "tree"}, {"sharing": 0.5}], ids=str)
def test_brute_force_finds_no_heavier_forest(options, seed):
    X, y = tangled(120, "cdcdd", seed=seed)
    forbidden = [("c0", "c2")] * (seed % 2)
    model = CGTreeClassifier(forbidden_edges=forbidden, **options).fit(X, y)
    pairs = model.edge_statistics(all_pairs=True)
    pairs["pair"] = [frozenset(pair) for pair in pairs[["column", "other"]].to_numpy()]
    own, other = (pairs[pairs["class"] == k].set_index("pair")["weight"] for k in (0, 1))
    weight = {pair: own[pair] + model.sharing * other[pair] for pair in own.index}
    allowed = [pair for pair in weight if weight[pair] > 0 and pair not in map(set, forbidden)]
    forests = (edges for size in range(5) for edges in combinations(allowed, size))
    by_weight = sorted(forests, key=lambda edges: -sum(map(weight.get, edges)))
    best = next(edges for edges in by_weight if is_admissible(edges, list(X)))
    assert set(map(frozenset, model.edges_[0])) == set(best)
    assert not any((parent[0], child[0]) == ("c", "d") for parent, child in model.edges_[0])


def test_the_papers_path_is_recovered_from_enough_rows():
    X, y = make_conditional_gaussian(3000, random_state=0)
    model = CGTreeClassifier().fit(X, y)
    path = list(zip(X.columns[:-1], X.columns[1:], strict=True))
    assert model.edges_ == {1: path, 2: path}
    assert model.kinds_.tolist() == ["discrete"] * 4 + ["continuous"] * 6


def test_full_sharing_gives_one_structure():
    X, y = tangled(n_classes=3, missing=0.1)
    assert len({tuple(edges) for edges in CGTreeClassifier().fit(X, y).edges_.values()}) == 3
    assert len({tuple(e) for e in CGTreeClassifier(sharing=1).fit(X, y).edges_.values()}) == 1


def test_the_empty_graph_is_naive_bayes():
    X, y = tangled(kinds="cccc")
    model = CGTreeClassifier("empty", smoothing=1e-12).fit(X, y)
    assert model.edges_ == {0: [], 1: []}
    assert_close(model.predict_proba(X), GaussianNB(var_smoothing=0).fit(X, y).predict_proba(X))


def test_smoothing_is_adding_rows_of_an_independence_model():
    X, y = tangled(60, "dcdc")
    smoothed = CGTreeClassifier("tree", smoothing=3).fit(X, y)
    # Every combination of levels, and of each mean ± its pooled sd, has just those expectations.
    sd = np.sqrt((X[["c1", "c3"]] - X[["c1", "c3"]].groupby(y).transform("mean")).pow(2).mean())
    shares = {d: (X[d].value_counts() + 1) / (60 + X[d].nunique()) for d in ("d0", "d2")}
    rows, labels, weights = [X], [*y], [1.0] * 60
    for label in (0, 1):
        values = {c: X[c][y == label].mean() + sd[c] * np.array([-1, 1]) for c in sd.index}
        values |= {d: shares[d].index for d in shares}
        grid = pd.MultiIndex.from_product([values[name] for name in X], names=X.columns).to_frame()
        rows.append(grid)
        labels += [label] * len(grid)
        weights += [3 / 4 * shares["d0"][a] * shares["d2"][b] for a, b in grid[["d0", "d2"]].values]
    plain = CGTreeClassifier("tree", smoothing=1e-13).fit(pd.concat(rows), labels, weights)
    pd.testing.assert_frame_equal(smoothed.edge_statistics(), plain.edge_statistics(), atol=1e-9)
    assert_close(smoothed.log_densities(X), plain.log_densities(X))


def test_the_penalty_counts_real_rows_and_the_levels_seen_in_the_class():
    X = pd.DataFrame({"d": list("aabbaabb" + "abcabcab"), "c": np.arange(16.0) % 5})
    pairs = CGTreeClassifier().fit(X, np.arange(16) // 8).edge_statistics(all_pairs=True)
    assert pairs["df"].tolist() == [2, 4]
    assert_close(pairs["likelihood_ratio"] - pairs["weight"], np.log(8) * np.array([2, 4]))


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize(
    "options", [{}, {"structure": "empty"}, {"sharing": 0.5, "priors": [0.2, 0.3, 0.5]}]
)
def test_backward_selection_equals_refitting_every_candidate(options, missing):
    X, y = tangled(300, "dcdccdcc", n_classes=3, missing=missing)
    X = X.assign(copy=X["c1"] + np.random.default_rng(0).normal(size=300) / 5, again=X["d2"])
    weights = (1 + np.arange(300) % 3) / 20  # so light that the forests miss the duplicates

    def loss(columns):
        model = CGTreeClassifier(**options).fit(X[columns], y, weights)
        return log_loss(y, model.predict_proba(X[columns]), sample_weight=weights)

    kept, path = list(X), [(None, loss(list(X)))]
    while len(kept) > 1:
        losses = {name: loss([other for other in kept if other != name]) for name in kept}
        best = min(losses, key=lambda name: round(losses[name], 11))
        if losses[best] >= path[-1][1] - 1e-12:
            break
        kept.remove(best)
        path.append((best, losses[best]))

    model = CGTreeClassifier(selection="backward", **options).fit(X, y, weights)
    assert len(path) > 1
    assert model.selection_path_["dropped"].tolist() == [name for name, _ in path]
    assert_close(model.selection_path_["loss"], [value for _, value in path])
    assert X.columns[model.support_].tolist() == kept
    refitted = CGTreeClassifier(**options).fit(X[kept], y, weights)
    assert_close(model.predict_proba(X[kept]), refitted.predict_proba(X))


@pytest.mark.parametrize("missing", [0, 0.2])
def test_column_order_does_not_matter(missing):
    X, y = tangled(400, "cdccdc", missing=missing)
    expected = CGTreeClassifier().fit(X, y).predict_proba(X)
    assert_close(CGTreeClassifier().fit(X.iloc[:, ::-1], y).predict_proba(X), expected)


def test_column_order_does_not_matter_when_columns_are_equally_incomplete():
    X, y = tangled(60, "cc")
    X.loc[:9, "c0"], X.loc[10:19, "c1"] = np.nan, np.nan
    expected = CGTreeClassifier("tree").fit(X, y).predict_proba(X)
    assert_close(CGTreeClassifier("tree").fit(X[["c1", "c0"]], y).predict_proba(X), expected)


def test_a_pair_of_columns_uses_the_rows_that_have_both():
    X, y = tangled(400, "dcdc", missing=0.2)
    pairs = CGTreeClassifier(smoothing=0).fit(X, y).edge_statistics(all_pairs=True)
    for _, pair in pairs.iterrows():
        both = X[[pair["column"], pair["other"]]].dropna()
        alone = CGTreeClassifier(smoothing=0).fit(both, y[both.index])
        ratios = alone.edge_statistics(all_pairs=True)["likelihood_ratio"]
        assert_close(pair["likelihood_ratio"], ratios[pair["class"]], 1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forbidden_edges": [("d0", "nose")]}, "forbidden_edges lists 'nose'"),
        ({"forbidden_edges": ("d0", "c1")}, "list of pairs"),
        ({"categorical_features": [9]}, "categorical_features lists 9"),
        ({"sharing": 2}, "sharing"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        CGTreeClassifier(**options).fit(*tangled())
