import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pyrtree import CGTreeClassifier
from tests.cg.data import tangled
from tests.helpers import assert_close


def streamed(X, y, size, weights=None, **options):
    model = CGTreeClassifier(**options)
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        model.partial_fit(
            X[rows], y[rows], sample_weight=None if weights is None else weights[rows]
        )
    return model


def assert_same_model(model, expected, X, tolerance=1e-10):
    assert model.classes_.tolist() == expected.classes_.tolist()
    assert model.kinds_.equals(expected.kinds_)
    assert model.edges_ == expected.edges_
    pd.testing.assert_frame_equal(
        model.factors(), expected.factors(), rtol=tolerance, atol=tolerance
    )
    assert_close(model.predict_proba(X), expected.predict_proba(X), tolerance)


@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("smoothing", [0, 2])
def test_chunks_give_the_model_of_all_the_rows(size, missing, smoothing):
    X, y = tangled(240, missing=missing)
    expected = CGTreeClassifier(smoothing=smoothing).fit(X, y)
    assert_same_model(streamed(X, y, size, smoothing=smoothing), expected, X)


def test_a_sorted_file_whose_classes_levels_values_and_gaps_turn_up_late(tmp_path):
    X, y = tangled(300, "dcdccd", n_classes=3)
    late = np.arange(300) >= 200
    X = X.assign(y=np.array(["c", "a", "b"])[y]).sort_values(["y", "d2"], ascending=False)
    X["count"] = np.where(late, X["c1"].round(), X["c1"] > 1)  # seems binary at first
    X["count"] = X["count"].mask(np.arange(300) % 50 == 3)
    X["gappy"] = X["c3"].mask(late & (X["c1"] > 0)) + np.arange(300) % 7
    X["text"] = X["d5"].where(late & (X["c4"] > 0))
    X["flag"] = late & (X["c3"] > 0)
    X["far"] = 1e6 + X["c4"] + np.arange(300) % 5
    X.to_csv(tmp_path / "data.csv", index=False)

    model = CGTreeClassifier("tree")
    with pd.read_csv(tmp_path / "data.csv", chunksize=40) as chunks:
        for chunk in chunks:
            model.partial_fit(chunk.drop(columns="y"), chunk["y"])
    whole = pd.read_csv(tmp_path / "data.csv")
    expected = CGTreeClassifier("tree").fit(whole.drop(columns="y"), whole["y"])
    assert_same_model(model, expected, whole, 1e-8)
    assert model.kinds_["count"] == "continuous"


def test_the_model_is_up_to_date_after_each_chunk_and_after_fit():
    X, y = tangled(200)
    model = CGTreeClassifier().fit(X[:100], y[:100])
    for stop in (150, 200):
        model.partial_fit(X[stop - 50 : stop].iloc[:, ::-1], y[stop - 50 : stop])
        assert_same_model(model, CGTreeClassifier().fit(X[:stop], y[:stop]), X)


def test_a_declared_class_without_rows_has_probability_zero():
    X, y = tangled()
    model = CGTreeClassifier(sharing=0.5).partial_fit(X, y, classes=[0, 1, 2])
    expected = CGTreeClassifier(sharing=0.5).fit(X, y).predict_proba(X)
    assert_close(model.predict_proba(X), np.column_stack([expected, np.zeros(len(X))]))


def test_a_bad_chunk_is_named_and_loses_nothing():
    X, y = tangled(3000)
    model = CGTreeClassifier().partial_fit(X, y)
    for chunk, labels, message in [
        (X.assign(c1=X["c1"].where(X.index < 2999, np.inf)), y + 1, "infinite.*'c1'"),
        (X.assign(c1="text"), y, "'c1'.*earlier chunks"),
        (X.assign(d0=1.0), y, "'d0'.*earlier chunks"),
        (X.drop(columns="c3"), y, "lacks.*'c3'"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.partial_fit(chunk, labels)
    with pytest.raises(ValueError, match="needs all the rows"):
        CGTreeClassifier(selection="backward").partial_fit(X, y)
    assert_same_model(model, CGTreeClassifier().fit(X, y), X)


@pytest.mark.parametrize("smoothing", [0, 2])
def test_weights_are_repeated_rows(smoothing):
    X, y = tangled(300, missing=0.1)
    weights = np.random.default_rng(0).integers(4, size=300)
    X["flag"] = np.where(weights == 0, 7, X["c1"] > 0)  # its third value has no weight
    repeated = np.arange(300).repeat(weights)
    expected = CGTreeClassifier(smoothing=smoothing).fit(X.iloc[repeated], y[repeated])
    for model in (
        CGTreeClassifier(smoothing=smoothing).fit(X, y, sample_weight=weights),
        streamed(X, y, 2, weights, smoothing=smoothing),
    ):
        assert_same_model(model, expected, X[weights > 0])


def test_memory_does_not_grow_with_the_rows():
    def peak(n_rows):
        X, y = tangled(n_rows, "dcc" * 10)
        tracemalloc.start()
        CGTreeClassifier().fit(X, y)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    # The class codes take 8 bytes a row; a copy of the data would take 240.
    assert peak(160_000) - peak(40_000) < 24 * 120_000


@pytest.mark.parametrize("selection", [None, "backward"])
def test_weights_stay_with_their_rows_beyond_the_first_block(selection):
    X, y = tangled(30_000, "dcdcc")
    X["noise"] = np.random.default_rng(0).normal(size=len(X))
    weights = np.random.default_rng(1).integers(1, 3, size=len(X))
    repeated = np.arange(len(X)).repeat(weights)
    expected = CGTreeClassifier(selection=selection).fit(X.iloc[repeated], y[repeated])
    model = CGTreeClassifier(selection=selection).fit(X, y, weights)
    assert_same_model(model, expected, X[:50])
    if selection:
        loss = -np.average(model.predict_log_proba(X)[np.arange(len(X)), y], weights=weights)
        assert_close(model.selection_path_["loss"].iloc[-1], loss)


def test_copied_columns_and_late_text_with_declared_columns():
    X, y = tangled(300)
    late = X["d0"].astype(object).where(X.index >= 100)
    X = X.assign(copy=1.8 * X["c1"] + 32, k=X.index % 3, late=late)
    expected = CGTreeClassifier(categorical_features=["k"]).fit(X, y)
    assert_same_model(streamed(X, y, 50, categorical_features=["k"]), expected, X)


def test_an_identifier_is_judged_on_all_the_rows():
    X, y = tangled(300)
    states = X.assign(state=[f"s{row % 50}" for row in X.index])
    assert_same_model(streamed(states, y, 50), CGTreeClassifier().fit(states, y), states)
    with pytest.raises(ValueError, match="'key' looks like an identifier"):
        streamed(X.assign(key=[f"p{row}" for row in X.index]), y, 20).predict(X)


def test_classes_once_listed_are_all_there_are():
    X, y = tangled()
    with pytest.raises(ValueError, match="labels that the training rows did not: 2"):
        CGTreeClassifier().partial_fit(X, y, classes=[0, 1]).partial_fit(X, y + 1)


def test_a_stream_with_too_few_rows_so_far_can_be_displayed():
    model = CGTreeClassifier(smoothing=0).partial_fit([[1.0, 2], [2, 5], [4, 1]], [0, 1, 1])
    assert "CGTreeClassifier" in model._repr_html_()
    with pytest.raises(ValueError, match="too few rows"):
        model.predict([[1.0, 2]])
