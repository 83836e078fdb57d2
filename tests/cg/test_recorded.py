"""CGTreeClassifier against recorded gRapHD and bnlearn."""

import numpy as np

from pyrtree import CGTreeClassifier
from tests.helpers import assert_close, recorded

STATISTICS = 1e-9


def fit(given, X, y):
    return CGTreeClassifier(
        "tree" if given["stat"] == "LR" else "forest",
        criterion="aic" if given["stat"] == "AIC" else "bic",
        homogeneous=given["homog"],
        smoothing=0,
        forbidden_edges=given.get("forbidden_edges"),
        categorical_features=given["discrete"],
    ).fit(X, y)


def assert_same_edges(edges, expected):
    assert np.sort(edges[["parent", "child"]].to_numpy(int)).tolist() == expected["edges"]
    assert edges["df"].tolist() == expected["df"]
    assert_close(edges["weight"], expected["statistic"], STATISTICS)


@recorded("cg/forest_*.json")
def test_forest(given, expected):
    model = fit(given, given["X"] * 2, np.repeat([0, 1], len(given["X"])))
    assert_same_edges(model.edge_statistics().query("`class` == 0"), expected)

    pairs = model.edge_statistics(all_pairs=True).query("`class` == 0")
    pairs.index = [tuple(sorted(pair)) for pair in pairs[["column", "other"]].to_numpy()]
    assert len(pairs) == len(expected["pairs"])
    pairs = pairs.loc[[tuple(pair) for pair in expected["pairs"]]]
    assert_close(pairs["likelihood_ratio"], expected["pair_lr"], STATISTICS)
    assert pairs["df"].tolist() == expected["pair_df"]
    assert sorted(map(list, pairs.index[pairs["is_edge"]])) == sorted(expected["edges"])


@recorded("cg/classify_*.json")
def test_classifier(given, expected):
    model = fit(given, given["X"], given["y"])
    assert_close(model.priors_, expected["priors"])
    assert_close(model.log_densities(given["X_test"]), expected["log_density"])
    assert_close(model.predict_proba(given["X_test"]), expected["posterior"])
    factors = model.factors().groupby(["class", "column"])
    for label, theirs in enumerate(expected["classes"]):
        assert_same_edges(model.edge_statistics().query("`class` == @label"), theirs)
        assert model.edges_[label] == [tuple(arc) for arc in theirs["arcs"]]
        for factor in theirs["factors"]:
            ours = factors.get_group((label, factor["node"]))
            if "prob" in factor:
                assert_close(ours["probability"], np.ravel(factor["prob"]))
                continue
            coefficients = ours[["intercept", "slope"]].dropna(axis=1).to_numpy().ravel()
            assert_close(coefficients, factor.get("mean") or factor["coef"])
            assert_close(ours["sd"], factor["sd"])
