from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from pyrtree import CGTreeClassifier
from tests.cg.data import tangled
from tests.helpers import assert_close


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kinds", ["dddd", "ddccc", "cdcd", "cccc"])
def test_every_pattern_of_missing_values_against_sums_and_quadrature(kinds, seed):
    X, y = tangled(200, kinds, seed=seed)
    model, grid = CGTreeClassifier("tree").fit(X, y), np.arange(-13, 15, 0.4)
    for is_missing in product([False, True], repeat=len(kinds)):
        hidden = X.columns[list(is_missing)]
        n_integrals = sum(name[0] == "c" for name in hidden)
        if n_integrals > 3 - (seed > 0):
            continue
        values = [
            [X[name][0]] if name not in hidden else grid if name[0] == "c" else X[name].unique()
            for name in X
        ]
        completions = pd.MultiIndex.from_product(values, names=X.columns).to_frame()
        expected = special.logsumexp(model.log_densities(completions), axis=0)
        row = X[:1].assign(**dict.fromkeys(hidden, np.nan))
        assert_close(model.log_densities(row)[0], expected + n_integrals * np.log(0.4), 1e-8)


def test_rows_with_different_gaps_are_scored_as_if_alone():
    X, y = tangled(200, "dcdccdcc", n_classes=3, missing=0.35)
    model = CGTreeClassifier("tree").fit(X, y)
    alone = [model.log_densities(X[row : row + 1])[0] for row in range(40)]
    assert_close(model.log_densities(X)[:40], alone)
    assert_close(model.predict_proba(X[:1].mask(X[:1].notna())), [model.priors_])


def test_contributions_are_the_factors_and_sum_to_the_log_density():
    X, y = tangled(200, "dcdccdcc", missing=0.3)
    X.index += 1000
    model = CGTreeClassifier("tree").fit(X, y)
    terms = model.contributions(X)
    assert terms.index.equals(X.index)
    for label in (0, 1):
        assert terms[label].columns.tolist() == X.columns.tolist()
        assert_close(terms[label].sum(axis=1), model.log_densities(X)[:, label])
        assert not terms[label].to_numpy()[X.isna()].any()
    line = model.factors().dropna(subset="slope").iloc[0]
    both = X.dropna(subset=[line["column"], line["parent"]])
    means = line["intercept"] + line["slope"] * both[line["parent"]]
    expected = stats.norm.logpdf(both[line["column"]], means, line["sd"])
    assert_close(terms[line["class"], line["column"]][both.index], expected)


def test_unseen_levels_count_as_missing_with_one_warning():
    X, y = tangled()
    X["flag"] = (X["c1"] > 0) * 5
    model = CGTreeClassifier().fit(X, y)
    with pytest.warns(UserWarning, match=r"'d0' has 'new'.*'flag' has 2") as caught:
        unseen = model.predict_proba(X.assign(d0="new", flag=2))
    assert len(caught) == 1
    assert_close(unseen, model.predict_proba(X.assign(d0=None, flag=np.nan)))


def test_a_large_sample_gives_the_model_back():
    X, y = tangled(600)
    X = X.assign(flag=(X["c1"] > 0) * 1, site="north")
    model = CGTreeClassifier(priors=[0.3, 0.7]).fit(X, y)
    drawn, labels = model.sample(200_000, random_state=0)
    assert drawn.columns.equals(X.columns)
    assert (set(drawn["flag"]), set(drawn["site"])) == ({0, 1}, {"north"})
    assert_close(labels.mean(), 0.7, 0.005)
    refitted = CGTreeClassifier().fit(drawn, labels)
    pd.testing.assert_frame_equal(refitted.factors(), model.factors(), atol=0.04)
    assert set(model.sample(9, label=1)[1]) == {1}
    assert model.sample(5, random_state=1)[0].equals(model.sample(5, random_state=1)[0])


def test_an_array_gives_positions_and_arrays():
    X, y = tangled(kinds="ccc")
    model = CGTreeClassifier("tree").fit(X.to_numpy(), y)
    assert model.edges_[0][0] == (0, 1)
    assert model.sample(4)[0].shape == (4, 3)


X, y = tangled(60)
AWKWARD = {
    "constant columns": (X.assign(a=0.1, b="same", c=np.nan, d=True), y),
    "duplicates": (X.assign(a=X["c1"], b=2 * X["c1"] + 1, c=X["d2"]), y),
    "one-row class": (X, [7, *y[1:]]),
    "all classes of one row": (X[:3], [0, 1, 2]),
    "singleton level": (X.assign(a=["rare", *"ab" * 29, "a"]), y),
    "constant within classes": (X.assign(a=(y + X["c1"].gt(99)) / 3), y),
    "constant in one class": (X.assign(a=X["c1"] * y), y),
    "missing in one class": (X.assign(a=X["c1"].where(y == 1), b=X["d2"].where(y == 0)), y),
    "never together": (X.assign(a=X["c1"].where(X.index < 30), b=X["c3"].where(X.index >= 30)), y),
    "nothing varies": (pd.DataFrame({"a": np.ones(60)}), y),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"structure": "tree", "categorical_features": []},
        {"selection": "backward", "homogeneous": True},
    ],
    ids=str,
)
def test_posteriors_are_finite_on_awkward_data(case, options):
    frame, labels = AWKWARD[case]
    shuffled = frame.apply(
        lambda column: column.sample(frac=1, random_state=len(column.name)).values
    )
    model = CGTreeClassifier(**options).fit(frame, labels)
    for rows in (frame, shuffled, model.sample(20, random_state=0)[0]):
        assert np.isfinite(model.predict_log_proba(rows)).all()
    assert len(model.factors()) >= len(model.edge_statistics())


def test_constant_columns_change_nothing_even_with_unequal_classes():
    frame, _ = AWKWARD["constant columns"]
    labels = np.arange(60) < 15
    model = CGTreeClassifier(categorical_features=[]).fit(frame, labels)
    assert model.kinds_[6:].tolist() == ["constant"] * 4
    assert model.support_.tolist() == [True] * 6 + [False] * 4
    assert_close(model.predict_proba(frame), CGTreeClassifier().fit(X, labels).predict_proba(X))


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        ("one-row class", {}, "class 7, column 'c1' has too few"),
        ("constant in one class", {}, "class 0, column 'a' has too few rows or no variance"),
        ("missing in one class", {}, "class 0, column 'a'"),
        ("singleton level", {"structure": "tree", "homogeneous": True}, "given 'a' = 'rare'"),
    ],
)
def test_without_smoothing_a_degenerate_factor_is_named(case, options, message):
    frame, labels = AWKWARD[case]
    with pytest.raises(ValueError, match=f"{message}.*smoothing > 0"):
        CGTreeClassifier(smoothing=0, **options).fit(frame.filter(regex="^(c1|a)$"), labels)


def test_without_smoothing_an_infinite_weight_is_no_edge_and_an_impossible_row_is_named():
    with pytest.warns(UserWarning, match="'c1', 'a'"):
        model = CGTreeClassifier(smoothing=0).fit(X[["c1"]].assign(a=2 * X["c1"] + 1), y)
    assert model.edges_ == {0: [], 1: []}

    model = CGTreeClassifier(smoothing=0).fit(
        pd.DataFrame({"u": list("aabb"), "v": list("ppqq")}), [0, 0, 1, 1]
    )
    assert_close(model.predict_proba([["a", "p"], ["b", None]]), [[1, 0], [0, 1]])
    with pytest.raises(ValueError, match=r"position 1, see column 'v', 'u'.*smoothing > 0"):
        model.predict_proba([["a", "p"], ["a", "q"]])


def test_which_columns_are_discrete():
    frame = X[["c1"]].assign(two=y * 2.5, three=np.arange(60) % 3, key=[f"p{i}" for i in range(60)])
    with pytest.raises(ValueError, match="'key' looks like an identifier"):
        CGTreeClassifier().fit(frame, y)
    with pytest.raises(ValueError, match="'c1' holds numbers stored as text"):
        CGTreeClassifier().fit(frame[["c1"]].astype(str), y)
    for rows, declared, expected in [
        (frame.astype({"key": "category"}), None, "cdcd"),
        (frame, ["three", "key"], "ccdd"),
        (frame, [False, True, True, True], "cddd"),
    ]:
        kinds = CGTreeClassifier(categorical_features=declared).fit(rows, y).kinds_
        assert "".join(kinds.str[0]) == expected


def test_a_model_too_large_for_memory_is_refused_at_once():
    frame = pd.DataFrame({"code": np.arange(40_000)}, dtype="category")
    with pytest.raises(ValueError, match="40000 levels of 'code'"):
        CGTreeClassifier().fit(frame, np.arange(40_000) % 2)


def test_decimals_are_numbers():
    frame = pd.DataFrame({"z": [Decimal("0.1"), Decimal("0.2")] * 10})
    assert CGTreeClassifier().fit(frame, [0, 1] * 10).score(frame, [0, 1] * 10) == 1


@pytest.mark.parametrize("unit", [1, 1e-3])
def test_selection_does_not_start_from_a_degenerate_model(unit):
    with pytest.raises(ValueError, match="no variance"):
        CGTreeClassifier(smoothing=0, selection="backward").fit(X.assign(z=X["c1"] * y * unit), y)


def test_what_cannot_be_drawn():
    with pytest.raises(ValueError, match="Class 0 has no rows"):
        CGTreeClassifier().fit(X, y, sample_weight=y).sample(2, label=0)
    with pytest.raises(ValueError, match="whole number"):
        CGTreeClassifier().fit(X, y).sample(1e3)
